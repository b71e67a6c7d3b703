"""Derives the catalogue and the tables of answers. Spark joins, and the driver streams to files."""
