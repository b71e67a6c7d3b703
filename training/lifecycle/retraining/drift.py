"""How far the newest patents and scores have moved, as population stability indices (PSI).

By custom, under 0.1 is little and over 0.25 is much. Drift is reported, and decides nothing.
"""

from datetime import date, timedelta

import numpy as np
import pyarrow as pa

from patent_spark.licensing.features.featuriser import COUNTS, OTHER_ASSIGNEE, InputShape
from patent_spark.licensing.horizons import YEAR_DAYS
from patent_spark.licensing.models.inputs import Inputs
from patent_spark.platform.tables import Table

SAMPLE_ROWS = 20_000
TEXT_VALUES = 16  # the first few: with `lsa` they are the main topics


def stability_index(before: np.ndarray, after: np.ndarray, categories: bool = False) -> float:
    """Over the deciles of `before` or the distinct values, less what chance alone would give."""
    edges = np.union1d(before, after) if categories else np.quantile(before, np.arange(1, 10) / 10)
    counts = [
        np.bincount(np.searchsorted(edges, v), minlength=len(edges) + 1) + 0.5
        for v in (before, after)
    ]
    old, new = (count / count.sum() for count in counts)
    filled_bins = np.count_nonzero(counts[0] + counts[1] > 1)
    by_chance = (filled_bins - 1) * (1 / len(before) + 1 / len(after))
    return round(max(float(np.sum((new - old) * np.log(new / old))) - by_chance, 0.0), 4)


def feature_drift(features: Table, shape: InputShape, data_end: date) -> dict[str, float]:
    """The patents of the last year against the training patents.

    Texts are set against the validation patents: `lsa` was fitted on the training ones, and
    describes those more fully than any others.
    """
    recent = f"grant_date > '{data_end - timedelta(YEAR_DAYS)}'"
    conditions = ("split = 'train'", "split = 'validation'", recent)
    old, unfitted, new = (
        _described(_sample(features, condition), shape) for condition in conditions
    )
    if not len(new["cpc_section"]):
        return {}
    drift = {
        name: stability_index(old[name], new[name], name not in COUNTS)
        for name in old
        if name != "text"
    }
    columns = zip(unfitted["text"].T, new["text"].T, strict=True)
    return drift | {"text": max((stability_index(*pair) for pair in columns), default=0.0)}


def score_drift(scores: Table, before: int, after: int) -> float | None:
    """`p_3y` in one version of the table against another."""
    old, new = (scores.query("SELECT p_3y FROM t", v)[0].to_numpy() for v in (before, after))
    return stability_index(old, new) if len(old) and len(new) else None


def _sample(features: Table, condition: str) -> pa.Table:
    count = features.query(f"SELECT count(*) FROM t WHERE {condition}")[0][0].as_py()
    below = round(2**32 * min(1, SAMPLE_ROWS / max(count, 1)))
    return features.query(f"SELECT * FROM t WHERE {condition} AND shuffle_key < {below}")


def _described(rows: pa.Table, shape: InputShape) -> dict[str, np.ndarray]:
    inputs = Inputs.from_arrow(rows, shape)
    owners = inputs.assignees
    with_known_owner = owners.row_of_each_id()[owners.ids != OTHER_ASSIGNEE].numpy()
    return {
        **dict(zip(COUNTS, inputs.numbers.numpy().T, strict=True)),
        "cpc_section": np.array(rows["cpc_section"].fill_null("").to_pylist()),
        "known_owner": np.isin(np.arange(len(rows)), with_known_owner),
        "text": inputs.text[:, :TEXT_VALUES].float().numpy(),
    }
