"""The names and order of the history's values, which every part must agree on."""

import numpy as np

from patent_spark.licensing.term import SEVENTEEN_YEARS

# The kinds of event whose rates are kept, and the word for each in a feature's name.
DEALS = {"commercial_license": "licensing", "sale": "selling", "security_interest": "pledging"}
# After these the new owner inherits the patent's past. After any other move it starts afresh.
SUCCESSIONS = ("merger", "name_change", "group_transfer", "self_transfer")
# A kind is stored as its place here, so only ever append.
ENTRY_KINDS = (
    *DEALS,
    "government_license",
    "employer_assignment",
    *SUCCESSIONS,
    "receiver_transfer",
)

TERM_DAYS = int(SEVENTEEN_YEARS.astype(int))  # for which a patent counts as held
FADING_DAYS = 3 * 365  # in a recent rate, the past fades by a factor e in this time
EPOCH_DAY = 10_957  # the year 2000, near which weights that grow with time stay small
EVERYONE = 1  # the key of the tally of all patents

# Running totals from which exposure and events follow for any later day. "Weighted" values count
# `weight_on` their day.
TOTALS = (
    "held",
    "held_from",
    "held_from_weighted",
    *DEALS,
    *(f"{kind}_weighted" for kind in DEALS),
)

GROUPS = ("owner", "subclass", "cited")
SPANS = ("lifetime", "recent")
RATES = [f"{group}_{deal}_{span}" for group in GROUPS for span in SPANS for deal in DEALS.values()]
# Logarithms of rates over the rate of all patents; log(1 + count); a flag; and years.
FEATURES = [
    *RATES,
    "portfolio",
    *(f"own_{deal}" for deal in DEALS.values()),
    "forward_citations",
    "inventors",
    "independent_claims",
    "government_interest",
    "pendency",
    "age",
]


def weight_on(day: np.ndarray) -> np.ndarray:
    """It grows with time, so that one factor fades a whole total to any later day."""
    return np.exp((day - EPOCH_DAY) / FADING_DAYS)
