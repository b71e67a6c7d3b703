"""Features without Spark, for tests of what is done with them."""

import numpy as np
import pandas as pd
import pyarrow as pa

from patent_spark.patentability.description import describe
from patent_spark.patentability.frames import applications_of
from patent_spark.patentability.sample import Sample
from patent_spark.patentability.word_age import WordAges, as_days, earliest_uses
from patent_spark.text import syntax
from patent_spark.text.words import Bag

MAIN_PART = ("abstract", "first_claim")


def described(*rows, parsed=MAIN_PART):
    return pa.table(describe(applications_of(pd.DataFrame(rows)), parsed)).to_pylist()


def word_ages(bag, days, rare_below=3):
    uses = earliest_uses(bag, days, rare_below).to_pandas().groupby("word", as_index=False).day
    words = uses.agg(first_day="min", common_after="max", n="size")
    schema = pa.schema({"word": pa.string(), "first_day": pa.int32(), "common_after": pa.int32()})
    return WordAges(pa.Table.from_pandas(words[words.n == rare_below], schema))


def sample_of(frame, parse=False):
    rows = applications_of(frame)
    columns = describe(rows, MAIN_PART)
    columns |= {name: rows[name] for name in ("filing_date", "ipc", "applicant", "firm")}
    columns |= syntax.syntax_counts(
        columns["main_part"] if parse else pa.nulls(len(rows), "string")
    )
    bag, days = Bag.of_words(columns["words"]), as_days(rows["filing_date"])
    columns |= word_ages(bag, days).histograms(bag, days)
    return Sample.of(pa.table(columns | {"embedding": pa.nulls(len(rows), pa.binary())}), 0)


def random_frame(rows, seed=0):
    """Short texts of a few words, with parties, classes and dates."""
    rng = np.random.default_rng(seed)
    words = [
        f"{a}{b}" for a in ("ba", "ke", "mo", "ti", "ru") for b in ("lan", "sor", "vik", "dum")
    ]
    return pd.DataFrame(
        {
            "title": [" ".join(rng.choice(words, rng.integers(2, 12))) for _ in range(rows)],
            "filing_date": pd.Timestamp("2005-01-01")
            + pd.to_timedelta(rng.integers(0, 4000, rows), "D"),
            "applicant": rng.choice(["Acme", "Beta", "Gamma", None], rows),
            "ipc": rng.choice(["A01B1/00", "G06F3/01", "A01B1/00; G06F3/01", "H04L9/00"], rows),
            "inventor_count": rng.integers(1, 9, rows),
        }
    )
