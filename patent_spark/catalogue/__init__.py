"""The catalogue: one DuckDB file, beside Faiss indexes, in which `Answers` looks things up.

It is derived from pinned versions of the tables, so it is a cache. Each part is a schema of the
file, and is written again only when its own inputs change:

    records       patents, their conveyances, parties and title words   by `score`
    scores...     one event's ranking, reasons, deals and text vectors  by `score`
    applications  applications with their features and scores           by `patentability`

A patent's `key` is its number as an integer, and a party's is a hash of its name. So no part has
to be renumbered when another is replaced.
"""
