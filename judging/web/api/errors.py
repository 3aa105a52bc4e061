"""The API's errors. Each has a status, a `code` for programs and a `message` for people."""

import re
import sys
from typing import Any

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, JsonResponse

from evaluation import InputError
from judging.campaigns.settings import OPTIONAL_SETTINGS
from judging.db.disk import is_disk_error
from judging.text.wording import setting
from judging.web.api import PREFIX

#: The status of each code. The codes of refusals come from `judging.refusals`.
STATUSES = {
    "malformed": 400,
    "unauthenticated": 401,
    "forbidden": 403,
    "read_only": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "timeout": 408,
    "name_taken": 409,
    "wrong_state": 409,
    "already_added": 409,
    "already_done": 409,
    "interrupted": 409,
    "too_large": 413,
    "bad_value": 422,
    "bad_file": 422,
    "invalid_input": 422,
    "key_reused": 422,
    "passages_needed": 422,
    "rate_limited": 429,
    "server_error": 500,
    "unavailable": 503,
}
_NAMED_IN_MESSAGES = (
    *OPTIONAL_SETTINGS,
    *("topics", "pool", "qrels", "runs", "pools_from", "skip_missing", "graded"),
    *("opponents", "max_calls", "max_spend"),
)
#: A backtick after an option ends a whole command, which has to stay as it is.
_OPTION_OF_ADD = re.compile(r"-{2}(again|assessor|winner-first)\b(?!`)")


class ApiError(Exception):
    """An error that only the API has. It is no `InputError`, so that no service catches it."""

    def __init__(self, code: str, message: str, *, retry_after: int = 0, **more: Any) -> None:
        """`retry_after` is in seconds. `more` gives further keys of the reply."""
        super().__init__(message)
        self.code, self.retry_after = code, retry_after
        self.content = {"code": code, "message": message, **more}

    def response(self) -> JsonResponse:
        """Return the reply that reports this error."""
        response = JsonResponse(self.content, status=STATUSES[self.code])
        if self.retry_after:
            response["Retry-After"] = str(self.retry_after)
        if self.code == "unauthenticated":
            response["WWW-Authenticate"] = "Bearer"
        return response


def refused(error: InputError) -> ApiError:
    """Return a service's refusal as an error of the API."""
    code = error.code if error.code in STATUSES else InputError.code
    return ApiError(code, with_field_names(str(error)))


def with_field_names(message: str) -> str:
    """Return the message with the API's name in place of each page's label or command's option."""
    for name in _NAMED_IN_MESSAGES:
        message = message.replace(setting(name), f"“{name}”")
    return _OPTION_OF_ADD.sub(lambda found: f"“{found[1].replace('-', '_')}”", message)


def unavailable() -> ApiError:
    """Return the error for a database that cannot be reached, or a disk that is full."""
    text = "The server cannot use its database or its disk just now. Send the request again."
    return ApiError("unavailable", text, retry_after=5)


def bad_request(request: HttpRequest, exception: Exception) -> JsonResponse:
    """Answer a request that Django cannot parse."""
    text = "The request could not be read. Check its Content-Type and its parts."
    return ApiError("malformed", text).response()


def no_such_route(request: HttpRequest, exception: Exception) -> JsonResponse:
    """Answer a request for an address that the API does not have."""
    text = f"The API has no such address. Ids are numbers, and {PREFIX}docs lists the routes."
    return ApiError("not_found", text).response()


def server_error(request: HttpRequest) -> JsonResponse:
    """Answer a request that raised an unexpected error, which Django logs."""
    error = sys.exception()
    if isinstance(error, OperationalError | InterfaceError) or (error and is_disk_error(error)):
        return unavailable().response()
    return ApiError("server_error", "The server has failed. Its log says why.").response()
