"""The horizons of every probability: `p_3y` is the chance of the event within 1,095 days."""

YEAR_DAYS = 365
HORIZONS = {f"{years}y": years * YEAR_DAYS for years in (1, 3, 5)}
PROBABILITY_COLUMNS = [f"p_{name}" for name in HORIZONS]
