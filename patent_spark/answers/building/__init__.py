"""Derives the catalogue and the tables of answers from the other tables, with no JVM."""
