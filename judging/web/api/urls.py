"""The addresses of the API, and how its errors become replies.

`gate` selects this module for the API's requests. The site's own list of addresses leaves it out,
so commands and background workers never spend time on loading it.
"""

from typing import Any, cast

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, RawPostDataException
from django.urls import URLPattern, include, path
from django.views.generic import RedirectView
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError
from ninja.operation import Operation
from ninja.parser import Parser
from ninja.security import HttpBearer

from evaluation import InputError
from judging.web.api import PREFIX, description, errors
from judging.web.api.errors import ApiError
from judging.web.api.gate import ApiRequest, Caller
from judging.web.api.parsing import does_not_fit, parsed_json, too_much_json
from judging.web.api.routes import ROUTERS
from judging.web.api.waiting import reads_after_backlog
from judging.web.api.writes import carries_out_writes


class Token(HttpBearer):
    """Describes the token that every route needs. `gate` has already checked it."""

    def __call__(self, request: HttpRequest) -> Caller:
        return self.authenticate(request, "")

    def authenticate(self, request: HttpRequest, token: str) -> Caller:
        """Return whoever `gate` has admitted."""
        return cast(ApiRequest, request).caller


class _JsonParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return parsed_json(request.body)


class _Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__


api = _Api(
    title="prefbest",
    version="1",
    description=description.INTRODUCTION,
    openapi_url=None,
    auth=Token(),
    parser=_JsonParser(),
)
api.add_decorator(carries_out_writes, mode="view")
api.add_decorator(reads_after_backlog, mode="view")
for _router in ROUTERS:
    api.add_router("", _router)


def _reply_to(request: HttpRequest, error: Any) -> HttpResponse:
    """Return the reply to an error that a request has caused."""
    match error:
        case InputError():
            return errors.refused(error).response()
        case ValidationError(errors=problems):
            # A path starts with the part of the request, and then the name of the route's argument.
            skipped = {"body": 2}
            paths = [each["loc"][skipped.get(each["loc"][0], -1) :] for each in problems]
            return does_not_fit(list(zip(paths, problems, strict=True))).response()
        case HttpError():  # django-ninja wraps the parser's error in this
            return _reply_to(request, error.__cause__)
        case RequestDataTooBig():
            return too_much_json().response()
        case RawPostDataException():
            return ApiError("malformed", "This route takes JSON, and no files.").response()
    return cast(ApiError, error).response()


for _kind in (
    *(ApiError, InputError, ValidationError, HttpError),
    *(RequestDataTooBig, RawPostDataException),
):
    api.add_exception_handler(_kind, _reply_to)

_routes, _app, _namespace = api.urls
_patterns = [
    path("", RedirectView.as_view(url=f"{PREFIX}docs")),
    path("docs", description.docs_page),
    path("openapi.json", description.openapi_json, {"api": api}),
    *cast(list[URLPattern], _routes),
]
for _pattern in _patterns:
    login_not_required(_pattern.callback)
    _pattern.callback.csrf_exempt = True  # type: ignore[attr-defined]

urlpatterns = [
    path(PREFIX.removeprefix("/"), include((_patterns, _app), _namespace)),
    # No request gets this far, but the routes need the pages' addresses to make links.
    path("", include(settings.ROOT_URLCONF)),
]
handler400, handler404, handler500 = errors.bad_request, errors.no_such_route, errors.server_error
