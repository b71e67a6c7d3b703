"""What a licensing officer asks of the scores: why, like which patents, and to whom.

    building: tables -> catalogue (by `score`)
    catalogue -> market, lookup (with word_index and selection), inventions -> `Answers`
    `Answers` -> `rank` and the explorer

Nothing here starts a JVM.
"""

from patent_spark.answers.api import Answers

__all__ = ["Answers"]
