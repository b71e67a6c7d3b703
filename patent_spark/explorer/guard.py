"""What every request passes before a view sees it, and what every response is sent with."""

import traceback

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from patent_spark.explorer.access import TOKEN_VARIABLE, has_token, is_local_name
from patent_spark.explorer.fields import MAX_DRAFT_MB
from patent_spark.explorer.problems import Problem
from patent_spark.explorer.rendering import problem_response
from patent_spark.explorer.site import Site
from patent_spark.platform.console import progress

MB = 1_000_000
FORM_BYTES = 2_000  # what a browser wraps round a file
HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
        b"base-uri 'none'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]


class Guard:
    """Plain ASGI, since it is on the path of every request."""

    def __init__(self, app: ASGIApp, site: Site, token: str) -> None:
        self._app, self._site, self._token = app, site, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *HEADERS]
            await send(message)

        headers = Headers(scope=scope)
        problem = self._stranger(headers)
        simulated = problem is None and self._site.loaded.simulated
        if problem is None and scope["method"] == "POST":
            problem = self._bad_post(scope["path"], headers)
        if problem is None:
            try:
                await self._site.keep_fresh()
                return await self._app(scope, receive, send_with_headers)
            except Exception as error:
                problem = _failure(error)
        await problem_response(Request(scope), problem, simulated)(
            scope, receive, send_with_headers
        )

    def _stranger(self, headers: Headers) -> Problem | None:
        if self._token and not has_token(headers.get("authorization", ""), self._token):
            return Problem(
                401,
                "This explorer needs its token",
                "In a browser, give the token as the password, with any user name. From a "
                "program, send the header `Authorization: Bearer TOKEN`.",
            )
        if not (self._token or is_local_name(headers.get("host", ""))):
            return Problem(
                400,
                "Not served under this name",
                "Open the explorer at `localhost` or `127.0.0.1`. To serve it under another name, "
                f"start it with a token in `{TOKEN_VARIABLE}`.",
            )
        return None

    def _bad_post(self, path: str, headers: Headers) -> Problem | None:
        """Decided from the headers alone, so nothing that is too large is ever read."""
        origin, length = headers.get("origin"), headers.get("content-length", "")
        if origin and origin.partition("://")[2] != headers.get("host"):
            return Problem(403, "Sent from another site", "Use the explorer's own form.")
        if not length.isdigit():
            return Problem(411, "The size is not stated", "Send a `Content-Length` header.")
        what, limit = "A draft", MAX_DRAFT_MB
        if path.endswith("/shortlist"):
            what, limit = "An upload", self._site.settings.serve.max_upload_mb
        if int(length) > limit * MB + FORM_BYTES:
            return Problem(
                413,
                "That is too large",
                f"{what} can be at most {limit} MB, and this is {int(length) / MB:,.1f} MB. "
                "Shorten or split it.",
            )
        return None


def _failure(error: Exception) -> Problem:
    """Logs where it happened. The error's own text may quote a draft, and is left out."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    progress(f"A request failed with {type(error).__name__} at:\n{frames}")
    return Problem(
        500,
        "The explorer could not answer",
        "If a job is rewriting the workspace, try again in a moment. The terminal in which "
        "`patent-spark serve` runs says where it failed.",
    )
