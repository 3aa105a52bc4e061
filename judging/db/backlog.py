"""A campaign's backlog: the rest of a change that is too large for one short transaction.

Assessors wait for whoever holds the lock, so a large change is worked out without it, and cut into
*pieces*. Each piece is a few calls of functions that are marked `@deferrable`. The pieces are first
stored where nothing reads them. One short transaction then *decides* the change, by making them the
campaign's backlog, and they are carried out in order, each in a transaction of its own.

A process that is killed before the decision has changed nothing. After it, the periodic check or
the campaign's next command, page or API call finishes the backlog. Selectors and operators wait for
that, so they see all of a change or none of it. Assessors go on judging between the pieces.

A change that fits one piece is simply made in the deciding transaction.
"""

import json
import logging
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import wraps
from importlib import import_module
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from django.db import DatabaseError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from evaluation import InputError
from judging.db import turns
from judging.db.changes import changing, on_each_change, record_change
from judging.db.locks import is_locked, locked, reload, require_lock
from judging.db.snapshots import snapshot
from judging.models import BacklogPiece, Campaign
from judging.refusals import NotFoundError

_P = ParamSpec("_P")
_T = TypeVar("_T")
_Action = Callable[..., None]
#: What has been prepared, by the piece's id, the material revision then, and the call's place.
_Ahead = dict[tuple[int, int, int], object]

#: Pieces that have not been decided by this time were left by a process that was killed.
_ABANDONED_AFTER = timedelta(hours=6)
#: How long a process leaves a backlog to another process that it has found at work on it.
_STAND_BY_SECONDS = 0.25
_actions: dict[str, _Action] = {}
_preparers: dict[str, Callable[..., object]] = {}

logger = logging.getLogger(__name__)


def deferrable(function: Callable[_P, None]) -> Callable[_P, None]:
    """Allow a backlog to call the function, with the locked campaign and arguments made of JSON.

    It must not refuse, because its change has been decided, and it must allow for what assessors
    have done since. Stored pieces name it, so keep its name and module from release to release.
    """
    _actions[_name_of(function)] = function
    return function


def prepared_by(prepare: Callable[..., object]) -> Callable[[_Action], _Action]:
    """Give a deferrable function a slow part that only reads, and that can do without the lock.

    `prepare` takes the stored arguments. The function takes its result too, as `prepared`.
    """

    def register(function: _Action) -> _Action:
        _preparers[_name_of(function)] = prepare
        return function

    return register


class _OvertakenError(Exception):
    """While this change was worked out, its campaign was changed or its pieces were discarded."""


def large_change(service: Callable[_P, _T]) -> Callable[_P, _T]:
    """Decorate a function that takes `campaign=`, and changes it by `Backlog.deciding`.

    The function is called with no backlog left, and again if another large change overtakes it.
    """

    @wraps(service)
    def change(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        campaign = cast(Campaign, kwargs["campaign"])
        while True:
            reload(campaign)
            finish_backlog(campaign)
            with suppress(_OvertakenError):
                return service(*args, **kwargs)

    return change


class Backlog:
    """The pieces of one change. Make this before reading what the change depends on."""

    def __init__(self, campaign: Campaign) -> None:
        self._campaign = campaign
        self._material_revision = campaign.material_revision
        #: The calls of each piece. They are turned into JSON at once, which needs no lock.
        self._pieces: list[list[str]] = []
        self._cost_of_last = 0

    def add(self, action: _Action, cost: int, **arguments: Any) -> None:
        """Add a call, which takes about as long as writing `cost` rows."""
        if not self._pieces or self._cost_of_last + cost > turns.ROWS:
            self._pieces.append([])
            self._cost_of_last = 0
        self._pieces[-1].append(json.dumps((_name_of(action), arguments)))
        self._cost_of_last += cost

    def add_rows(
        self,
        action: _Action,
        rows: Sequence[_T],
        cost: Callable[[_T], int] = turns.one,
        **arguments: Any,
    ) -> None:
        """Add calls that each get some of the `rows`, of which each has this cost."""
        for some in turns.in_portions(rows, cost):
            self.add(action, sum(map(cost, some)), rows=some, **arguments)

    @property
    def fits_one_piece(self) -> bool:
        """Whether the calls so far are few enough to be made at once."""
        return len(self._pieces) <= 1 and self._cost_of_last <= turns.ROWS

    def begin(self) -> None:
        """Under the lock, make the calls now if they fit one piece, and otherwise store them.

        They come after any backlog that the campaign has, and nothing here waits for either.
        """
        require_lock(self._campaign)
        if not self.fits_one_piece:
            self.queue()
            return
        for call in (call for piece in self._pieces for call in piece):
            _call(self._campaign, *json.loads(call))

    def queue(self) -> None:
        """Under the lock, store the calls at the end of the backlog, however few they are."""
        campaign = self._campaign
        require_lock(campaign)
        # Another instance of the campaign may have begun a backlog, which must not be replaced.
        campaign.refresh_from_db(fields=["backlog"])
        if not campaign.backlog:
            _set_backlog(campaign, _new_key())
        BacklogPiece.objects.bulk_create(self._rows(campaign.backlog))

    @contextmanager
    def deciding(self) -> Iterator[None]:
        """Decide the change in one transaction with the block, and then carry out its pieces.

        The block makes the last checks, and the few writes on which the pieces build.
        """
        campaign, key = self._campaign, _new_key()
        is_small = self.fits_one_piece
        try:
            for row in () if is_small else self._rows(key):
                with turns.one_turn():
                    row.save()
            with turns.giving_way(), locked_without_backlog(campaign):
                if campaign.material_revision != self._material_revision:
                    raise _OvertakenError
                if not is_small:
                    # This process may have been suspended until its pieces seemed abandoned.
                    if BacklogPiece.objects.filter(key=key).count() < len(self._pieces):
                        raise _OvertakenError
                    _set_backlog(campaign, key)
                yield
                if is_small:
                    self.begin()
                record_new_material(campaign)
        except Exception:
            if not is_small:
                with suppress(DatabaseError):  # the periodic check tries again
                    _discard(undecided_pieces().filter(key=key))
            raise
        finish_backlog(campaign)

    def _rows(self, key: str) -> Iterator[BacklogPiece]:
        for calls in self._pieces:
            text = f"[{', '.join(calls)}]"
            yield BacklogPiece(campaign_id=self._campaign.pk, key=key, calls=text)


@contextmanager
def locked_without_backlog(campaign: Campaign) -> Iterator[None]:
    """Lock the campaign at a moment when it has no backlog, which is finished first if need be."""
    while True:
        with locked(campaign):
            if not campaign.backlog:
                yield
                return
        finish_backlog(campaign)


@contextmanager
def changing_in_full(campaign: Campaign) -> Iterator[None]:
    """Do as `changing` does, between finishing any earlier backlog and the block's own.

    An operator's change uses this, so that whatever is read next shows all of it. Inside another
    change, the finishing is left to that one.
    """
    if is_locked(campaign):
        with changing(campaign):
            yield
        return
    with locked_without_backlog(campaign):
        yield
        record_change(campaign)
    finish_backlog(campaign)


@contextmanager
def snapshot_without_backlog(campaign: Campaign) -> Iterator[None]:
    """Begin a snapshot in which no change to the campaign is half made, and reload the campaign.

    Inside another snapshot or transaction, whose moment is already fixed, this does nothing.
    """
    if connection.in_atomic_block:
        yield
        return
    while True:
        with snapshot():
            reload(campaign)
            if not campaign.backlog:
                yield
                return
        finish_backlog(campaign)


def reads_without_backlog(
    read: Callable[Concatenate[Campaign, _P], _T],
) -> Callable[Concatenate[Campaign, _P], _T]:
    """Decorate a function that takes a campaign first, to run in `snapshot_without_backlog`."""

    @wraps(read)
    def in_snapshot(campaign: Campaign, /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        with snapshot_without_backlog(campaign):
            return read(campaign, *args, **kwargs)

    return in_snapshot


def record_new_material(campaign: Campaign) -> None:
    """Record a change to the campaign's topics, texts, runs, files, budget or goal, under its lock.

    A large change that is being worked out depends on those, so it starts again.
    """
    campaign.material_revision += 1
    campaign.save(update_fields=["material_revision"])
    record_change(campaign)


def finish_backlog(campaign: Campaign, unless: Callable[[], bool] = bool) -> None:
    """Carry out the campaign's backlog, or wait while another process does so.

    This makes no query if `campaign` was read without a backlog. `unless` can stop it early.
    """
    expected: int | None = None
    while campaign.backlog:
        expected, ahead = _prepare_first(campaign, expected)
        # The pieces belong to a change that has been decided, and not to the caller's own.
        with on_each_change(None), turns.giving_way(), locked(campaign):
            pieces = BacklogPiece.objects.filter(campaign=campaign, key=campaign.backlog)
            first = pieces.values_list("pk", flat=True).first()
            # Two processes that took turns would leave no pause for the assessors.
            stands_by = first is not None and expected not in (None, first)
            expected = first if stands_by else _carry_out_first(campaign, pieces, ahead)
        if unless():
            return
        if stands_by:
            time.sleep(_STAND_BY_SECONDS)


def try_to_finish_backlog(campaign: Campaign) -> bool:
    """Finish the backlog, or log why that failed and return False.

    A piece that always fails must not keep anyone from listing campaigns or deleting its own.
    """
    try:
        finish_backlog(campaign)
    except Exception:
        logger.exception("A change was not finished", extra={"facts": {"campaign": campaign.pk}})
        return False
    return True


def _prepare_first(campaign: Campaign, expected: int | None) -> tuple[int | None, _Ahead]:
    """Prepare the backlog's first call, if it is `prepared_by` a function and the piece is ours.

    A costly call is always the first of its piece. The others are prepared under the lock. Return
    also the id of the piece that this process may carry out, so it takes none that it has not seen.
    """
    with snapshot():
        reload(campaign)
        piece = BacklogPiece.objects.filter(campaign=campaign, key=campaign.backlog).first()
        if piece is None or expected not in (None, piece.pk):
            return expected, {}
        name, arguments = json.loads(piece.calls)[0]
        _action_called(name)  # which imports its module, and so registers its preparer
        if name not in _preparers:
            return piece.pk, {}
        key = (piece.pk, campaign.material_revision, 0)
        return piece.pk, {key: _preparers[name](campaign, **arguments)}


def _call(
    campaign: Campaign, name: str, arguments: dict[str, Any], prepared: object = None
) -> None:
    action = _action_called(name)
    if name not in _preparers:
        action(campaign, **arguments)
    elif prepared is None:
        action(campaign, **arguments, prepared=_preparers[name](campaign, **arguments))
    else:
        action(campaign, **arguments, prepared=prepared)


def _carry_out_first(
    campaign: Campaign, pieces: QuerySet[BacklogPiece], ahead: _Ahead
) -> int | None:
    """Carry out the first of the pieces, and return the id of the next."""
    for piece in pieces[:1]:
        for place, (name, arguments) in enumerate(json.loads(piece.calls)):
            prepared = ahead.get((piece.pk, campaign.material_revision, place))
            try:
                with transaction.atomic():
                    _call(campaign, name, arguments, prepared)
            except InputError as error:  # trying again would block the campaign for ever
                facts = {"campaign": campaign.pk, "action": name, "error": error}
                logger.error("Part of a change was refused", extra={"facts": facts})
        pieces.filter(pk=piece.pk).delete()
        record_change(campaign)
    following = pieces.values_list("pk", flat=True).first()
    if following is None and campaign.backlog:
        _set_backlog(campaign, "")
    return following


def undecided_pieces() -> QuerySet[BacklogPiece]:
    """Return the pieces of changes that are being prepared, or were never decided."""
    return BacklogPiece.objects.exclude(key=F("campaign__backlog"))


def discard_abandoned_pieces() -> None:
    """Delete the pieces that killed processes have left."""
    _discard(undecided_pieces().filter(created_at__lt=timezone.now() - _ABANDONED_AFTER))


def _discard(pieces: QuerySet[BacklogPiece]) -> None:
    """Delete those of the pieces that still match under the lock, which a decision holds too."""
    for campaign_id in set(pieces.values_list("campaign", flat=True)):
        own = pieces.filter(campaign=campaign_id)
        ids = list(own.values_list("pk", flat=True))
        with suppress(NotFoundError):  # a deleted campaign's pieces go with its other rows
            for some in turns.in_portions(ids, lambda pk: turns.ROWS // 10):
                with turns.giving_way(), locked(Campaign(pk=campaign_id)):
                    own.filter(pk__in=some).delete()


def _set_backlog(campaign: Campaign, key: str) -> None:
    campaign.backlog = key
    campaign.save(update_fields=["backlog"])


def _new_key() -> str:
    return secrets.token_hex(16)


def _name_of(action: _Action) -> str:
    return f"{action.__module__}.{action.__name__}"


def _action_called(name: str) -> _Action:
    # A piece can come from a backup, so it may name only our own modules.
    import_module("judging." + name.removeprefix("judging.").rpartition(".")[0])
    return _actions[name]
