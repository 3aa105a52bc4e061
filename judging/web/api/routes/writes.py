"""The route that says how a long write has gone."""

from django.http import HttpResponse

from judging.refusals import NotFoundError
from judging.web.api import stored_writes
from judging.web.api.errors import ApiError
from judging.web.api.gate import ApiRequest
from judging.web.api.schemas import Json, Pending
from judging.web.api.shortcuts import routes_about

router = routes_about("Long writes")


@router.get("/writes/{int:write_id}", response={200: Json, 201: Json, 202: Pending | Json})
def get_write(request: ApiRequest, write_id: int) -> HttpResponse:
    """Give the reply to a write that was answered with this address to poll.

    While the write runs, the status is 202 and the reply has `poll`. After that, the status and the
    reply are the write's own, whether it succeeded or was refused. If the server was stopped, the
    error is `interrupted` if nothing was changed, and `already_done` if the change was made.
    """
    account = request.caller.account
    if request.caller.read_only:
        raise ApiError("read_only", "A read-only token cannot see the replies to writes.")
    if not (write := account and stored_writes.find(account, pk=write_id)):
        raise NotFoundError("Your account has no write with that id. A write is kept for 7 days.")
    return stored_writes.reply_of(write)
