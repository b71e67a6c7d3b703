"""Two sets of patents or applications, with their scores side by side."""

import asyncio
from typing import Annotated, Literal

import numpy as np
from fastapi import Query, Request
from pydantic import Field

from patent_spark.answers.applications import ApplicationAnswers
from patent_spark.answers.histograms import distribution, log_edges, mean_interval
from patent_spark.answers.patents import PatentAnswers
from patent_spark.answers.selection import Selection
from patent_spark.explorer import replies
from patent_spark.explorer.fields import Class, Fields, Model, Text, Year
from patent_spark.explorer.parts import licensing
from patent_spark.explorer.problems import Problem
from patent_spark.explorer.rendering import Reply
from patent_spark.explorer.routing import site_of, view
from patent_spark.patentability.names import BEST
from patent_spark.records.applications import PARTIES

SUGGESTIONS, CHOICES = 5, 100
GRANT_EDGES = np.linspace(0, 1, 21)


class Sets(Fields):
    """For licensing the applicant is today's owner, and the years are those of the grant."""

    score: Literal["licensing", "patentability"] | None = Field(
        None, description="By default, licensing if the workspace has it"
    )
    model: Model = Field(BEST, description="Of patentability")
    a_applicant: Text | None = None
    a_class: Class | None = None
    a_from: Year | None = None
    a_until: Year | None = None
    a_firm: Text | None = None
    a_examiner: Text | None = None
    b_applicant: Text | None = None
    b_class: Class | None = None
    b_from: Year | None = None
    b_until: Year | None = None
    b_firm: Text | None = None
    b_examiner: Text | None = None

    def sides(self) -> list[Reply]:
        given = self.model_dump().items()
        return [{k[2:]: v for k, v in given if k.startswith(side)} for side in ("a_", "b_")]


@view("/groups", "groups.html", replies.Groups)
async def groups(request: Request, sets: Annotated[Sets, Query()]) -> Reply:
    """The mean scores of two sets, with intervals and histograms. An empty choice is everything."""
    loaded = site_of(request).loaded
    only_applications = loaded.applications and not loaded.patents
    if sets.score == "patentability" or (sets.score is None and only_applications):
        return await asyncio.to_thread(_of_applications, loaded.require_applications(), sets)
    return await asyncio.to_thread(_of_patents, loaded.require_patents(), sets)


def _of_patents(answers: PatentAnswers, sets: Sets) -> Reply:
    scores, similar = [], []
    for side in sets.sides():
        if side["firm"] or side["examiner"]:
            raise Problem(
                422,
                "Patents are not grouped by firm or examiner",
                "Only applications name those. Leave them out, or give `score=patentability`.",
            )
        owner = side["applicant"]
        scores.append(answers.scores(Selection(owner, side["class"], side["from"], side["until"])))
        similar.append({"applicant": answers.similar_owners(owner, SUGGESTIONS)})
    edges = log_edges(np.concatenate(scores)) if any(map(len, scores)) else GRANT_EDGES[1:]
    return _compared(sets, scores, similar, edges) | {
        "score": "licensing",
        "licensing": licensing(answers),
        "simulated": answers.about["simulated"],
        "largest": {"applicant": answers.largest_owners(CHOICES)},
    }


def _of_applications(applications: ApplicationAnswers, sets: Sets) -> Reply:
    scores, similar = [], []
    for side in sets.sides():
        parties = {role: side[role] for role in PARTIES if side[role]}
        years = side["from"], side["until"]
        scores.append(applications.scores(sets.model, parties, side["class"], years))
        unmatched = {} if len(scores[-1]) else parties
        similar.append({r: applications.named(r, n, SUGGESTIONS) for r, n in unmatched.items()})
    return _compared(sets, scores, similar, GRANT_EDGES) | {
        "score": "patentability",
        "licensing": None,
        "simulated": applications.about["simulated"],
        "largest": {role: applications.largest(role, CHOICES) for role in PARTIES},
    }


def _compared(
    sets: Sets, scores: list[np.ndarray], similar: list[Reply], edges: np.ndarray
) -> Reply:
    sides = sets.sides()
    found: list[Reply] = [
        distribution(own, edges)
        | {"chosen_by": side, "interval": mean_interval(own), "similar_names": names}
        for side, own, names in zip(sides, scores, similar, strict=True)
    ]
    comparable = all(map(len, scores)) and sides[0] != sides[1]
    return {
        "filters": sets.model_dump(),
        "edges": edges.tolist(),
        "groups": found,
        "difference": found[0]["mean"] - found[1]["mean"] if comparable else None,
        "difference_interval": mean_interval(*scores) if comparable else None,
    }
