"""One application, beside those that were granted and those that were rejected."""

import asyncio
from collections import defaultdict

from fastapi import Request

from patent_spark.answers.applications import ApplicationAnswers
from patent_spark.explorer import replies
from patent_spark.explorer.fields import Text
from patent_spark.explorer.problems import Problem
from patent_spark.explorer.rendering import Reply
from patent_spark.explorer.routing import site_of, view
from patent_spark.records.claims import Claim, claim_tree


@view("/applications/{number:path}", "application.html", replies.Application)
async def application(request: Request, number: Text) -> Reply:
    """An application by its number in any spelling, with its scores, features and claim tree."""
    applications = site_of(request).loaded.require_applications()
    return await asyncio.to_thread(_described, applications, number)


def _described(applications: ApplicationAnswers, number: str) -> Reply:
    found = applications.described(number)
    if found is None:
        raise Problem(
            404,
            "No such application",
            f"This workspace holds no application numbered “{number}”. Check the number, search "
            "for its title, or score its text as a draft.",
        )
    claims = _in_tree_order(claim_tree(found.pop("claims") or ""))
    histograms, simulated = applications.histograms, applications.about["simulated"]
    return found | {"claim_tree": claims, "histograms": histograms, "simulated": simulated}


def _in_tree_order(claims: list[Claim]) -> list[Reply]:
    """Each claim comes under the first one that it depends on."""
    below: dict[int | None, list[Claim]] = defaultdict(list)
    for claim in claims:
        below[next(iter(claim.parents), None)].append(claim)
    ordered, waiting = [], [(claim, 1) for claim in reversed(below[None])]
    while waiting:
        claim, level = waiting.pop()
        ordered.append(
            {
                "number": claim.number,
                "level": level,
                "depends_on": claim.references,
                "text": claim.text,
            }
        )
        waiting += [(child, level + 1) for child in reversed(below.pop(claim.number, []))]
    return ordered
