"""Law firms and examiners: what was granted, beside what the scores predicted."""

import asyncio
import unicodedata
from typing import Annotated, Literal

import numpy as np
import pyarrow as pa
from fastapi import Query, Request
from pydantic import Field

from patent_spark.answers.applications import ApplicationAnswers
from patent_spark.explorer import replies
from patent_spark.explorer.fields import Fields, Model, Text
from patent_spark.explorer.rendering import Reply
from patent_spark.explorer.routing import site_of, view
from patent_spark.patentability.names import GROUP_MODELS

PAGE_ROWS = 25


class Filters(Fields):
    name: Text | None = Field(None, description="A part of the name")
    min_count: int = Field(1, ge=1, le=10**9, description="The fewest decided applications")
    model: Model | None = Field(None, description=f"By default {GROUP_MODELS}")
    sort: Literal["count", "above", "below"] = Field(
        "count", description="The most applications; or the most surely above or below prediction"
    )
    page: int = Field(1, ge=1, le=10**6, description=f"Of {PAGE_ROWS} names")


@view("/firms", "parties.html", replies.Parties)
async def firms(request: Request, filters: Annotated[Filters, Query()]) -> Reply:
    """Each law firm's grant ratio against the ratio that its applications' scores predict."""
    applications = site_of(request).loaded.require_applications()
    return await asyncio.to_thread(_parties, applications, "firm", filters)


@view("/examiners", "parties.html", replies.Parties)
async def examiners(request: Request, filters: Annotated[Filters, Query()]) -> Reply:
    """Each examiner's grant ratio against the ratio that their applications' scores predict."""
    applications = site_of(request).loaded.require_applications()
    return await asyncio.to_thread(_parties, applications, "examiner", filters)


def _parties(applications: ApplicationAnswers, role: str, filters: Filters) -> Reply:
    model = filters.model or GROUP_MODELS[role]
    table = applications.group_table(role, model)
    table = table[table["count"] >= filters.min_count]
    if filters.name and len(table):
        part = unicodedata.normalize("NFKC", filters.name)
        table = table[table["name"].str.contains(part, case=False, regex=False)]
    # By the interval's near end, so that three grants out of three do not lead the list.
    table = table.assign(
        above=table.grant_ratio_low - table.predicted_ratio,
        below=table.predicted_ratio - table.grant_ratio_high,
    ).sort_values(filters.sort, ascending=False, kind="stable")
    skipped = (filters.page - 1) * PAGE_ROWS
    page = table.iloc[skipped : skipped + PAGE_ROWS]
    verdict = np.select([page.above > 0, page.below > 0], ["above", "below"], "in_line")
    page = page.drop(columns=["above", "below"]).assign(verdict=verdict)
    return {
        "simulated": applications.about["simulated"],
        "role": role,
        "model": model,
        "filters": filters.model_dump(),
        "count": len(table),
        "pages": -(-len(table) // PAGE_ROWS),
        "rows": pa.Table.from_pandas(page, preserve_index=False).to_pylist(),
    }
