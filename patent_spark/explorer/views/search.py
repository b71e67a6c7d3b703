"""The one search box: a number, an owner, or words of a title."""

import asyncio
import re

from fastapi import Request

from patent_spark.answers import Answers
from patent_spark.explorer import replies
from patent_spark.explorer.fields import Text
from patent_spark.explorer.parts import licensing, owner_rows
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
    holdings, q = site_of(request).holdings, q.strip()
    answers, applications = holdings.answers, holdings.applications
    reply: Reply = {"q": q, "simulated": holdings.simulated, "licensing": None}
    reply |= {name: [] for name in ("numbered", "owners", "patents", "applicants", "applications")}
    if answers and q:
        reply |= _patents(answers, q)
    if applications and q:
        if found := await asyncio.to_thread(applications.numbered, q):
            name = found["application_id"]
            url = f"/applications/{segment(name)}"
            reply["numbered"].append(
                {"kind": "application", "number": name, "title": found["title"], "url": url}
            )
        if not reply["numbered"]:
            reply["applicants"] = await asyncio.to_thread(
                applications.named, "applicant", q, OWNERS
            )
            reply["applications"] = await asyncio.to_thread(applications.titled, q, TITLES)
    return reply


def _patents(answers: Answers, q: str) -> Reply:
    if re.search(r"\d", q) and (found := answers.find([q]))[0] >= 0:
        (row,) = answers.listed(found)
        name = row["patent_id"]
        return {
            "numbered": [
                {"kind": "patent", "number": name, "title": row["title"], "url": f"/patents/{name}"}
            ]
        }
    return {
        "licensing": licensing(answers),
        "owners": owner_rows(answers, answers.lookup.owners(q, OWNERS)),
        "patents": answers.listed(answers.lookup.titled(q, TITLES)),
    }
