from django.conf import settings
from django.http import HttpRequest


def public_url(path: str, request: HttpRequest | None = None) -> str:
    """A link to hand out. Without PREFBEST_URL, the address that the operator uses is best."""
    if request is not None and not settings.PREFBEST_URL_IS_SET:
        return request.build_absolute_uri(path)
    return f"{settings.PREFBEST_URL}{path}"
