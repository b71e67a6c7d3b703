"""One patent."""

import asyncio

from fastapi import Request

from patent_spark.explorer import replies
from patent_spark.explorer.fields import Text
from patent_spark.explorer.parts import licensing
from patent_spark.explorer.problems import Problem
from patent_spark.explorer.rendering import Reply
from patent_spark.explorer.routing import site_of, view


@view("/patents/{number:path}", "patent.html", replies.Patent)
async def patent(request: Request, number: Text) -> Reply:
    """A patent by its patent, publication or application number, in any spelling."""
    answers = site_of(request).loaded.require_patents()
    found = await asyncio.to_thread(answers.described, number)
    if found is None:
        raise Problem(
            404,
            "No such patent",
            f"This workspace holds no US patent numbered “{number}”. Check the number, search for "
            "its title, or score its text as a draft.",
        )
    return found | licensing(answers)
