"""Timings beside peers. `make bench` runs them all; `make bench ONLY="cox metrics"` runs some."""
