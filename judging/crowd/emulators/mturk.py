"""Emulate the API of Mechanical Turk."""

import json
import re
from collections.abc import Callable
from decimal import Decimal
from xml.etree import ElementTree

from judging.crowd.emulators.base import DAY, Answer, Call, Fault, Message
from judging.crowd.emulators.mturk_market import BUILT_IN, Hit, MTurkMarket, RequestError
from judging.crowd.emulators.shapes import shape_faults

_SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas"
_NO_ANSWERS = f'<QuestionFormAnswers xmlns="{_SCHEMAS}/2005-10-01/QuestionFormAnswers.xsd"/>'


class MTurkEmulator(MTurkMarket):
    def __init__(self, seed: int = 0) -> None:
        super().__init__(seed)
        self.hit_types: dict[str, Message] = {}
        self.qualification_names: dict[str, str] = {}
        self.emailed: list[str] = []
        self.bonuses: list[Message] = []
        self._tokens: dict[str, tuple[str, float]] = {}

    def operation(self, call: Call) -> str | None:
        prefix, _, name = call.headers.get("x-amz-target", "").partition(".")
        return name if prefix == "MTurkRequesterServiceV20170117" else None

    def api(self, operation: str, call: Call) -> Answer:
        signature = call.headers.get("authorization", "")
        if self.revoked or "/us-east-1/mturk-requester/aws4_request" not in signature:
            text = "The security token included in the request is invalid."
            return Answer(400, {"__type": "UnrecognizedClientException", "message": text})
        request = json.loads(call.body)
        name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=HIT)(?=[A-Z])", "_", operation).lower()
        handle: Callable[[Message], Message | None] = getattr(self, f"_{name}")
        try:
            for fault in shape_faults(operation, request, is_reply=False):
                raise RequestError("ParameterValidationError", fault)
            reply = handle(request) or {}
        except RequestError as error:
            return Answer(400, error.content)
        for fault in shape_faults(operation, reply, is_reply=True):
            raise ValueError(f"The emulator's reply to {operation} is wrong: {fault}")
        return Answer(200, reply, {"Content-Type": "application/x-amz-json-1.1"})

    def failure(self, fault: Fault) -> Answer:
        if fault == Fault.THROTTLED:
            return Answer(400, {"__type": "ThrottlingException", "message": "Rate exceeded"})
        return Answer(500, {"__type": "ServiceFault", "Message": "Internal error."})

    def _hit(self, request: Message) -> Hit:
        if request["HITId"] not in self.hits:
            raise RequestError("HITDoesNotExist", f"Hit {request['HITId']} does not exist.")
        return self.hits[request["HITId"]]

    def _require_funds(self, amount: Decimal) -> None:
        if amount + self.fee_on(amount) > self.funds - self.spent - self.outstanding:
            raise RequestError("InsufficientFunds", "This Requester has insufficient funds.")

    def _earlier_use(self, request: Message) -> str:
        made, when = self._tokens.get(request.get("UniqueRequestToken", ""), ("", 0))
        return made if self.now() < when + DAY else ""

    def _use_token(self, request: Message, made: str) -> None:
        if "UniqueRequestToken" in request:
            self._tokens[request["UniqueRequestToken"]] = (made, self.now())

    def _paged(self, request: Message, key: str, rows: list[Message]) -> Message:
        start = int(request.get("NextToken", 0))
        page = rows[start : start + min(request.get("MaxResults", 10), self.page_size)]
        token = {"NextToken": str(start + len(page))} if page else {}
        return {key: page, "NumResults": len(page), **token}

    def _shown_hit(self, hit: Hit) -> Message:
        status = self._status(hit)
        return {
            "HITId": hit.id,
            "HITTypeId": hit.type_id,
            "HITStatus": status,
            "Reward": hit.terms["Reward"],
            "MaxAssignments": 1,
            "Expiration": self.wall_time(hit.expires_at),
            "RequesterAnnotation": hit.annotation,
            "NumberOfAssignmentsAvailable": int(status == "Assignable"),
            "NumberOfAssignmentsPending": int(status == "Unassignable"),
            "NumberOfAssignmentsCompleted": int(hit.status in ("Approved", "Rejected")),
        }

    def _shown_assignment(self, hit: Hit) -> Message:
        return {
            "AssignmentId": hit.assignment_id,
            "WorkerId": hit.holder,
            "HITId": hit.id,
            "AssignmentStatus": hit.status,
            "AcceptTime": self.wall_time(hit.accepted_at),
            "SubmitTime": self.wall_time(hit.submitted_at),
            "Answer": _NO_ANSWERS,
        }

    def _get_account_balance(self, request: Message) -> Message:
        return {"AvailableBalance": f"{self.funds - self.spent - self.outstanding:.2f}"}

    def _create_hit_type(self, request: Message) -> Message:
        for rule in request.get("QualificationRequirements", []):
            if rule["QualificationTypeId"] not in BUILT_IN:
                self._qualification(rule)
        terms = {"AutoApprovalDelayInSeconds": 30 * DAY} | request
        same = (type_id for type_id, other in self.hit_types.items() if other == terms)
        self.hit_types[type_id := next(same, None) or self.new_id()] = terms
        return {"HITTypeId": type_id}

    def _create_hit_with_hit_type(self, request: Message) -> Message:
        if earlier := self._earlier_use(request):
            raise RequestError("HitAlreadyExists", f'The HIT with ID "{earlier}" already exists.')
        namespace = f"{{{_SCHEMAS}/2006-07-14/ExternalQuestion.xsd}}"
        question = ElementTree.fromstring(request["Question"])
        tags = [each.tag.removeprefix(namespace) for each in question.iter()]
        in_schema = all(each.tag.startswith(namespace) for each in question.iter())
        if not in_schema or tags != ["ExternalQuestion", "ExternalURL", "FrameHeight"]:
            raise RequestError("XMLParseError", "The question is no ExternalQuestion.")
        if request.get("MaxAssignments", 1) != 1:
            raise RequestError("NotEmulated", "Only HITs with one assignment are emulated.")
        terms = self.hit_types[request["HITTypeId"]]
        self._require_funds(Decimal(terms["Reward"]))
        hit = Hit(
            id=self.new_id(),
            type_id=request["HITTypeId"],
            terms=terms,
            url=question[0].text or "",
            annotation=request.get("RequesterAnnotation", ""),
            expires_at=self.now() + request["LifetimeInSeconds"],
            assignment_id=self.new_id(),
        )
        self.hits[hit.id] = hit
        self._use_token(request, hit.id)
        return {"HIT": self._shown_hit(hit)}

    def _get_hit(self, request: Message) -> Message:
        return {"HIT": self._shown_hit(self._hit(request))}

    def _list_hits(self, request: Message) -> Message:
        return self._paged(request, "HITs", [self._shown_hit(hit) for hit in self.hits.values()])

    def _update_expiration_for_hit(self, request: Message) -> None:
        hit = self._hit(request)
        if request["ExpireAt"] in hit.expiries:
            raise RequestError("InvalidParameterValue", "The HIT has that expiration already.")
        hit.expiries.append(request["ExpireAt"])
        hit.expires_at = request["ExpireAt"] + self.now() - self.wall_time(self.now())

    def _delete_hit(self, request: Message) -> None:
        hit = self._hit(request)
        if not self._is_over(hit) or hit.status == "Submitted":
            raise RequestError("InvalidHITState", f"HIT {hit.id} is not ready to be deleted.")
        del self.hits[hit.id]

    def _list_assignments_for_hit(self, request: Message) -> Message:
        hit = self._hit(request)
        return self._paged(
            request, "Assignments", [self._shown_assignment(hit)] if hit.status else []
        )

    def _approve_assignment(self, request: Message) -> None:
        self.approve(request["AssignmentId"])

    def _reject_assignment(self, request: Message) -> None:
        self._undecided(request["AssignmentId"]).status = "Rejected"

    def _send_bonus(self, request: Message) -> None:
        if earlier := self._earlier_use(request):
            raise RequestError("DuplicateCall", f"That token was used by request {earlier}.")
        if self._assignment(request["AssignmentId"]).holder != request["WorkerId"]:
            raise RequestError("InvalidParameterValue", f"It is not {request['WorkerId']}'s.")
        self._require_funds(amount := Decimal(request["BonusAmount"]))
        self.charge(request["WorkerId"], request["AssignmentId"], amount)
        self._use_token(request, self.new_id())
        self.bonuses.append({k: v for k, v in request.items() if k != "UniqueRequestToken"})

    def _list_bonus_payments(self, request: Message) -> Message:
        rows = [each for each in self.bonuses if each["AssignmentId"] == request["AssignmentId"]]
        return self._paged(request, "BonusPayments", rows)

    def _qualification(self, request: Message) -> str:
        if (kind := request["QualificationTypeId"]) not in self.qualification_names:
            raise RequestError("QualificationTypeDoesNotExist", f"{kind} does not exist.")
        return str(kind)

    def _create_qualification_type(self, request: Message) -> Message:
        if request["Name"] in self.qualification_names.values():
            raise RequestError("QualificationTypeAlreadyExists", "That name is taken.")
        self.qualification_names[kind := self.new_id()] = request["Name"]
        return {"QualificationType": {"QualificationTypeId": kind, "Name": request["Name"]}}

    def _list_qualification_types(self, request: Message) -> Message:
        rows = [
            {"QualificationTypeId": kind, "Name": name}
            for kind, name in self.qualification_names.items()
            if request.get("Query", "") in name
        ]
        return self._paged(request, "QualificationTypes", rows)

    def _delete_qualification_type(self, request: Message) -> None:
        del self.qualification_names[self._qualification(request)]

    def _associate_qualification_with_worker(self, request: Message) -> None:
        worker_id = request["WorkerId"]
        self.qualified[self._qualification(request), worker_id] = request.get("IntegerValue", 1)
        if request.get("SendNotification", True):
            self.emailed.append(worker_id)

    def _disassociate_qualification_from_worker(self, request: Message) -> None:
        if self.qualified.pop((self._qualification(request), request["WorkerId"]), None) is None:
            raise RequestError("QualificationDoesNotExist", "The worker does not have it.")
