"""What the records said of a patent, its owner, its subclass and its citations on any day.

In Spark, `faces` and `records` become `timelines` of owners, and those become `tallies`. `packing`
streams them all into the arrays of a `History`, from which `features` describes any patent.
"""
