"""One function gives a view both its page and its JSON twin."""

from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel
from starlette.responses import RedirectResponse, Response

from patent_spark.explorer import replies
from patent_spark.explorer.rendering import Reply, respond, wants_json
from patent_spark.explorer.site import Site

View = Callable[..., Awaitable[Reply]]
PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": replies.Problem, "description": "The cause and the remedy"}
}
router = APIRouter(responses=PROBLEMS)


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def view(
    path: str,
    template: str,
    shape: type[BaseModel],
    method: str = "GET",
    onward: Callable[[Reply], str | None] | None = None,
) -> Callable[[View], View]:
    """Serve a function at `path` and under `/api`. A browser is sent on to what `onward` names."""

    def register(function: View) -> View:
        @wraps(function)
        async def endpoint(request: Request, **arguments: Any) -> Response:
            reply = await function(request, **arguments)
            if onward and not wants_json(request) and (target := onward(reply)):
                return RedirectResponse(target, 303)
            return respond(request, template, reply)

        twin = f"/api{path}".rstrip("/")
        router.add_api_route(twin, endpoint, methods=[method], response_model=shape)
        router.add_api_route(
            path, endpoint, methods=[method], response_model=None, include_in_schema=False
        )
        return function

    return register
