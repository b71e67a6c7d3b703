"""Draws simulated patents, each with the hazard of its first commercial licence."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.simulation.columns import dates, lists, text
from patent_spark.simulation.language import CLASS_COUNT, THEME_COUNT
from patent_spark.simulation.lives import Lives, draw_lives
from patent_spark.simulation.world import DATA_END, FIRST_GRANT, YEAR, YEAR_STARTS, World

FIRST_NUMBER = 6_700_000


@dataclass(frozen=True)
class Patents:
    """The rows that get written, and the hidden values that their conveyances follow."""

    table: pa.Table
    owner: np.ndarray  # -1 where the inventors kept the patent
    filed: np.ndarray
    granted: np.ndarray
    field: np.ndarray
    theme: np.ndarray
    appeal: np.ndarray  # to buyers and lenders
    buyer: np.ndarray
    sold_on: np.ndarray  # infinite if it is never sold
    relative_hazard: np.ndarray  # (patents, years), under whoever owns it as the year begins
    is_small_entity: np.ndarray
    lives: Lives


def draw_patents(
    world: World, position: np.ndarray, total: int, sale_rate: float, rng: np.random.Generator
) -> Patents:
    """The patents at `position` among `total`, which are in order of grant."""
    count = len(position)
    weeks = (DATA_END - FIRST_GRANT) // 7
    granted = FIRST_GRANT + 7 * (weeks * (position / total) ** 0.85).astype(int)
    filed = granted - (240 + rng.gamma(3, 240, count)).astype(int)
    owner = _draw_owners(world, granted, rng)
    at_home = (rng.random(count) < 0.5) & (owner >= 0)
    field = np.where(at_home, world.home_class[owner], rng.integers(0, CLASS_COUNT, count))
    theme = rng.integers(0, THEME_COUNT, count)
    breadth, citing = rng.normal(size=(2, count))
    merit = (
        world.class_effect[field]
        + world.theme_effect[theme] * (1 + 0.3 * np.tanh(breadth))
        + 0.3 * breadth
        + 0.2 * citing
    )
    appeal = np.exp((merit + np.where(owner >= 0, world.owner_effect[owner], 0)) / 2)
    buyer = world.draw_buyers(field, theme, rng)
    lives = draw_lives(
        filed, granted, np.where(owner >= 0, world.neglect[owner], 1) - merit / 3, rng
    )
    offered_on = granted + 1 + rng.exponential(4 * YEAR, count).astype(int)
    sold = (rng.random(count) < sale_rate * appeal) & (buyer != owner)
    sold_on = np.where(sold & (offered_on < lives.ends_on), offered_on, np.inf)
    appetite = np.where(
        sold_on[:, None] < YEAR_STARTS[:-1],
        world.appetite[buyer],
        world.appetite[owner] * (owner >= 0)[:, None],
    )
    citations = np.exp(2.7 + 0.8 * citing).astype(int)
    titles, abstracts = world.author.write(field, theme, rng)
    table = pa.table(
        {
            "patent_id": text(FIRST_NUMBER + position),
            "application_id": text(10_000_000 + position),
            "publication_id": text(20_030_000_001 + position + position // 400_000 * 9_600_000),
            "filing_date": dates(filed),
            "grant_date": dates(granted),
            "title": titles,
            "abstract": pc.if_else(rng.random(count) < 0.005, None, abstracts),
            "claim_count": np.maximum(1, np.exp(2.7 + 0.5 * breadth)).astype(np.int32),
            "cpc": _cpc_codes(world, field, rng),
            "assignees": lists(world.owners.printed(owner, granted).drop_null(), owner >= 0),
            "citations": lists(text(_cited(position.repeat(citations), rng)), citations),
            "parent_filed": lives.parent_filed,
            "extension_days": lives.extension_days,
        }
    )
    hazard = np.exp(merit[:, None] + appetite)
    is_small = (owner < 0) | world.is_small_entity[owner]
    return Patents(
        table, owner, filed, granted, field, theme, appeal, buyer, sold_on, hazard, is_small, lives
    )


def _cited(citing: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Any earlier patents, half of them older than the corpus. They tell nothing of a hazard."""
    place = rng.uniform(-1, 1, len(citing))
    inside = (place >= 0) & (citing > 0)
    steps = np.where(inside, place * citing, -1 - np.abs(place) * 2_700_000)
    return FIRST_NUMBER + steps.astype(int)


def _draw_owners(world: World, granted: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    first, second = np.searchsorted(world.owner_cdf[:-1], rng.random((2, len(granted))))
    owner = np.where(world.founded[first] <= granted, first, second)
    assigned = (world.founded[owner] <= granted) & (rng.random(len(granted)) > 0.06)
    return np.where(assigned, owner, -1)


def _cpc_codes(world: World, field: np.ndarray, rng: np.random.Generator) -> pa.Array:
    lengths = np.where(rng.random(len(field)) < 0.005, 0, 1 + rng.poisson(5, len(field)))
    place = np.arange(lengths.sum()) - (np.cumsum(lengths) - lengths).repeat(lengths)
    strays = (place > 0) & (rng.random(len(place)) < 0.12)
    classes = np.where(strays, rng.integers(0, CLASS_COUNT, len(place)), field.repeat(lengths))
    subclass = pa.array(list("BCDFK")).take(rng.integers(0, 5, len(place)))
    group = rng.integers(10, 99, len(place))
    return lists(text(world.classes.take(classes), subclass, place + 1, "/", group), lengths)
