"""Draws simulated patents, each with the hazard of its first commercial licence."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.simulation.world import (
    CLASS_COUNT,
    DATA_END,
    FIRST_GRANT,
    THEME_COUNT,
    VOCABULARY,
    YEAR,
    YEAR_STARTS,
    World,
    lists,
    text,
)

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


def draw_patents(
    world: World, position: np.ndarray, total: int, rng: np.random.Generator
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
    sold = (rng.random(count) < 0.25 * appeal) & (buyer != owner)
    sold_on = np.where(sold, granted + 1 + rng.exponential(4 * YEAR, count).astype(int), np.inf)
    appetite = np.where(
        sold_on[:, None] < YEAR_STARTS[:-1],
        world.appetite[buyer],
        world.appetite[owner] * (owner >= 0)[:, None],
    )
    citations = np.exp(2.7 + 0.8 * citing).astype(int)
    table = pa.table(
        {
            "patent_id": text(FIRST_NUMBER + position),
            "application_id": text(10_000_000 + position),
            "publication_id": text(20_030_000_001 + position + position // 400_000 * 9_600_000),
            "filing_date": pa.array(filed.astype(np.int32), pa.date32()),
            "grant_date": pa.array(granted.astype(np.int32), pa.date32()),
            "title": _prose(world, field, theme, np.full(count, 6), rng),
            "abstract": _abstracts(world, field, theme, rng),
            "claim_count": np.maximum(1, np.exp(2.7 + 0.5 * breadth)).astype(np.int32),
            "cpc": _cpc_codes(world, field, rng),
            "assignees": lists(world.owner_names(owner, granted).drop_null(), owner >= 0),
            "citations": lists(text(_cited(position.repeat(citations), rng)), citations),
        }
    )
    hazard = np.exp(merit[:, None] + appetite)
    return Patents(table, owner, filed, granted, field, theme, appeal, buyer, sold_on, hazard)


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


def _abstracts(
    world: World, field: np.ndarray, theme: np.ndarray, rng: np.random.Generator
) -> pa.Array:
    prose = _prose(world, field, theme, rng.integers(60, 161, len(field)), rng)
    return pc.if_else(rng.random(len(field)) < 0.005, None, text(prose, "."))


def _prose(
    world: World, field: np.ndarray, theme: np.ndarray, words: np.ndarray, rng: np.random.Generator
) -> pa.Array:
    """Mostly common words by Zipf's law, with some of the class and a few of the theme."""
    source, rank = rng.random((2, words.sum()), dtype=np.float32)
    of_theme, of_field = source < 0.12, source > 0.7
    choices = np.where(of_theme | of_field, np.float32(300), np.float32(VOCABULARY))
    start = of_theme * (3_000 + 300 * theme).repeat(words)
    start += of_field * (12_000 + 300 * field).repeat(words)
    chosen = world.words.take(start + (choices**rank).astype(np.int32) - 1)
    return pc.utf8_capitalize(pc.binary_join(lists(chosen, words), " "))
