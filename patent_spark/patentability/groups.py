"""The table by law firm or by examiner: what was granted, beside what the scores predicted."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from patent_spark.platform.workspace import Workspace

Z = 1.959964  # 95%


def labelled_scores(workspace: Workspace, by: str, model: str) -> pd.DataFrame:
    """The column `by`, `label` and the out-of-fold `score` of each labelled application."""
    if by not in ("firm", "examiner", "applicant"):
        raise ValueError(f"by must be firm, examiner or applicant, not {by!r}")
    rows = workspace.table("applications").query(
        f"SELECT application_id, {by}, label FROM t WHERE label IS NOT NULL AND {by} IS NOT NULL"
    )
    quoted = model.replace("'", "''")
    scores = workspace.table("patentability").query(
        f"SELECT application_id, score FROM t WHERE model = '{quoted}'"
    )
    return rows.join(scores, "application_id", join_type="inner").to_pandas()


def group_table(rows: pd.DataFrame, by: str) -> pd.DataFrame:
    """A row for each value of `by`, the largest group first, from the columns `label` and `score`.

    Columns: `name`, `count`, `grant_ratio`, `predicted_ratio`, `granted_score`, `rejected_score`.
    All but the predicted ratio come with a 95% interval, as `grant_ratio_low` and `_high`: Wilson's
    for the ratio, and Student's for a mean, which is NaN for fewer than two applications.
    """
    rows = rows.dropna(subset=[by, "label"]).astype({"label": bool})
    groups = rows.groupby(by)
    count, ratio = groups.size(), groups.label.mean()
    centre = (ratio + Z**2 / (2 * count)) / (1 + Z**2 / count)
    reach = Z * np.sqrt(ratio * (1 - ratio) / count + (Z / (2 * count)) ** 2) / (1 + Z**2 / count)
    columns = {"count": count, **_with_interval("grant_ratio", ratio, centre, reach)}
    columns["predicted_ratio"] = groups.score.mean()
    for name, label in (("granted_score", True), ("rejected_score", False)):
        own = rows[rows.label == label].groupby(by).score
        reach = own.sem() * stdtrit(own.size() - 1, 0.975)
        columns |= _with_interval(name, own.mean(), own.mean(), reach)
    table = pd.DataFrame(columns).rename_axis("name").reset_index()
    return table.sort_values(["count", "name"], ascending=[False, True], ignore_index=True)


def _with_interval(
    name: str, value: pd.Series, centre: pd.Series, reach: pd.Series
) -> dict[str, pd.Series]:
    low, high = (centre - reach).clip(0, 1), (centre + reach).clip(0, 1)
    return {name: value, f"{name}_low": low, f"{name}_high": high}
