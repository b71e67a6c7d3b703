"""The answers as sentences, for a cell or a page."""

from collections.abc import Mapping
from typing import Any

from patent_spark.answers.candidates import ACTS
from patent_spark.licensing.labels.definitions import EVENT_WORDS

Row = Mapping[str, Any]
UNVERIFIED = "It may have lapsed: a fee fell due, and no source says whether it was paid."


def meaning(about: Row) -> str:
    """What a score is."""
    simulated = " (simulated data)" if about["simulated"] else ""
    event = EVENT_WORDS[about["event"]]
    return f"Probabilities of a recorded {event}, counted from {about['as_of']}{simulated}"


def effect_words(times: float) -> str:
    """`+120%` or `-35%`: the change to the score."""
    return f"{times - 1:+,.0%}"


def reason_words(reason: Row) -> str:
    return f"{reason['text']} ({effect_words(reason['times'])})"


def record_words(record_id: str) -> str:
    reel, _, frame = record_id.partition("/")
    return "your own record" if reel == "own" else f"reel {reel} frame {frame}"


def comparable_words(comparable: Row) -> str:
    party = comparable["counterparty"] or "an unnamed party"
    where = record_words(comparable["record_id"])
    return f"US {comparable['comparable_id']} to {party} ({comparable['executed_on']}, {where})"


def acts_words(candidate: Row) -> str:
    """`licensed 2, cited 1`"""
    return ", ".join(f"{act} {candidate[act]}" for act in ACTS if candidate[act])


def candidate_words(candidate: Row) -> str:
    example = f"{candidate['example_act']} US {candidate['example_id']}"
    if record := candidate["example_record_id"]:
        example += f" on {candidate['example_executed_on']}, {record_words(record)}"
    return f"{candidate['candidate']}: of similar patents it {acts_words(candidate)} ({example})"
