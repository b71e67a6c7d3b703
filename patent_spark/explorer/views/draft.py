"""Both scores for pasted text. It comes in the body of a request, and goes back in the reply."""

from typing import Annotated

from fastapi import Form, Request
from pydantic import Field
from starlette.responses import Response

from patent_spark.explorer import replies
from patent_spark.explorer.drafts import score_draft
from patent_spark.explorer.fields import MAX_DRAFT_MB, MAX_TEXT, Fields, Text
from patent_spark.explorer.problems import Problem
from patent_spark.explorer.rendering import Reply, respond
from patent_spark.explorer.routing import router, site_of, view

CHARACTERS = {"title": 1_000, "abstract": 10_000, "claims": 100_000, "description": 500_000}


class Pasted(Fields):
    title: str | None = Field(None, max_length=CHARACTERS["title"])
    abstract: str | None = Field(None, max_length=CHARACTERS["abstract"])
    claims: str | None = Field(None, max_length=CHARACTERS["claims"])
    description: str | None = Field(None, max_length=CHARACTERS["description"])
    ipc: Text | None = Field(None, description="IPC or CPC codes")
    applicant: Text | None = None


@view("/draft", "draft.html", replies.Draft)
async def draft_limits(request: Request) -> Reply:
    """The most characters in each part of a draft, and the most megabytes in all."""
    return {
        "simulated": site_of(request).loaded.simulated,
        "limits": CHARACTERS | {"ipc": MAX_TEXT, "applicant": MAX_TEXT, "mb": MAX_DRAFT_MB},
        "licensing": None,
        "patentability": None,
        "notes": [],
    }


@router.post("/api/draft", response_model=replies.Draft)
async def draft(request: Request, text: Pasted) -> Response:
    """Both scores of a draft, and what weighs most. It is never stored or logged."""
    given = text.model_dump()
    if not any(given[part] for part in CHARACTERS):
        raise Problem(422, "The draft is empty", "Give a title, an abstract or claims.")
    reply = await draft_limits(request) | await site_of(request).worker.run(score_draft, given)
    return respond(request, "draft.html", reply, draft=given)


@router.post("/draft", include_in_schema=False)
async def draft_from_form(request: Request, text: Annotated[Pasted, Form()]) -> Response:
    return await draft(request, text)
