"""The client's one kind of error, and its warnings."""

import inspect
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from evaluation import InputError


class Error(Exception):
    """A request was refused, or could not be completed.

    Attributes:
        code: A name for the kind of error, such as `not_found`. It is the API's code, or one of the
            client's own: `unreachable`, `timeout`, `unexpected_reply` or `missing_library`.
        message: What is wrong, in words that can be shown to a user.
        status: The HTTP status, or None if the error is the client's own.
        details: The other keys of the API's reply. If `Campaign.judge` may have failed to store
            some answers, they are under the key `unsaved`. Give that list to `Campaign.add`.
    """

    __module__ = "prefbest"

    def __init__(
        self,
        code: str,
        message: str,
        status: int | None = None,
        details: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(code, message)  # unpickling calls the class with these
        self.code, self.message, self.status = code, message, status
        self.details = dict(details or {})

    def __str__(self) -> str:
        return self.message


@contextmanager
def reading_input() -> Iterator[None]:
    """Raise a reader's refusal as an `Error`, with the code that the API would have given it."""
    try:
        yield
    except InputError as error:
        raise Error(error.code, str(error)) from None


def warn(messages: Iterable[str]) -> None:
    """Issue each message as a `UserWarning` that points at the line of the user's program."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    for message in messages:
        warnings.warn(message, stacklevel=level)
