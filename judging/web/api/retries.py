"""Idempotency keys, by which the server knows a write that is sent again."""

import re
from hashlib import sha256

from django.http import HttpRequest

from judging.web.api.errors import ApiError
from judging.web.api.parsing import body_of, is_multipart

KEY_HEADER = "Idempotency-Key"
KEY_PATTERN = "^[!-~]{1,200}$"  # ! to ~ is all of visible ASCII


def key_of(request: HttpRequest) -> str | None:
    """Return the request's idempotency key, if it has one."""
    key = request.headers.get(KEY_HEADER)
    if key is not None and not re.fullmatch(KEY_PATTERN, key):
        text = f"An {KEY_HEADER} must be 1 to 200 visible ASCII characters, such as a UUID."
        raise ApiError("bad_value", text)
    return key


def fingerprint_of(request: HttpRequest) -> str:
    """Return a hash of the request. It leaves out a multipart boundary, which a retry changes."""
    digest = sha256(repr((request.method, request.get_full_path())).encode())
    if not is_multipart(request):
        digest.update(body_of(request))
        return digest.hexdigest()
    digest.update(repr(sorted(request.POST.lists())).encode())
    for field in sorted(request.FILES):
        for upload in request.FILES.getlist(field):
            digest.update(repr((field, upload.name, upload.size)).encode())
            for chunk in upload.chunks():
                digest.update(chunk)
    return digest.hexdigest()


def key_reused() -> ApiError:
    """Return the error for a key that an earlier, different request has."""
    text = f"This {KEY_HEADER} was used for another request. Give each request a new one."
    return ApiError("key_reused", text)
