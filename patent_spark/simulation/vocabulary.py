"""The words of simulated patents. Within a line, commas part the terms."""


def _lines(block: str) -> list[list[str]]:
    return [paragraph.replace("\n", " ").split(", ") for paragraph in block.strip().split("\n\n")]


# Two for each CPC section from A to H: a word for its firms' names, four products, and ten parts.
DOMAINS = _lines("""
Medical, catheter, stent, inhaler, prosthesis, lumen, balloon, needle, guidewire, cannula, anchor,
sheath, syringe, implant, suture

Motors, gearbox, brake, axle, suspension, clutch, wheel, pedal, caliper, chassis, spring, hub,
linkage, damper, bumper

Chemical, coating, adhesive, catalyst, foam, resin, monomer, solvent, filler, pigment, binder,
surfactant, additive, hardener, emulsion

Textiles, fabric, loom, carpet, garment, yarn, fiber, weft, spindle, bobbin, filament, shuttle,
seam, thread, lining

Building, roof, scaffold, door, facade, beam, joist, panel, hinge, latch, rafter, footing, truss,
tile, sill

Power, turbine, engine, compressor, pump, piston, rotor, blade, nozzle, cylinder, crankshaft,
impeller, injector, vane, manifold

Optics, microscope, projector, spectrometer, camera, prism, mirror, laser, aperture, waveguide,
grating, polarizer, reflector, shutter, eyepiece

Energy, battery, inverter, capacitor, charger, anode, cathode, electrolyte, separator, terminal,
busbar, winding, rectifier, fuse, collector

Farms, harvester, planter, sprayer, feeder, hopper, auger, sickle, trough, furrow, tine, boom,
sieve, baler, nipple

Tools, lathe, printer, conveyor, welder, chuck, roller, die, cutter, clamp, platen, mandrel,
gripper, belt, punch

Biosciences, assay, vaccine, bioreactor, culture, enzyme, antibody, peptide, primer, plasmid,
receptor, antigen, substrate, promoter, ligand

Paper, pulper, calender, digester, paperboard, pulp, web, felt, headbox, slurry, reel, ply, doctor,
screen, sheet

Drilling, drill, wellhead, packer, excavator, casing, bit, borehole, riser, collar, mudline, bucket,
liner, derrick, reamer

Thermal, boiler, furnace, chiller, radiator, burner, condenser, evaporator, flue, coil, fin, duct,
thermostat, baffle, blower

Systems, processor, database, compiler, server, cache, register, queue, index, buffer, scheduler,
pointer, ledger, parser, kernel

Wireless, antenna, transceiver, router, modem, amplifier, oscillator, mixer, decoder, channel,
carrier, packet, beacon, resonator, equalizer
""")

# Each is a market, and then four aims. Only these words tell a patent's theme.
THEMES = _lines("""
electric vehicles, extends driving range, shortens charging time, saves curb weight, recovers torque

hospitals, prevents infection, protects patients, speeds diagnosis, assists nurses

aircraft, lowers drag, resists icing, survives turbulence, eases inspection

data centers, balances workloads, avoids downtime, cools racks, trims latency

solar farms, captures sunlight, sheds dust, tolerates shading, feeds the grid

kitchens, keeps food fresh, simplifies cleaning, removes odors, prevents scalding

ships, resists seawater, limits fouling, steadies cargo, withstands waves

mines, detects methane, supports tunnels, sorts ore, guards miners

mobile phones, fits a pocket, prolongs standby, survives drops, sharpens calls

railways, smooths braking, monitors tracks, carries freight, comforts passengers

water treatment, removes salt, kills bacteria, settles sludge, purifies sewage

robots, steers precisely, avoids obstacles, learns tasks, grasps objects

sports equipment, cushions impacts, improves grip, trains athletes, prevents injuries

packaging, reveals tampering, extends shelf life, stacks neatly, opens easily

satellites, endures radiation, holds orbit, survives launch, works in vacuum

greenhouses, raises yields, deters pests, conserves irrigation, ripens crops

offices, muffles noise, saves floor space, adjusts lighting, suits meetings

refineries, prevents leaks, resists sulfur, recovers vapor, curbs flaring

toys, amuses children, avoids choking, teaches counting, invites play

wind farms, damps gusts, deflects lightning, eases hoisting, protects birds

laboratories, handles samples, repeats experiments, needs less reagent, stays calibrated

warehouses, tracks inventory, moves pallets, fills orders, reads labels

recycling plants, separates plastics, reclaims metals, shreds scrap, diverts landfill

banks, detects fraud, verifies identity, settles payments, secures accounts
""")

# A prefix and a stem make a technical word, such as `thermoelastic`; or a prefix and a noun.
PREFIXES, STEMS, MARKERS, POLYMERS, VERBS = _lines("""
micro, nano, thermo, electro, photo, hydro, bio, multi, semi, ultra, piezo, magneto, opto, aero,
cryo, poly, mono, iso, inter, sub, super, auto, macro, meso, radio, servo, turbo, vibro, ferro,
pyro, sono, tribo, geo, neuro, chemo, fluoro, hyper, trans, omni, quasi

porous, elastic, conductive, resistive, static, dynamic, magnetic, electric, metric, graphic, optic,
fluidic, ceramic, metallic, active, stable, sensitive, selective, linear, planar, axial, radial,
cellular, fibrous, granular, tubular, modular, chromic, kinetic, acoustic, phobic, plastic, polar,
reactive, resonant, capacitive, inductive, laminar, helical, crystalline

methyl, ethyl, propyl, butyl, phenyl, vinyl, chloro, fluoro, amino, hydroxy, benzyl, hexyl, octyl,
allyl, nitro, sulfo, cyano, bromo, acetyl, silyl

siloxane, acrylate, amide, imide, urethane, styrene, carbonate, sulfone, ketone, ester, ether,
silane, lactide, pyrrole, aniline, thiophene, olefin, cellulose, glycol, phosphate

supports, engages, surrounds, drives, controls, receives, guides, faces, holds, adjoins, regulates,
is coupled to, is mounted on, is spaced from, is aligned with, cooperates with
""")

# Syllables of invented names, and given names.
NAME_STARTS, NAME_MIDDLES, NAME_ENDS, GIVEN_NAMES = _lines("""
Al, Ar, Ash, Bal, Bel, Bran, Cal, Car, Cor, Dal, Del, Dun, El, Ev, Fair, Fen, Gal, Glen, Hal, Har,
Hol, Jor, Kel, Kin, Lan, Lor, Mar, Mel, Nor, Or, Pel, Quin, Ral, Ros, Sel, Stan, Tal, Tor, Val, Wen

a, e, i, o, ba, de, di, ga, ka, la, le, li, ma, me, mi, na, ne, ni, ra, re, ri, sa, si, ta, te, ti,
va, ve, vi, zo

ton, ford, wick, mont, field, dale, by, ley, son, worth, brook, stead, ridge, gate, land, well,
crest, more, bury, ham, nex, tron, lux, dyne, via, ris, dor, lin, var, mark

Alice, Amir, Anna, Carlos, Chen, David, Elena, Emma, Farah, George, Hana, Ivan, James, Kenji, Laura,
Lucas, Maria, Mei, Nadia, Omar, Peter, Priya, Robert, Sara, Thomas, Uma, Victor, Wei, Yuki, Zoe
""")

# A slot in braces takes a word of that kind, and `{a ...}` puts its article first.
TITLES = (
    "{adjective} {product} for {market}",
    "{product} with {a adjective} {part}",
    "{adjective} {part} for {a product}",
    "method of making {a adjective} {product}",
    "{product} having {a material} {part}",
)
OPENINGS = (
    "{a adjective} {product} for {market} includes {a part}, {a part} and {a adjective} {part}.",
    "{a product} for use in {market} has {a adjective} {part} that {verb} {a part}.",
    "Disclosed is {a adjective} {product} that {aim}, and that is suited to {market}.",
)
SENTENCES = (
    " The {part} {verb} {a adjective} {part}, so that the {product} {aim}.",
    " In some embodiments, the {part} comprises {material} and {verb} the {component}.",
    " A first {part} {verb} the {component}, and a second {part} {verb} {a adjective} {part}.",
    " The {adjective} {part} may be formed from {material} or from {rare_material}.",
    " During operation, the {component} {verb} the {adjective} {part}, which {aim}.",
    " The {product} further includes {a rare_adjective} {component} between the {part} and the "
    "{part}.",
    " At least one {part} is arranged near an end of the {component}, where it {verb} the {part}.",
    " When the {product} is at rest, the {adjective} {part} {verb} neither the {part} nor the "
    "{component}.",
    " Compared with a conventional {product} in {market}, this arrangement {aim}.",
    " A method of assembling the {product} with {a rare_adjective} {component} is also described.",
)
