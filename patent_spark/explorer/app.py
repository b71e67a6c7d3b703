"""Puts the explorer together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from patent_spark.errors import UserError
from patent_spark.explorer import views  # noqa: F401  (each view adds its routes)
from patent_spark.explorer.guard import Guard
from patent_spark.explorer.problems import Problem, invalid
from patent_spark.explorer.rendering import problem_response
from patent_spark.explorer.routing import router
from patent_spark.explorer.site import Site
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings

DESCRIPTION = (
    "Every page of the explorer as JSON. `p_1y`, `p_3y` and `p_5y` are probabilities of a "
    "*recorded* event. A reply whose `simulated` is true comes from simulated data."
)


def create_app(
    workspace: Workspace, settings: Settings, token: str = "", event: str | None = None
) -> FastAPI:
    site = Site(workspace, settings, event)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        site.worker.stop()

    async def explain(request: Request, error: Exception) -> Response:
        return problem_response(request, _as_problem(error), site.loaded.simulated)

    app = FastAPI(
        title="patent-spark",
        version=version("patent-spark"),
        description=DESCRIPTION,
        openapi_url="/api/openapi.json",
        docs_url=None,  # both stock pages load scripts from other hosts
        redoc_url=None,
        # It could export requests, drafts among them.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        lifespan=lifespan,
        exception_handlers=dict.fromkeys(
            (UserError, RequestValidationError, HTTPException), explain
        ),
    )
    app.state.site = site
    app.include_router(router)
    app.mount("/static", StaticFiles(packages=[(__package__, "static")]))
    app.add_middleware(Guard, site=site, token=token)
    return app


def _as_problem(error: Exception) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, RequestValidationError):
        return invalid(error.errors())
    if not isinstance(error, HTTPException):
        return Problem(422, "That cannot be used", str(error))
    if error.status_code == 404:
        return Problem(404, "There is no such page", "Check the address, or search for it.")
    detail = f"{error.detail.rstrip('.')}. `/api/openapi.json` says what each address takes."
    return Problem(error.status_code, "That request cannot be answered", detail)
