"""What the records said of a patent, its owner, its subclass and its citations on any day.

timelines (Spark) -> tallies (Spark) -> stage packs both into a `History` -> features
"""
