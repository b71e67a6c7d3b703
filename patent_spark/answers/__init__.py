"""What people ask of the scores: why, like which patents, to whom, and which come first.

`Answers` is the only way into the catalogue, for `rank`, the explorer and users' programs.
"""

from patent_spark.answers.api import Answers

__all__ = ["Answers"]
