"""Emulate the API of Prolific."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, TypeVar
from urllib.parse import urlencode

from judging.crowd.emulators.base import Answer, Call, Fault, Message, to_the_cent
from judging.crowd.emulators.prolific_market import ID, ProlificMarket, Submission

Thing = TypeVar("Thing")

_ROUTES = {
    "GET /users/me/": "get_user",
    "GET /workspaces/": "list_workspaces",
    "GET /workspaces/*/projects/": "list_projects",
    "GET /workspaces/*/balance/": "get_balance",
    "POST /study-cost-calculator/": "calculate_cost",
    "GET /studies/": "list_studies",
    "GET /projects/*/studies/": "list_studies",
    "POST /studies/": "create_study",
    "GET /studies/*/": "get_study",
    "PATCH /studies/*/": "update_study",
    "DELETE /studies/*/": "delete_study",
    "POST /studies/*/transition/": "transition_study",
    "GET /submissions/": "list_submissions",
    "GET /submissions/*/": "get_submission",
    "POST /submissions/*/transition/": "transition_submission",
    "POST /submissions/*/request-return/": "request_return",
    "POST /submissions/bonus-payments/": "set_up_bonus",
    "POST /bulk-bonus-payments/*/pay/": "pay_bonus",
    "GET /participant-groups/": "list_groups",
    "POST /participant-groups/": "create_group",
    "POST /participant-groups/*/participants/": "add_to_group",
    "DELETE /participant-groups/*/participants/": "remove_from_group",
}
_REQUIRED = (
    *("name", "description", "external_study_url", "prolific_id_option"),
    *("total_available_places", "estimated_completion_time", "reward"),
)
_EDITABLE_WHEN_LIVE = {"total_available_places", "submissions_config", "internal_name"}
_BONUS_DELAY = 120


class _ApiError(Exception):
    def __init__(self, detail: object, status: int = 400) -> None:
        error = {"status": status, "error_code": 140000, "title": "Failed", "detail": detail}
        self.answer = Answer(status, {"error": error})


@dataclass
class _Request:
    id: str
    query: dict[str, str]
    body: Message
    path: str


class ProlificEmulator(ProlificMarket):
    def __init__(self, seed: int = 0) -> None:
        super().__init__(seed)
        #: The workspace's currency, and the account's if that is another.
        self.currency, self.account_currency = "USD", ""
        #: Prolific limits the rejections in a study, but does not publish the number.
        self.most_rejections = 5
        self.workspaces = [self.new_id()]
        self.project = self.new_id()
        #: What one in a bonus's amount is worth, in minor units.
        self.bonus_unit = 100
        self._batches: dict[str, list[tuple[Submission, int]]] = {}

    def operation(self, call: Call) -> str | None:
        if not call.path.startswith("/api/v1/"):
            return None
        path = re.sub(ID, "*", call.path.removeprefix("/api/v1"))
        return _ROUTES.get(f"{call.method} {path}", "not_found")

    def api(self, operation: str, call: Call) -> Answer:
        found = re.search(ID, call.path)
        body = json.loads(call.body or "{}")
        request = _Request(found[0] if found else "", call.query, body, call.path)
        handle: Callable[[_Request], Message | Answer] = getattr(self, f"_{operation}")
        try:
            if self.revoked or not re.fullmatch(
                r"Token \S+", call.headers.get("authorization", "")
            ):
                raise _ApiError(f"Invalid {call.headers.get('authorization')}.", 401)
            reply = handle(request)
        except _ApiError as error:
            return error.answer
        return reply if isinstance(reply, Answer) else Answer(200, reply)

    def failure(self, fault: Fault) -> Answer:
        throttled = fault == Fault.THROTTLED
        return _ApiError(["Try again later."], 429 if throttled else 500).answer

    def _require_funds(self, amount: Decimal) -> None:
        if amount > self.funds - self.spent - self.outstanding:
            raise _ApiError("There are not enough funds in the workspace.")

    def _paged(
        self, request: _Request, rows: list[Any], show: Callable[[Any], Any] = dict
    ) -> Message:
        page = int(request.query.get("page", 1))
        size = min(int(request.query.get("page_size", 20)), self.page_size)
        if page > 1 and (page - 1) * size >= len(rows):
            raise _ApiError("Invalid page.", 404)
        query = urlencode(request.query | {"page": page + 1})
        link = f"{self.url}{request.path}?{query}" if page * size < len(rows) else None
        return {
            "results": [show(row) for row in rows[(page - 1) * size : page * size]],
            "meta": {"count": len(rows)},
            "_links": {"next": {"href": link}},
        }

    def _times(self, row: Submission) -> Message:
        moments = {
            "started_at": row.started_at,
            "completed_at": row.completed_at,
            "return_requested": row.return_requested,
        }
        return {
            name: moment and datetime.fromtimestamp(self.wall_time(moment), UTC).isoformat()
            for name, moment in moments.items()
        }

    def _not_found(self, request: _Request) -> Message:
        raise _ApiError("Not found.", 404)

    def _get_user(self, request: _Request) -> Message:
        return {"currency_code": self.account_currency or self.currency}

    def _list_workspaces(self, request: _Request) -> Message:
        return self._paged(request, [{"id": each, "title": "Lab"} for each in self.workspaces])

    def _list_projects(self, request: _Request) -> Message:
        _found(dict.fromkeys(self.workspaces), request.id)
        return self._paged(request, [{"id": self.project, "title": "Project"}])

    def _get_balance(self, request: _Request) -> Message:
        return {
            "currency_code": self.currency,
            "total_balance": int(100 * (self.funds - self.spent)),
            "available_balance": int(100 * (self.funds - self.spent - self.outstanding)),
        }

    def _calculate_cost(self, request: _Request) -> Message:
        """Quote by the account's rates, which need not be the workspace's."""
        reward = Decimal(request.body["reward"]) / 100
        each = reward + to_the_cent(reward / 3)
        return {"total_cost": float(100 * each * request.body["total_available_places"])}

    def _list_studies(self, request: _Request) -> Message:
        return self._paged(request, list(self.studies.values()))

    def _create_study(self, request: _Request) -> Answer:
        body = request.body
        if missing := [name for name in _REQUIRED if not body.get(name)]:
            raise _ApiError({name: ["This field is required."] for name in missing})
        minutes = body["estimated_completion_time"]
        least = 2 + 2 * minutes + 2 * math.sqrt(minutes)
        if not least <= body.get("maximum_allowed_time", least) < 24 * 60:
            raise _ApiError({"maximum_allowed_time": ["Out of range."]})
        if not isinstance(body["reward"], int):
            raise _ApiError({"reward": ["It must be in minor units."]})
        for rule in body.get("filters", []):
            if not rule.keys() & {"selected_values", "selected_range"}:
                raise _ApiError({"filters": [f"{rule['filter_id']} selects nothing."]})
            if "weightings" in rule:
                raise _ApiError({"filters": ["Only a quota study can have weightings."]})
        study: Message = {
            "maximum_allowed_time": least,
            **body,
            "id": self.new_id(),
            "status": "UNPUBLISHED",
            "currency_code": self.currency,
            "fees_percentage": 1 / 3,
            "fees_per_submission": 0,
            "vat_percentage": float(self.workspace_vat),
            "has_had_adjustment": False,
        }
        self.studies[study["id"]] = study
        return Answer(201, study)

    def _get_study(self, request: _Request) -> Message:
        return _found(self.studies, request.id)

    def _update_study(self, request: _Request) -> Message:
        study = self._get_study(request)
        total = study["total_available_places"]
        more = request.body.get("total_available_places", total) - total
        if study["status"] != "UNPUBLISHED":
            if more < 0 or request.body.keys() - _EDITABLE_WHEN_LIVE:
                raise _ApiError("That cannot be changed in a published study.")
            self._require_funds(more * self._cost(study["reward"]))
            if more and study["status"] in ("AWAITING REVIEW", "COMPLETED"):
                study["status"] = "ACTIVE"
        study.update(request.body)
        return study

    def _delete_study(self, request: _Request) -> Answer:
        if self._get_study(request)["status"] != "UNPUBLISHED":
            raise _ApiError("Only a draft can be deleted.")
        del self.studies[request.id]
        return Answer(204)

    def _transition_study(self, request: _Request) -> Message:
        study, action = self._get_study(request), request.body["action"]
        allowed_from = {
            "PUBLISH": ["UNPUBLISHED"],
            "START": ["PAUSED", "AWAITING REVIEW"],
            "PAUSE": ["ACTIVE"],
            "STOP": ["ACTIVE", "PAUSED"],
        }
        if study["status"] not in allowed_from[action]:
            raise _ApiError(f"A study that is {study['status']} cannot {action}.")
        if action == "STOP":
            self._close(study)
        elif action == "PAUSE":
            study["status"] = "PAUSED"
        else:
            self._require_funds(self._free(study) * self._cost(study["reward"]))
            study["status"] = "ACTIVE"
        return study

    def _list_submissions(self, request: _Request) -> Message:
        def show(row: Submission) -> Message:
            return self._times(row) | {
                "id": row.id,
                "participant_id": row.participant,
                "status": row.status,
                "study_code": row.code,
            }

        wanted = request.query.get("study")
        rows = [row for row in self.submissions.values() if wanted in (None, row.study["id"])]
        return self._paged(request, rows, show)

    def _get_submission(self, request: _Request) -> Message:
        row = _found(self.submissions, request.id)
        return self._times(row) | {
            "id": row.id,
            "participant": row.participant,
            "study_id": row.study["id"],
            "status": row.status,
            "entered_code": row.code,
            **({"bonus_payments": row.bonuses} if row.bonuses else {}),
        }

    def _transition_submission(self, request: _Request) -> Message:
        row, body = _found(self.submissions, request.id), request.body
        if row.status != {"APPROVE": "APPROVED", "REJECT": "REJECTED"}[body["action"]]:
            if row.status != "AWAITING REVIEW":
                raise _ApiError(f"Submission {row.id} is {row.status}.")
            if body["action"] == "APPROVE":
                self._require_funds(Decimal(0))
                self.approve(row.id)
            elif len(body.get("message", "")) < 100 or "rejection_category" not in body:
                raise _ApiError({"message": ["A category and 100 characters are required."]})
            elif self._rejections(row.study) >= self.most_rejections:
                raise _ApiError("This study has reached its limit of rejections.")
            else:
                self.end_unpaid(row, "REJECTED")
        return self._get_submission(request)

    def _rejections(self, study: Message) -> int:
        return sum(row.status == "REJECTED" for row in self._rows(study))

    def _request_return(self, request: _Request) -> Message:
        row = _found(self.submissions, request.id)
        if row.status != "AWAITING REVIEW" or not request.body.get("request_return_reasons"):
            raise _ApiError("A submission in review and a reason are required.")
        row.return_requested = self.now()
        return self._get_submission(request)

    def _set_up_bonus(self, request: _Request) -> Answer:
        lines = (line.split(",") for line in request.body["csv_bonuses"].splitlines())
        batch = [
            (_found(self.submissions, who), int(Decimal(amount) * self.bonus_unit))
            for who, amount in lines
        ]
        self._batches[batch_id := self.new_id()] = batch
        total = sum(self._cost(cents) for _, cents in batch)
        return Answer(201, {"id": batch_id, "total_amount": float(100 * total)})

    def _pay_bonus(self, request: _Request) -> Answer:
        """Pay the bonuses. As on Prolific, each repeat pays again."""
        batch = _found(self._batches, request.id)
        self._require_funds(sum((self._cost(cents) for _, cents in batch), Decimal(0)))
        self._settling += [(self.now() + _BONUS_DELAY, row, cents) for row, cents in batch]
        return Answer(202, "The request to bulk pay bonuses has been made successfully.")

    def _list_groups(self, request: _Request) -> Message:
        return self._paged(request, list(self.groups.values()))

    def _create_group(self, request: _Request) -> Answer:
        group: Message = request.body | {"id": self.new_id(), "members": []}
        self.groups[group["id"]] = group
        return Answer(201, group)

    def _add_to_group(self, request: _Request) -> Message:
        group = _found(self.groups, request.id)
        group["members"] = sorted({*group["members"], *request.body["participant_ids"]})
        return {}

    def _remove_from_group(self, request: _Request) -> Message:
        group = _found(self.groups, request.id)
        group["members"] = sorted({*group["members"]} - {*request.body["participant_ids"]})
        return {}


def _found(things: dict[str, Thing], key: str) -> Thing:
    if key not in things:
        raise _ApiError(f"{key} was not found.", 404)
    return things[key]
