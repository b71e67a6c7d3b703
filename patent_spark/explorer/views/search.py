"""The one search box: a number, an owner, or words of a title."""

import asyncio

from fastapi import Request

from patent_spark.answers.patents import PatentAnswers
from patent_spark.explorer import replies
from patent_spark.explorer.fields import Text
from patent_spark.explorer.loaded_scores import LoadedScores
from patent_spark.explorer.parts import licensing
from patent_spark.explorer.phrases import segment
from patent_spark.explorer.rendering import Reply
from patent_spark.explorer.routing import site_of, view

OWNERS, TITLES = 6, 10


def _only_match(reply: Reply) -> str | None:
    """A number that names one thing leads straight to it."""
    found = reply["numbered"]
    return found[0]["url"] if len(found) == 1 else None


@view("/search", "search.html", replies.Search, onward=_only_match)
async def search(request: Request, q: Text = "") -> Reply:
    """Patents and applications by number or title, and owners and applicants by name."""
    return await asyncio.to_thread(_found, site_of(request).loaded, q.strip())


def _found(loaded: LoadedScores, q: str) -> Reply:
    answers, applications = loaded.patents, loaded.applications
    reply: Reply = {"q": q, "simulated": loaded.simulated, "licensing": None}
    reply |= {name: [] for name in ("numbered", "owners", "patents", "applicants", "applications")}
    has_digit = any(map(str.isdigit, q))
    if answers and q:
        reply |= _patents(answers, q, has_digit)
    if applications and q:
        for row in applications.numbered(q) if has_digit else ():
            reply["numbered"].append(_numbered("application", row["application_id"], row["title"]))
        if not reply["numbered"]:
            reply["applicants"] = applications.named("applicant", q, OWNERS)
            reply["applications"] = applications.titled(q, TITLES)
    return reply


def _patents(answers: PatentAnswers, q: str, has_digit: bool) -> Reply:
    if has_digit and (found := answers.find([q]))[0] >= 0:
        (row,) = answers.listed(found)
        return {"numbered": [_numbered("patent", row["patent_id"], row["title"])]}
    return {
        "licensing": licensing(answers),
        "owners": answers.owners(q, OWNERS),
        "patents": answers.listed(answers.titled(q, TITLES)),
    }


def _numbered(kind: str, number: str, title: str | None) -> Reply:
    return {"kind": kind, "number": number, "title": title, "url": f"/{kind}s/{segment(number)}"}
