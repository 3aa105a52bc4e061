"""The half-judged study that each release keeps, and what later ones must find in it."""

import json
from dataclasses import asdict
from pathlib import Path

from django.contrib.auth.models import User

from judging.assessing.assessors import decide
from judging.assessing.assigning import start_task
from judging.crowd.emulators import LinkEmulator
from judging.crowd.payments import lists
from judging.crowd.payments.ledger import ledgers
from judging.model_judges.files import add_model_file
from judging.models import Assessor, Campaign
from judging.reports.cache import refresh_report
from judging.reports.release import release_files
from judging.results.progress import progress
from judging.selection.advancing import advance_campaign
from prefbest.demo.campaigns import COLLECTION
from tests.support import campaigns, comparisons
from tests.support.collection import source
from tests.support.edits import edit
from tests.support.market import Market

DATABASE, BACKUP, KNOWN = "prefbest.sqlite3", "backup.jsonl.gz", "known.json"
RELEASES = sorted(path.parent for path in Path(__file__).parent.glob(f"*/{KNOWN}"))

_LOGIN = {"username": "operator", "password": "opens-only-this-fixture"}
_RELEASED = (
    *("judgments.csv", "assessors.csv", "topics.csv", "pools.csv", "best.qrels"),
    *("edits.csv", "model-judgments.csv", "votes.csv"),
)


def known(release):
    return json.loads((release / KNOWN).read_text(encoding="utf-8"))


def build():
    User.objects.create_user(**_LOGIN)
    half_judged = [
        _half_judged("clarke", params={"n": 3, "m": 3, "finals": 2}, judgment_price="0.3625"),
        _half_judged("adaptive", budget=40),
    ]
    refresh_report(campaign=half_judged[0])
    _extended()
    _published()
    _edited()
    _compared()
    return {
        "login": _LOGIN,
        "links": {
            campaign.name: {
                each.label: each.get_absolute_url() for each in campaign.assessors.all()
            }
            for campaign in half_judged
        },
        "campaigns": {each.name: facts(each) for each in Campaign.objects.order_by("pk")},
    }


def facts(campaign):
    """Return what the operator can see. A later release may add to it, but must not change it."""
    totals = progress(campaign).totals()
    del totals["judgments_left"]  # a forecast
    files = release_files(campaign)
    return {
        "totals": totals,
        "stored": campaign.judgments.count(),
        "pending": campaign.judgments.filter(pending=True).count(),
        "runs": sorted(campaign.runs.values_list("name", flat=True)),
        "grades": campaign.grades.count(),
        "standings": dict(campaign.assessors.values_list("label", "status")),
        "ledger": {
            name: str(amount)
            for ledger in ledgers(campaign).values()
            for name, amount in asdict(ledger).items()
        },
        "files": {name: files[name].splitlines() for name in _RELEASED if name in files},
    }


def _half_judged(selector, **settings):
    """The demo's short pools. `ann` and `bob` have open tasks, and `careless` is excluded."""

    def text(name):
        return (COLLECTION / name).read_text(encoding="utf-8")

    names = {"topics": "topics.tsv", "passages": "passages.tsv", "qrels": "qrels.txt"}
    contents = {key: text(name) for key, name in (names | {"pool": "short-pool.txt"}).items()}
    files = campaigns.sources(contents, {name: text(name) for name in ("bm25.run", "shuffled.run")})
    small = {"task_size": 4, "tests_per_task": 1}
    campaign = campaigns.create(files, name=selector, selector=selector, **small, **settings)
    ann, bob, careless = campaigns.invited(campaign, "ann", "bob", "careless")
    advance_campaign(campaign)
    campaigns.do_task(careless, truthful=False)
    decide(assessor=careless, decision=Assessor.Decision.EXCLUDE)
    advance_campaign(campaign)
    for assessor in (ann, bob) * 3:
        campaigns.do_task(assessor)
    campaigns.answer(ann, campaigns.targets(start_task(assessor=ann))[0])
    assert start_task(assessor=bob)
    return campaign


def _extended():
    campaign = campaigns.make([3], tests=0, name="extended")
    campaigns.judge_by_files(campaign)
    campaigns.extend(campaign, {"t0": ["a-challenger"]})


def _published():
    """One crowd worker is paid, one is owed, and one is at work."""
    market = Market("link", LinkEmulator())
    market.create([5], name="crowd", tests=3)
    market.publish().finished()
    number = lists.make_pay_list(publication=market.publication)
    lists.mark_paid(publication=market.publication, number=number)
    market.finished()
    market.started().answer(2)


def _edited():
    """It has a tie, a model's judgment, a corrected text and a dropped topic."""
    campaign = campaigns.make([3, 3], tests=0, name="edited", ties=True)
    first, *others = campaigns.requests(campaign)
    campaigns.add(campaign, f"{first} equal ann\n{others[-1]} {others[-1].split()[1]} ann\n")
    judged = source("t0 t0d000 t0d001 t0d000\n")
    add_model_file(campaign=campaign, label="model", source=judged, has_scores=False)
    edit(campaign, passages="t0d002\tcorrected\n", drop_topics=["t1"])


def _compared():
    """A comparison of systems has one task's votes."""
    campaign = comparisons.make_comparison(questions=12, name="compared")
    ann = campaigns.invited(campaign, "ann")
    advance_campaign(campaign)
    assert comparisons.vote_task(ann)
