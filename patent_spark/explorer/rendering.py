"""A reply as a page or as JSON, by the address that asked for it."""

import math
import re
from functools import cache
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response

from patent_spark.answers import sentences
from patent_spark.answers.sentences import UNVERIFIED
from patent_spark.explorer import axes, phrases
from patent_spark.explorer.problems import Problem
from patent_spark.licensing import findings
from patent_spark.licensing.labels.definitions import EVENT_WORDS
from patent_spark.patentability import names
from patent_spark.records.applications import OUTCOMES

Reply = dict[str, Any]
NOT_CACHED = {"cache-control": "no-store"}
ASKS_FOR_TOKEN = {"www-authenticate": 'Basic realm="patent-spark", charset="UTF-8"'}


class Templates(Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """Replies are dicts, on which Jinja's own lookup raises an exception for every value."""
        if type(obj) is dict and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


def wants_json(request: Request) -> bool:
    return f"{request.scope['path']}/".startswith("/api/")


def respond(
    request: Request, template: str, reply: Reply, status: int = 200, **for_page: Any
) -> Response:
    headers = NOT_CACHED | ASKS_FOR_TOKEN if status == 401 else NOT_CACHED
    if wants_json(request):
        return Response(to_json(reply, inf_nan_mode="null"), status, headers, "application/json")
    scope = request.scope
    twin = None
    if scope["method"] == "GET" and status == 200:
        query = scope["query_string"].decode("latin-1")
        twin = f"/api{quote(scope['path']).rstrip('/')}{'?' * bool(query)}{query}"
    page = _templates().get_template(template).render(reply, twin=twin, **for_page)
    return Response(page.encode(errors="replace"), status, headers, "text/html")


def problem_response(request: Request, problem: Problem, simulated: bool) -> Response:
    reply = {"error": problem.heading, "detail": problem.message, "simulated": simulated}
    return respond(request, "problem.html", reply, problem.status)


def link(path: str, query: dict[str, Any] | None = None, **changes: Any) -> str:
    """An address with the parameters that are set."""
    given = {name: value for name, value in ((query or {}) | changes).items() if value}
    return f"{path}?{urlencode(given)}" if given else path


def with_code(text: str) -> Markup:
    """Messages put commands between backticks."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


@cache
def _templates() -> Environment:
    templates = Templates(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        extensions=["jinja2.ext.do"],
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {
        "link": link,
        "axes": axes,
        "patentability_names": names,
        "EVENT_WORDS": EVENT_WORDS,
        "UNVERIFIED": UNVERIFIED,
        "OUTCOMES": OUTCOMES,
    }
    templates.filters |= phrases.FILTERS | {
        "with_code": with_code,
        "model_name": findings.title,
        "odds": math.exp,
        "effect": sentences.effect_words,
        "record": sentences.record_words,
        "acts": sentences.acts_words,
    }
    return templates
