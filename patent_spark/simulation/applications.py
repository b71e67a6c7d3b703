"""Simulated applications, with an effect planted in each feature set.

Each has four independent traits. One shows in the number of its claims, one in its choice of
words, one in the length of its sentences and one in how new its words are.
"""

from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy.special import expit

from patent_spark.settings.sections import SimulateSettings
from patent_spark.simulation.columns import lists, text
from patent_spark.simulation.language import invented_names, people
from patent_spark.simulation.world import DATA_END, EPOCH, YEAR, World

TRAITS = ("structural", "tfidf", "syntactic", "word_age")
EFFECT = 0.9  # in log odds, for one deviation of a trait
FIRST_FILING = (date(2006, 1, 2) - EPOCH).days
# Old filings with no known outcome. Without them, every word would look new in the first years.
BACKFILE_SHARE, BACKFILE_YEARS = 0.05, 25
CHUNK = 2_000
FIRMS, EXAMINERS, CLASSES = 12, 20, 16
# The vocabulary's three parts: words that tell, words of all times, and words coined year by year.
TELLING, ESTABLISHED, COINED = 20, 29_980, 29_000
# Of one application: distinct nouns; the usual number of claims; nouns in a claim, in the abstract
# and in the description. The realistic ones give 5,500 characters of claims and 63,000 of
# description, the medians of real US applications.
LENGTHS = {"short": (30, 5, 3, 10, 20), "realistic": (700, 18, 10, 36, 2_700)}
LINKS = (" with a ", " near the ", " that holds a ", " coupled to the ", " inside a ", " and a ")
VERBS = (" moves the ", " can drive the ", " supports a ", " receives the ", " is fixed to a ")
STOP, GO_ON = ". The ", ", while the "
CONNECTORS = pa.array(["", STOP, GO_ON, *LINKS, *VERBS])


def write_applications(path: Path, settings: SimulateSettings) -> None:
    """A plain table, as a user's own would be."""
    office, writer = _Office(settings), None
    for start in range(0, settings.applications, CHUNK):
        rows = office.applications(np.arange(start, min(start + CHUNK, settings.applications)))
        writer = writer or pq.ParquetWriter(path, rows.schema, compression="zstd")
        writer.write_table(rows)
    if writer:
        writer.close()


class _Office:
    """What all applications share: the words, the parties and their effects."""

    def __init__(self, settings: SimulateSettings) -> None:
        self._settings, self._world = settings, World(settings.applications, settings.seed, 0)
        self._rng = np.random.default_rng([settings.seed, 2])
        self._firm_effect = self._rng.normal(0, 0.3, FIRMS)
        self._examiner_effect = self._rng.normal(0, 0.4, EXAMINERS)
        # Old and new words are alike in length, or a text's size would show the age of its words.
        nouns = sorted(self._world.author.nouns, key=lambda noun: abs(len(noun) - 10))
        self._words = pa.array(nouns[::2] + nouns[1::2])
        self._examiners = pc.utf8_title(people(EXAMINERS, np.random.default_rng(0)))

    def applications(self, position: np.ndarray) -> pa.Table:
        rng, world, settings, count = self._rng, self._world, self._settings, len(position)
        progress = position / settings.applications
        filed = FIRST_FILING + (progress * (DATA_END - FIRST_FILING)).astype(np.int32)
        old = progress < BACKFILE_SHARE
        filed[old] -= BACKFILE_YEARS * YEAR
        decided = filed + rng.integers(YEAR, 3 * YEAR, count, np.int32)
        traits = dict(zip(TRAITS, rng.normal(size=(len(TRAITS), count)), strict=True))
        owner = world.owner_cdf.searchsorted(rng.random(count) * world.owner_cdf[-1])
        firm, examiner, field = (rng.integers(0, n, count) for n in (FIRMS, EXAMINERS, CLASSES))
        effects = {name: EFFECT * trait for name, trait in traits.items()}
        effects["parties"] = (world.owner_effect[owner] + world.class_effect[field]) + (
            self._firm_effect[firm] + self._examiner_effect[examiner]
        )
        granted = rng.random(count) < expit(0.5 + sum(effects[name] for name in settings.effects))
        if settings.shuffle_outcomes:
            granted = rng.permutation(granted)
        pending = decided > DATA_END
        nouns = self._nouns(progress, traits)
        _, _, _, in_abstract, in_description = LENGTHS[settings.application_length]
        described = (in_description * rng.lognormal(0, 0.5, count)).astype(int) // 2 * 2 + 2
        subject, part = (self._words.take(nouns[:, place]) for place in (0, 1))
        partners = (invented_names(firm + first) for first in (300, 400))
        return pa.table(
            {
                "application_id": text(20_000_000 + position),
                "filing_date": pa.array(filed, pa.date32()),
                "outcome": np.select(
                    [old, pending, granted], ["unknown", "pending", "granted"], "rejected"
                ),
                "decision_date": pa.array(decided, pa.date32(), mask=pending | old),
                "title": text(pc.utf8_capitalize(subject), " with ", part),
                "abstract": self._prose(nouns, np.full(count, in_abstract), traits["syntactic"]),
                "claims": self._claims(nouns, traits["structural"]),
                "description": self._prose(nouns, described, np.zeros(count)),
                "ipc": text(world.classes.take(field), "B", rng.integers(1, 6, count), "/00"),
                "applicant": world.owners.printed(owner, filed),
                "examiner": self._examiners.take(examiner),
                "firm": text(next(partners), " & ", next(partners), " LLP"),
                "inventor_count": 1 + rng.poisson(1.5, count),
                "drawing_sheets": rng.poisson(6, count),
                "simulated": np.ones(count, bool),
            }
        )

    def _nouns(self, progress: np.ndarray, traits: dict[str, np.ndarray]) -> np.ndarray:
        """(applications, nouns) of places in the vocabulary."""
        rng, total = self._rng, self._settings.applications
        shape = (len(progress), LENGTHS[self._settings.application_length][0])
        established = TELLING + (min(ESTABLISHED, total) ** rng.random(shape)).astype(int)
        age = rng.exponential(0.04, shape)  # in shares of the whole period
        coined = ((progress[:, None] - age).clip(0) * min(COINED, total / 3)).astype(int)
        is_new = rng.random(shape) < 0.9 * expit(1.5 * traits["word_age"])[:, None]
        is_new[progress < BACKFILE_SHARE] = False
        favourable = rng.random(shape) < expit(2 * traits["tfidf"])[:, None]
        telling = rng.integers(0, TELLING // 2, shape) * 2 + favourable
        others = np.where(is_new, TELLING + ESTABLISHED + coined, established)
        return np.where(rng.random(shape) < 0.25, telling, others)

    def _prose(self, nouns: np.ndarray, lengths: np.ndarray, windiness: np.ndarray) -> pa.Array:
        """Clauses of two nouns, which the windy string together into long sentences."""
        rng, rows = self._rng, np.repeat(np.arange(len(nouns)), lengths)
        before = rng.integers(3 + len(LINKS), len(CONNECTORS), len(rows), np.int8)
        before[::2] = 1 + (rng.random(len(rows) // 2) < expit(2 * windiness)[rows[::2]])
        return text("The ", self._joined(nouns, rows, before, lengths), ".")

    def _claims(self, nouns: np.ndarray, breadth: np.ndarray) -> pa.Array:
        rng, (_, usual, length, _, _) = self._rng, LENGTHS[self._settings.application_length]
        counts = (usual * np.exp(0.5 * breadth)).round().astype(int).clip(1, 200)
        rows = np.repeat(np.arange(len(nouns)), counts)
        number = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows] + 1
        subject, parent = self._words.take(nouns[rows, 0]), rng.integers(1, number.clip(2))
        opening = pc.if_else(
            (number == 1) | (rng.random(len(rows)) < 0.1),
            text("A ", subject, " comprising a "),
            text("The ", subject, " of claim ", parent, ", further comprising a "),
        )
        before = rng.integers(3, 3 + len(LINKS), len(rows) * length, np.int8)
        body = self._joined(nouns, np.repeat(rows, length), before, np.full(len(rows), length))
        return pc.binary_join(lists(text(number, ". ", opening, body, "."), counts), "\n")

    def _joined(
        self, nouns: np.ndarray, rows: np.ndarray, before: np.ndarray, lengths: np.ndarray
    ) -> pa.Array:
        """Passages of nouns from `rows`, each but a passage's first after its connector."""
        before[np.cumsum(lengths) - lengths] = 0
        drawn = nouns[rows, self._rng.integers(0, nouns.shape[1], len(rows), np.int16)]
        pieces = pa.concat_arrays([CONNECTORS, self._words])
        places = np.column_stack([before, len(CONNECTORS) + drawn]).ravel()
        return pc.binary_join(lists(pieces.take(places), 2 * lengths), "")
