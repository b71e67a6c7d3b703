"""A patent's age and remaining term, on the clock of a model."""

import numpy as np
import pyarrow as pa

TWENTY_YEARS, SEVENTEEN_YEARS = np.timedelta64(7305, "D"), np.timedelta64(6209, "D")
TERM_REFORM = np.datetime64("1995-06-08")


def expiry_dates(filed: np.ndarray, granted: np.ndarray) -> np.ndarray:
    """The end of each patent's term. Adjustments and unpaid fees are not in the data.

    The term is 20 years from filing, or 17 from grant where that is longer for a filing before
    the reform or the filing date is unknown.
    """
    from_grant = np.where(filed >= TERM_REFORM, np.datetime64("NaT"), granted + SEVENTEEN_YEARS)
    return np.asarray(np.fmax(filed + TWENTY_YEARS, from_grant))


def scoring_window(
    patents: pa.RecordBatch | pa.Table, origin: str, as_of: np.datetime64
) -> tuple[np.ndarray, np.ndarray]:
    """Each patent's age on `as_of`, and its last day in force, both in days from `origin`."""
    filed, granted = (
        np.asarray(patents[c], "datetime64[D]") for c in ("filing_date", "grant_date")
    )
    granted = np.where(np.isnat(granted), as_of, granted)  # a pending application
    expiry = expiry_dates(filed, granted)
    start = np.where(np.isnat(filed), granted, filed) if origin == "filing" else granted
    age = (as_of - start).astype(int)
    return np.where(age > 0, age, -1), (expiry - start).astype(int)
