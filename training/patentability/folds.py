"""Which labelled applications are fitted on, and the three ways of holding some of them out."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from patent_spark.errors import UserError
from patent_spark.patentability.word_age import as_days
from patent_spark.platform.arrays import combine_chunks, day_number
from patent_spark.platform.tables import Table
from patent_spark.records.parties import NO_PARTY, party_keys
from patent_spark.settings.patentability import PatentabilitySettings

LATER, GROUPED, RANDOM = "later_years", "by_applicant", "random_folds"
SCHEMES = {LATER: "Later years", GROUPED: "Folds by applicant", RANDOM: "Random folds"}
MIN_OUTCOMES = 10  # of each kind
GROUPED_FOLDS = 5
LATER_SHARE, MAX_LATER_SHARE = 0.2, 0.5
TRAINING, LEFT_OUT = -1, -2  # in place of a fold's number: never tested; not used at all
YEAR_DAYS = 365.25


@dataclass(frozen=True)
class Cohort:
    """A few numbers for each labelled application, in the order of their keys."""

    keys: np.ndarray
    granted: np.ndarray
    known_on: np.ndarray  # the day of the decision, or an assumed one
    applicants: np.ndarray  # a number from 0 for each; a row without one has its own
    folds: dict[str, np.ndarray]  # by scheme, for those that the data allows
    test_from: date | None


def plan_cohort(features: Table, version: int, settings: PatentabilitySettings) -> Cohort:
    """Raises UserError if there is too little to learn from."""
    from sklearn.model_selection import GroupKFold, StratifiedKFold

    rows = features.query(
        "SELECT key, label, filing_date, decided_on, applicant FROM t WHERE label IS NOT NULL "
        "ORDER BY key",
        version,
    )
    if len(rows) > settings.max_rows:
        chosen = np.random.default_rng(settings.seed).choice(len(rows), settings.max_rows, False)
        rows = rows.take(np.sort(chosen))
    granted, days = np.asarray(rows["label"], bool), as_days(rows["filing_date"])
    if _fewest(granted) < (needed := max(MIN_OUTCOMES, settings.folds)):
        raise UserError(
            f"Only {granted.sum():,} granted and {(~granted).sum():,} rejected applications have "
            f"both a label and their text as filed, and training needs {needed} of each. Their "
            "features were written. Add a source of outcomes: HUPD, PatEx, J-PlatPat or your own."
        )
    parties = party_keys(combine_chunks(rows["applicant"]))
    named = parties != NO_PARTY
    applicants = np.unique(np.where(named, parties, -np.arange(len(rows))), return_inverse=True)[1]

    folds = {}
    if test_from := settings.test_from or _default_test_from(days):
        later = np.where(
            days >= day_number(test_from), 0, np.where(np.isnan(days), LEFT_OUT, TRAINING)
        )
        if min(_fewest(granted[later == 0]), _fewest(granted[later == TRAINING])) >= 2:
            folds[LATER] = later
        elif settings.test_from:
            raise UserError(
                f"patentability.test_from={test_from} must leave granted and rejected applications "
                "on both sides. Give another date, or none."
            )
    if named.mean() >= 0.5 and len(np.unique(parties[named])) >= GROUPED_FOLDS:
        folds[GROUPED] = _numbered(GroupKFold(GROUPED_FOLDS), granted, applicants)
    shuffled = StratifiedKFold(settings.folds, shuffle=True, random_state=settings.seed)
    folds[RANDOM] = _numbered(shuffled, granted)

    decided = as_days(rows["decided_on"])
    # A decision dated on or before the filing is a slip, and would tell a row its own outcome.
    known_on = np.where(decided > days, decided, days + settings.decision_years * YEAR_DAYS + 1)
    keys = rows["key"].to_numpy()
    return Cohort(keys, granted, known_on, applicants, folds, test_from if LATER in folds else None)


def _default_test_from(days: np.ndarray) -> date | None:
    """The start of the year that the latest fifth begins in, unless that holds out too much."""
    dated = np.sort(days[np.isfinite(days)])
    if not len(dated):
        return None
    start: date = np.datetime64(int(dated[int(len(dated) * (1 - LATER_SHARE))]), "D").item()
    new_year = start.replace(month=1, day=1)
    return new_year if (dated >= day_number(new_year)).mean() <= MAX_LATER_SHARE else start


def _fewest(granted: np.ndarray) -> int:
    return int(np.bincount(granted, minlength=2).min())


def _numbered(splitter: Any, granted: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
    folds = np.zeros(len(granted), int)
    for number, (_, tested) in enumerate(splitter.split(granted, granted, groups)):
        folds[tested] = number
    return folds
