"""An owner's, a class's or an uploaded portfolio: ranked, filtered, sorted and downloaded."""

import asyncio
from typing import Annotated, Literal

import numpy as np
from fastapi import Query, Request, UploadFile
from pydantic import Field
from starlette.responses import Response

from patent_spark.answers.patents import PatentAnswers
from patent_spark.answers.selection import Order, Selection
from patent_spark.explorer import downloads, replies
from patent_spark.explorer.fields import MAX_TEXT, Class, Fields, Text, Year
from patent_spark.explorer.parts import licensing
from patent_spark.explorer.rendering import NOT_CACHED, Reply, link
from patent_spark.explorer.routing import router, site_of, view
from patent_spark.explorer.site import Site
from patent_spark.explorer.uploads import Upload

PAGE_ROWS, MAX_PAGE = 25, 400
OTHER_ROWS, SUGGESTIONS = 100, 6


class Filters(Fields):
    owner: Text | None = Field(None, description="Today's owner, in any spelling")
    cpc: Class | None = Field(None, description="Of the first CPC code")
    upload: Text | None = Field(None, description="What an upload was answered with")
    words: Text | None = Field(None, description="All must be in the title")
    granted_from: Year | None = None
    granted_until: Year | None = None
    min_percentile: float | None = Field(None, ge=0, le=100)
    sort: Order = "p_3y"
    order: Literal["descending", "ascending"] = "descending"
    page: int = Field(1, ge=1, le=MAX_PAGE, description=f"Of {PAGE_ROWS} patents")

    def first(self, answers: PatentAnswers, selection: Selection, count: int) -> np.ndarray:
        return answers.first(selection, count, self.sort, self.order == "descending")


@view("/shortlist", "shortlist.html", replies.Shortlist)
async def shortlist(request: Request, filters: Annotated[Filters, Query()]) -> Reply:
    """One page of the patents that pass the filters. Those with no score come last."""
    site = site_of(request)
    answers, upload, selection = await _choose(site, filters)
    return await asyncio.to_thread(_page, answers, selection, filters) | {
        "upload": upload and _upload_summary(upload),
        "limits": site.settings.serve.model_dump(include={"max_rows", "max_upload_mb"}),
    }


def _page(answers: PatentAnswers, selection: Selection, filters: Filters) -> Reply:
    skipped = (filters.page - 1) * PAGE_ROWS
    patents = filters.first(answers, selection, skipped + PAGE_ROWS)
    count = answers.count(selection) if len(patents) == skipped + PAGE_ROWS else len(patents)
    return licensing(answers) | {
        "filters": filters.model_dump(),
        "count": count,
        "pages": min(-(-count // PAGE_ROWS), MAX_PAGE),
        "skipped": skipped,
        "patents": answers.listed(patents[skipped:]),
        "similar_owners": [] if count else answers.similar_owners(filters.owner, SUGGESTIONS),
    }


def _uploaded(reply: Reply) -> str:
    return link("/shortlist", upload=reply["filters"]["upload"])


@view("/shortlist", "shortlist.html", replies.Shortlist, "POST", _uploaded)
async def upload_portfolio(request: Request, file: UploadFile) -> Reply:
    """Rank a list of numbers, an export or a sheet of inventions, as CSV, text or Excel."""
    site = site_of(request)
    site.loaded.require_patents()
    key = await site.uploads.add((file.filename or "The file")[:MAX_TEXT], await file.read())
    return await shortlist(request, Filters.model_validate({"upload": key}))


@router.get("/shortlist.{kind}", include_in_schema=False)
@router.get("/api/shortlist.{kind}", response_class=Response)
async def download_shortlist(
    request: Request, kind: downloads.Format, filters: Annotated[Filters, Query()]
) -> Response:
    """All pages up to `serve.max_rows`, with reasons, comparables and candidates."""
    site = site_of(request)
    answers, upload, selection = await _choose(site, filters)
    patents = await asyncio.to_thread(
        filters.first, answers, selection, site.settings.serve.max_rows
    )
    if upload:
        rows = downloads.upload_rows(upload, patents)
        content = await site.worker.run(downloads.table_file, rows, kind)
    else:
        content = await site.worker.run(downloads.patents_file, patents, kind)
    name = f"shortlist-{'simulated-' * answers.about['simulated']}{answers.about['as_of']}.{kind}"
    headers = NOT_CACHED | {"content-disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type=downloads.MEDIA_TYPES[kind])


async def _choose(site: Site, filters: Filters) -> tuple[PatentAnswers, Upload | None, Selection]:
    answers = site.loaded.require_patents()
    upload = await site.uploads.get(filters.upload, answers) if filters.upload else None
    among = None if upload is None else upload.patents[upload.patents >= 0]
    chosen_by = filters.model_dump(exclude={"upload", "sort", "order", "page"})
    return answers, upload, Selection(**chosen_by, among=among)


def _upload_summary(upload: Upload) -> Reply:
    """With the rows that name no patent of the workspace, those that could be scored first."""
    others = np.flatnonzero(upload.patents < 0)
    scores = upload.table["p_3y"].take(others).to_numpy()
    shown = others[np.argsort(-scores, kind="stable")[:OTHER_ROWS]]
    columns = ["p_1y", "p_3y", "p_5y", "percentile", "note"]
    rows = upload.table.select(columns).take(shown).to_pylist()
    return {
        "name": upload.name,
        "rows": len(upload.patents),
        "other_count": len(others),
        "others": [
            {"row": place + 1, "label": upload.labels[place], **row}
            for place, row in zip(shown.tolist(), rows, strict=True)
        ],
    }
