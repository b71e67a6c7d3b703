"""Parts that several replies share."""

from typing import Any

import numpy as np

from patent_spark.answers import Answers
from patent_spark.answers.sentences import meaning

OF_SCORES = ("simulated", "event", "as_of", "model", "model_version")


def licensing(answers: Answers) -> dict[str, Any]:
    """What must go with every licensing score."""
    return {name: answers.about[name] for name in OF_SCORES} | {"meaning": meaning(answers.about)}


def owner_rows(answers: Answers, parties: np.ndarray) -> list[dict[str, Any]]:
    names = answers.catalogue.parties.names.take(parties).to_pylist()
    held = answers.lookup.held(parties).tolist()
    return [{"name": name, "count": count} for name, count in zip(names, held, strict=True)]


def similar_owners(answers: Answers, name: str | None, count: int) -> list[dict[str, Any]]:
    """Whom the user may have meant, if no one of this name owns anything."""
    if not name:
        return []
    found = answers.lookup.owners(name, count)
    return [] if answers.lookup.party(name) in found else owner_rows(answers, found)
