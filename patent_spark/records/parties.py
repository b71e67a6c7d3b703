"""What the name of a party to a record tells."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from patent_spark.records.arrays import to_mask
from patent_spark.records.kinds import FEDERAL_AGENCY, is_federal_agency

NO_PARTY = 0
TYPES = ("person", "company", "university", "lender", "government")
LEGAL_FORMS = (
    r"INC|INCORPORATED|CORP|CORPORATION|COMPANY|CO|LLC|L\.L\.C|LTD|LIMITED|L\.?P|LLP|PLC|GMBH|AG"
    r"|KG|S\.?A\.?S|S\.A|S\.L|S\.?P\.?A|S\.?R\.?L|B\.?V|N\.?V|N\.A|AB|KAISHA|THE"
)
# The records write a person as "SURNAME, GIVEN NAMES", and many firms as "NAME, INC.".
ORGANISATION = (
    rf"(?i)\b({LEGAL_FORMS}|UNIVERSITY|INSTITUTE|FOUNDATION|COLLEGE|REGENTS|TRUSTEES?|TRUST|BANK"
    r"|HOLDINGS|PARTNERSHIP|PBC|SE|SA|OY|A/S|C\.V|PTY)\b"
)
# Words in which a patent's face and its records differ: "Acme Corp." is "ACME CORPORATION, THE".
INCIDENTAL = "|".join(
    [
        # "..., A DELAWARE CORPORATION", but not "J A WOOLLAM CORP".
        rf"(,|\b({LEGAL_FORMS})\.?) AN? [A-Z. ]*(CORP|COMPANY|PARTNERSHIP).*| A CORP\w*\.? OF .*",
        r"[ (]+(A/?K/?A|D/?B/?A|F/?K/?A|C/O) .*",
        rf"\b({LEGAL_FORMS}|SA|KABUSHIKI|K\.K|AKTIENGESELLSCHAFT|AND)\b",
    ]
)
# "AB Volvo" begins with its legal form, but "SAS Institute Inc." does not, since it ends with one.
# Joining the two groups keeps such a word in the name.
FALSE_FORM = r"^(SAS|SA|AB|AG|LP|NV|BV|CO) (.*\b(?:INC|CORP|CORPORATION|COMPANY|LLC|LTD)\b)"
LENDER = (
    r"(?i)\bBAN(K|C|QUE|CO|CORP)\b|\w{4}BANK\b|\bN\.A\b|NATIONAL ASSOCIATION|\bAS .*(AGENT|LENDER)"
    r"|TRUST COMPANY|CREDIT SUISSE|SECURED PARTY"
)
UNIVERSITY = (
    r"(?i)\bUNIVERSI[TD]|\bUNIV\b|\bCOLLEGE\b|\bREGENTS\b|INSTITUTE? OF TECH|POL[IY]TEC"
    r"|HOCHSCHULE|\bECOLE\b|SCHOOL OF|ALUMNI"
)
GOVERNMENT = (
    r"(?i)\bMINIST(RY|ER)\b|GOVERNMENT OF|(HER|HIS) MAJESTY|SECRETARY OF STATE|^(THE )?STATE OF"
)


def party_keys(names: pa.Array) -> np.ndarray:
    """One number for the spellings of a name, whatever its legal form; `NO_PARTY` for none."""
    encoded = pc.dictionary_encode(pc.fill_null(names, ""))
    upper = _in_capitals(encoded.dictionary)
    # Compiling Unicode's classes takes milliseconds, which a search for one name would wait for.
    others = "[^A-Z0-9]+" if pc.all(pc.string_is_ascii(upper)).as_py() else r"[^\pL\pN]+"
    full, bare = (
        pc.replace_substring_regex(text, others, "")
        for text in (upper, pc.replace_substring_regex(upper, INCIDENTAL, ""))
    )
    distinct = pc.if_else(pc.equal(bare, ""), full, bare).cast(pa.binary()).to_pylist()
    keys = [xxh3_64_intdigest(name) >> 1 if name else NO_PARTY for name in distinct]
    return np.array(keys, np.int64)[encoded.indices.to_numpy()]


def are_people(parties: pa.Array) -> np.ndarray:
    """Whether each text of names has no organisation in it. A missing text counts as people."""
    names = pc.fill_null(parties, "")
    some_person = to_mask(pc.match_substring(names, ",")) | to_mask(pc.equal(names, ""))
    return some_person & ~to_mask(pc.match_substring_regex(names, ORGANISATION))


def party_words(names: pa.Array) -> pa.Array:
    """Each name in capitals, without its legal form, accents and punctuation."""
    bare = pc.replace_substring_regex(_in_capitals(names), INCIDENTAL, " ")
    joined = pc.replace_substring_regex(bare, r"[.'\x{2019}\x{300}-\x{36f}]", "")
    return pc.replace_substring_regex(joined, r"[^\pL\pN]+", " ")


def party_types(names: pa.Array) -> np.ndarray:
    """For each name one of `TYPES`, as far as the name alone tells."""

    def has(pattern: str) -> np.ndarray:
        return to_mask(pc.match_substring_regex(names, pattern))

    # The full rule is slow, and few names have any of its words.
    spaced = pc.ascii_trim_whitespace(
        pc.replace_substring_regex(pc.ascii_upper(names), r"\W+", " ")
    )
    federal = to_mask(pc.match_substring_regex(spaced, "|".join(p[0] for p in FEDERAL_AGENCY)))
    federal[federal] = list(map(is_federal_agency, names.filter(federal).to_pylist()))
    types = {
        "lender": has(LENDER),
        "university": has(UNIVERSITY) & ~has(r"(?i)\b(LLC|LTD|GMBH)\b"),
        "government": federal | has(GOVERNMENT),
        "person": has(",") & ~has(ORGANISATION),
    }
    return np.select(list(types.values()), list(types), "company")


def _in_capitals(names: pa.Array) -> pa.Array:
    upper = pc.utf8_upper(pc.utf8_normalize(names, "NFKD"))
    return pc.replace_substring_regex(upper, FALSE_FORM, r"\1\2")
