"""The API's OpenAPI description, and the page that shows it."""

from collections import defaultdict
from functools import cache

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from ninja import NinjaAPI

from judging.web.api import PREFIX
from judging.web.api.errors import STATUSES
from judging.web.api.retries import KEY_HEADER, KEY_PATTERN
from judging.web.api.schemas import Error, Json
from judging.web.api.uploads import COMPONENTS

INTRODUCTION = """\
prefbest finds the best passages or systems for a set of questions (topics), by asking which of two
is better. Each answer is a judgment, and one such study is a campaign.

Make a token on the page [API tokens](/tokens/), and give it under **Authorize** to try the routes.
A usual program creates a campaign, and then gets its requests and adds judgments until its status
says that it is done. A route that takes tables accepts either JSON records or uploaded files.

Work that takes more than a few seconds is answered with the status 202 and an address in “poll”.
Get that address until the reply has no “poll”. It is then the reply to your request.
"""
_KEY = {
    "in": "header",
    "name": KEY_HEADER,
    "required": False,
    "schema": {"type": "string", "pattern": KEY_PATTERN},
    "description": "A new random text, such as a UUID. If you send the request again with the same "
    "key, you get the first reply and nothing is done twice.",
}
_PENDING = {"$ref": "#/components/schemas/Pending"}


@require_safe
def openapi_json(request: HttpRequest, api: NinjaAPI) -> HttpResponse:
    """Serve the description."""
    return JsonResponse(description_of(api))


@require_safe
def docs_page(request: HttpRequest) -> HttpResponse:
    """Show the description, with the site's own copy of Swagger UI."""
    return render(request, "api/docs.html", {"description": f"{PREFIX}openapi.json"})


@cache
def description_of(api: NinjaAPI) -> Json:
    """Return django-ninja's description, with the replies and the header that routes share."""
    whole = dict(api.get_openapi_schema(path_prefix=PREFIX))
    whole["components"]["schemas"] |= COMPONENTS | {"Error": Error.model_json_schema()}
    codes = defaultdict(list)
    for code, status in STATUSES.items():
        codes[status].append(code)
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    errors = {
        status: {"description": f"An error with the code {' or '.join(own)}.", "content": content}
        for status, own in codes.items()
    }
    for path, methods in whole["paths"].items():
        for method, route in methods.items():
            if method != "get" or "{campaign_id}" in path:
                route["responses"][202] = _or_pending(route["responses"].get(202))
            route["responses"] |= errors
            if method != "get":
                route["parameters"].append(_KEY)
    return whole


def _or_pending(own: Json | None) -> Json:
    """Return the description of the status 202, given a route's own description of it."""
    schema = own["content"]["application/json"]["schema"] if own else _PENDING
    if schema != _PENDING:
        schema = {"anyOf": [schema, _PENDING]}
    text = "Long work has begun. If the reply has “poll”, get that address until it has none."
    return {"description": text, "content": {"application/json": {"schema": schema}}}
