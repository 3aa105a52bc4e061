"""A change to a campaign, and what follows from it.

Every function that changes a campaign's settings or results does so inside `changing`. That takes
the lock and raises the campaign's revision, by which a stored report knows that it is out of date.
A page, command or background job wraps its work in `after_changes` once, so no caller has to
remember that a changed campaign may need advancing.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db.models import F

from judging.db.locks import locked, locked_assessor, require_lock
from judging.models import Assessor, Campaign, Task

_Action = Callable[[Campaign], None]

_changed: ContextVar[dict[int, Campaign] | None] = ContextVar("changed", default=None)
_action: ContextVar[_Action | None] = ContextVar("on_each_change", default=None)


@contextmanager
def changing(campaign: Campaign) -> Iterator[None]:
    """Lock the campaign for one transaction, and record that the transaction has changed it."""
    with locked(campaign):
        yield
        record_change(campaign)


@contextmanager
def changing_assessor(assessor: Assessor) -> Iterator[Task | None]:
    """Change the assessor's campaign, and give the assessor's open task, which is locked too."""
    with locked_assessor(assessor) as task:
        yield task
        record_change(assessor.campaign)


def record_change(campaign: Campaign) -> None:
    """Raise the campaign's revision. This is for code that locks first and may change nothing."""
    require_lock(campaign)
    Campaign.objects.filter(pk=campaign.pk).update(revision=F("revision") + 1)
    if (changed := _changed.get()) is not None:
        changed[campaign.pk] = campaign
    _take_action(campaign)


@contextmanager
def on_each_change(action: _Action | None) -> Iterator[None]:
    """Call `action` with the campaign, inside the transaction of each change in the block.

    What it stores is committed if and only if the change is, and by raising an error it undoes the
    change. The API uses this to record that a write has been made. So a function that needs several
    transactions must finish its work once the first of its changes has been committed.
    """
    token = _action.set(action)
    try:
        yield
    finally:
        _action.reset(token)


@contextmanager
def changing_without_revision(campaign: Campaign) -> Iterator[None]:
    """Do as `changing` does, for a change that affects neither judging nor the report."""
    with locked(campaign):
        yield
        _take_action(campaign)


def _take_action(campaign: Campaign) -> None:
    if action := _action.get():
        action(campaign)


@contextmanager
def after_changes(follow_up: Callable[[Campaign], object]) -> Iterator[None]:
    """Call `follow_up` once for each campaign that the block has changed, when the block ends.

    If the block fails or the process is killed, the periodic check does the same a little later.
    """
    changed: dict[int, Campaign] = {}
    token = _changed.set(changed)
    try:
        yield
    finally:
        _changed.reset(token)
    for campaign in changed.values():
        follow_up(campaign)
