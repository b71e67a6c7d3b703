"""What the records said of a patent, its owner, its subclass and its citations on any day.

records (Spark) -> timelines -> tallies -> packing makes a `History` -> features (Spark)
"""
