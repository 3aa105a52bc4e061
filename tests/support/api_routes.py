"""Every route of the API, taken from its OpenAPI description, with values that make it work."""

import json
from dataclasses import dataclass
from functools import cache
from urllib.parse import quote, urlencode

from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from judging.crowd.models import Assignment
from judging.model_judges.calling.endpoints import site_endpoints
from judging.model_judges.calling.quotes import Order, quote_for
from judging.model_judges.calling.sessions import start_session
from judging.models import Report
from judging.models.access import ApiWrite
from judging.reports.render.sections import FIGURES, SLOW_EXPORTS
from tests.support.api import new_campaign, truthful
from tests.support.campaigns import requests
from tests.support.routes import MARK, World

#: These routes name no campaign, so any account may use them.
FOR_ANY_ACCOUNT = {
    *("get_account", "list_campaigns", "list_model_endpoints", "get_write"),
    *("create_campaign", "import_campaign", "create_comparison"),
}


@cache
def description():
    return Client().get("/api/v1/openapi.json").json()


def operations():
    """Return the method, the path and the description of each route, by the route's id."""
    return {
        route["operationId"]: (method, path, route)
        for path, methods in description()["paths"].items()
        for method, route in methods.items()
    }


@dataclass
class ApiCall:
    """A request that works for the owner of the `ApiWorld`."""

    name: str
    method: str
    route: str
    arguments: dict
    query: dict
    body: object

    def send(self, api, key=None):
        arguments = {
            k: quote(str(v), "", errors="surrogatepass") for k, v in self.arguments.items()
        }
        query = urlencode(self.query, errors="surrogatepass")
        return api.send(self.method, f"{self.route.format(**arguments)}?{query}", self.body, key)


class ApiWorld(World):
    """The campaigns of `World`, with a model that is being called, and more files of the report."""

    def __init__(self):
        super().__init__()
        self.newcomer_account = User.objects.create_user("newcomer")
        order = Order(site_endpoints()["offered"], max_calls=0)
        self.session = start_session(quote=quote_for(self.campaign, order), endpoint_name="offered")
        self.model_quote = quote_for(self.finished, order)
        # The report counts as up to date for ever, so no request waits for it.
        Report.objects.update(as_of=timezone.now().replace(year=2200))
        texts = {FIGURES: "[]", "runs.csv": f"run\n{MARK}\n", "report.html": MARK}
        for name, content in (texts | dict.fromkeys(SLOW_EXPORTS.values(), MARK)).items():
            self.campaign.report.files.create(name=name, content=content)
        self.entry = Assignment.objects.earliest("pk")
        self.write = ApiWrite.objects.create(
            account=self.owner.account,
            created_at=timezone.now(),
            status=200,
            reply=json.dumps({"name": MARK, "link": self.link.token}),
        )

    @property
    def links(self):
        """The secrets with which someone could write."""
        publication = self.market.publication
        return [*self.secrets[1:], self.newcomer.token, publication.code, self.token]

    def api_calls(self):
        """Return a call for each route in the description. A new write needs a body here."""
        usual, special, bodies = self._usual_ids(), self._special_ids(), self._bodies()
        queries = {"delete_campaign": {"confirm": self.finished.name}}
        calls = []
        for name, (method, path, route) in operations().items():
            ids = usual | special.get(name, {})
            arguments = {
                p["name"]: ids[p["name"]] for p in route["parameters"] if p["in"] == "path"
            }
            body = bodies[name] if "requestBody" in route else None
            calls.append(ApiCall(name, method, path, arguments, queries.get(name, {}), body))
        return calls

    def _usual_ids(self):
        campaign = self.campaign
        return {
            "campaign_id": campaign.pk,
            "assessor_id": self.assessor.pk,
            "topic_id": campaign.topics.get().pk,
            "run_id": campaign.runs.get().pk,
            "label_set_id": campaign.label_sets.get().pk,
            "problem_id": self.assessor.problems.get().pk,
            "calls_id": self.session.pk,
            "invitation_id": self.link.pk,
            "publication_id": self.market.publication.pk,
            "entry_id": self.entry.pk,
            "write_id": self.write.pk,
            "username": self.colleague.username,
            "number": 1,
            "kind": "judgments",
            "name": "runs.csv",
        }

    def _special_ids(self):
        finished = {"campaign_id": self.finished.pk}
        return {
            **dict.fromkeys(["delete_campaign", "extend_campaign", "call_model"], finished),
            **dict.fromkeys(["get_file", "withdraw_file"], finished),
            "add_answers": {"campaign_id": self.comparison.pk},
            "remove_assessor": {"assessor_id": self.newcomer.pk},
            "get_report_table": {"name": "runs"},
        }

    def _bodies(self):
        pair = dict(
            zip(("topic", "left", "right"), requests(self.campaign)[0].split(), strict=True)
        )
        judgments = truthful([pair])
        scores = [{"topic": "t0", "doc": "t0d001", "score": 2}]
        grades = [{"topic": "t0", "doc": "t0d001", "grade": 1}]
        answers = [{"question": "Why?", "one": "Because.", "two": "Why not?"}]
        roles = {"one": "answers", "two": "answers"}
        order = {"endpoint": "offered", "max_calls": 0}
        terms = {"platform": "link", "max_spend": "90"}
        return {
            "create_campaign": new_campaign(
                [2], runs={"bm25": scores}, qrels=grades, params={"n": 5}
            ),
            "import_campaign": {"name": "new", "prefs": judgments, "labels": {"theirs": grades}},
            "create_comparison": {
                "name": "new",
                "answers": answers,
                "columns": roles,
                "margin": 0.1,
            },
            "add_answers": {"answers": answers, "columns": roles},
            "change_campaign": {
                "name": "new",
                "budget": 99,
                "judgment_price": "0.5",
                "consent": "?",
            },
            "copy_campaign": {"name": "new", "selector": "select", "budget": 99},
            "add_judgments": {"judgments": judgments, "assessor": "new"},
            "change_report_settings": {"measure": "MRR", "baseline": MARK},
            "edit_campaign": {
                "topics": [{"topic": "t0", "text": "New?"}],
                "drop_passages": ["t0d004"],
                "budget": 99,
            },
            "add_runs": {"runs": {"new": scores}},
            "replace_run": {"run": scores},
            "extend_campaign": {
                "runs": ["late0"],
                "passages": [{"doc": f"{MARK}-new", "text": "New"}],
                "depth": 5,
                "budget": 99,
            },
            "add_label_set": {"name": "new", "labels": grades},
            "invite_assessors": {"labels": ["new"]},
            "change_assessor": {"quota": 9, "topics": ["t0"]},
            "decide_on_assessor": {"action": "exclude"},
            "share_topics": {"people_per_topic": 1},
            "reopen_topics": {"scope": "all", "topics": ["t0"]},
            "decide_on_problem": {"action": "dismiss"},
            "add_model_judgments": {"model": "new", "judgments": judgments},
            "add_model_scores": {"model": "new", "scores": scores},
            "quote_model_calls": order | {"prompt": "Choose.", "label": "new", "opponents": 2},
            "call_model": order | {"accept": self.model_quote.fingerprint},
            "quote_crowd": terms | {"reward": 2, "minutes": 5, "code": "DONE"},
            "publish_to_crowd": terms | {"accept": "2.80 USD"},
            "change_spending_limit": {"max_spend": 50},
            "end_hold_after_restore": {"original_went_on": True, "charged": "2.80"},
            "erase_worker_ids": {"confirm": True},
            "mark_pay_list": {"paid": True},
            "decide_on_entry": {"choice": "waive"},
            "add_operator": {"username": self.newcomer_account.username},
            "transfer_campaign": {"username": self.colleague.username},
        }
