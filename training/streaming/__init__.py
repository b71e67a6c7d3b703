"""Streams one pinned version of a Delta table to the workers through Petastorm."""
