"""Parts that several replies share."""

from typing import Any

from patent_spark.answers.patents import PatentAnswers
from patent_spark.answers.sentences import meaning

OF_SCORES = ("simulated", "event", "as_of", "model", "model_version")


def licensing(answers: PatentAnswers) -> dict[str, Any]:
    """What must go with every licensing score."""
    return {name: answers.about[name] for name in OF_SCORES} | {"meaning": meaning(answers.about)}
