"""The REST API, which gives programs the services that the pages and commands use.

A request passes `gate`, which finds its token, and then `writes`, which keeps a repeated write from
counting twice and a long one from holding up its reply. The functions in `routes/` read the input,
call a service and describe the result. `urls` puts them together, and is imported only when the
first such request arrives.
"""

PREFIX = "/api/v1/"


def is_for_api(path: str) -> bool:
    """Return whether a request for this path is answered by the API, in any version."""
    return path.startswith("/api/")
