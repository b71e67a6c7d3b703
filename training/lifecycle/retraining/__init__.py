"""The scheduled job: checks on the data, drift, and the contest with the champion."""
