"""Writing many rows in short transactions, between which other writers get their turn."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet

from judging.db.locks import writing
from judging.db.statistics import renew_statistics

_T = TypeVar("_T")

#: About this many rows are written in one transaction, which then takes about a tenth of a second.
#: Other work is measured in the same unit, as a *cost*.
ROWS = 400
#: Writing this many characters costs as much as writing a row.
_CHARACTERS_PER_ROW = 4000
_LONGEST_PAUSE_SECONDS = 0.5


def one(row: object) -> int:
    """Return the cost of an ordinary row."""
    return 1


def cost_of_text(*texts: str) -> int:
    """Return the cost of a row that has these texts."""
    return 1 + sum(map(len, texts)) // _CHARACTERS_PER_ROW


def in_portions(rows: Iterable[_T], cost: Callable[[_T], int] = one) -> Iterator[list[_T]]:
    """Yield the rows in lists that each cost at most `ROWS`, or have a single row."""
    portion: list[_T] = []
    total = 0
    for row in rows:
        total += (own := cost(row))
        if portion and total > ROWS:
            yield portion
            portion, total = [], own
        portion.append(row)
    if portion:
        yield portion


@contextmanager
def giving_way() -> Iterator[None]:
    """Pause after the block, one of a series of transactions, for half as long as it took.

    Neither database promises its lock to the writer who has waited longest. Even one that did would
    let only one assessor in between two transactions, while more of them are queuing.
    """
    renew_statistics()
    began = time.monotonic()
    yield
    if not connection.in_atomic_block:
        time.sleep(min((time.monotonic() - began) / 2, _LONGEST_PAUSE_SECONDS))


@contextmanager
def one_turn() -> Iterator[None]:
    """Begin one of a series of transactions that write."""
    with giving_way(), writing():
        yield


def insert(rows: Iterable[Model], cost: Callable[[Any], int] = one) -> None:
    """Save new rows of one table, which nothing must be able to see until all are there."""
    for portion in in_portions(rows, cost):
        with one_turn():
            type(portion[0])._base_manager.bulk_create(portion)


def update(rows: Sequence[Model], fields: Sequence[str]) -> None:
    """Save these fields of existing rows of one table, in the present transaction.

    This upsert is many times faster than `bulk_update`. No field of the rows may be deferred.
    """
    if rows:
        type(rows[0])._base_manager.bulk_create(
            rows, update_conflicts=True, update_fields=fields, unique_fields=["pk"]
        )


def delete(rows: QuerySet[Any], cost: int = 1) -> None:
    """Delete rows that nothing can see, of which each has this cost."""
    for ids in in_portions(list(rows.order_by().values_list("pk", flat=True)), lambda pk: cost):
        with one_turn():
            rows.model._base_manager.filter(pk__in=ids).delete()
