"""The tokens by which pages name slots.

A token stands for the texts that its slot showed. When one of those texts changes, the slot gets a
new token, so pages load the new text. The new token starts like the old one, so an answer that was
on its way still finds its slot. If a correction discards the earlier answers, the slot is replaced.
"""

import secrets

from django.db.models import Q, QuerySet, Value
from django.db.models.functions import MD5, Concat, Left

from judging.models import Assessor, Slot, Task

#: This many characters at the start of a token never change.
_LASTING = 24


def new_token() -> str:
    return secrets.token_hex(_LASTING // 2)


def present_token(assessor: Assessor, earlier: str) -> str:
    """Return the token of the slot that once had this one, or raise `Slot.DoesNotExist`."""
    if len(earlier) < _LASTING:
        raise Slot.DoesNotExist
    slots = Slot.objects.filter(task__assessor=assessor, token__startswith=earlier[:_LASTING])
    return slots.get().token


def renew_tokens(slots: QuerySet[Slot]) -> None:
    """Give a new token to each of these slots that can still take an answer.

    Call this in the transaction that changes the slots' texts, with their campaign locked.
    """
    answerable = slots.filter(Q(task__ended_at=None) | Q(outcome=None))
    # Tasks are locked before their slots, as everywhere.
    tasks = Task.objects.filter(pk__in=answerable.values("task")).order_by("pk")
    list(tasks.select_for_update(no_key=True).values_list("pk"))
    # One statement serves any number of slots, and the digest gives each an end of its own.
    end = Left(MD5(Concat("token", Value(secrets.token_hex(8)))), 8)
    answerable.update(token=Concat(Left("token", _LASTING), end))
