"""The same seed and answers give the same study, whatever order a database returns rows in."""

import pytest
from django.db import connection

from bandits.registry import selector_class
from judging.assessing.assessors import decide
from judging.assessing.assigning import start_task
from judging.models import Assessor, Campaign, Slot, Topic
from judging.reports.exports import EXPORTS
from judging.reports.release import release_files
from judging.selection.advancing import advance_campaign
from judging.selection.after_exclusion import Scope, reopen_topics
from tests.support import campaigns
from tests.support.collection import collection
from tests.support.reports import report_files

SIZES = [6, 3, 4]
# Bytes and dictionaries sort these differently.
RUNS = {"a_run": (0, 1, 2), "B-run": (1, 0, 2), "Äther": (2, 1, 0), "arun": (0, 2, 1)}


def study(selector, params, budget):
    runs = {
        name: campaigns.run_of({f"t{t}": [f"t{t}d{d:03}" for d in order] for t in range(3)})
        for name, order in RUNS.items()
    }
    grades = [f"t{t} 0 t{t}d{d:03} {3 - d // 2}\n" for t in range(3) for d in range(SIZES[t])]
    files = campaigns.sources(collection(SIZES, tests=0) | {"qrels": "".join(grades)}, runs)
    settings = {"params": selector_class(selector).parse_params(params), "budget": budget}
    campaign = campaigns.create(files, selector=selector, task_size=6, tests_per_task=1, **settings)
    ann, bob, careless = campaigns.invited(campaign, "ann", "Bob", "careless")
    advance_campaign(campaign)
    held = start_task(assessor=bob)
    campaigns.do_task(careless, truthful=False)
    campaigns.expire(held)
    campaigns.do_task(ann)
    campaigns.do_task(bob)
    decide(assessor=careless, decision=Assessor.Decision.EXCLUDE)
    reopen_topics(campaign=campaign, scope=Scope.ALL)
    advance_campaign(campaign)
    campaigns.work_until_idle(ann, bob)
    campaigns.extend(campaign, {"t1": ["new-b", "new-a"]}, budget=budget and budget + 6)
    campaigns.judge_by_files(campaign)
    return Campaign.objects.get()


def outcome(campaign):
    shown = Slot.objects.order_by("task", "position").values_list(
        *("task__assessor__label", "pair__first__doc_ids", "pair__second__doc_ids"),
        *("test_pair__better", "test_pair__worse", "first_on_left"),
    )
    files = release_files(campaign)
    # Two of its files name the time, or how long answers took.
    report = report_files(campaign) if campaign.selector == "clarke" else {}
    return {
        **{
            name: text
            for name, text in report.items()
            if name not in ("report.html", "quality.csv")
        },
        "shown": list(shown),
        "selectors": list(Topic.objects.values_list("selector_state", "standings")),
        **{name: files[name] for name in ("README.txt", "settings.json", "pools.csv")},
        **{name: EXPORTS[name].text(campaign) for name in ("attributed", "qrels", "scores")},
    }


@pytest.mark.parametrize(
    ("selector", "params", "budget"),
    [("clarke", {"n": 3, "m": 3}, None), ("adaptive", {}, 30), ("rucb", {}, 24)],
)
def test_a_campaign_takes_the_same_course(new_database, selector, params, budget):
    with new_database("sqlite", migrated=True):
        connection.cursor().execute("PRAGMA reverse_unordered_selects = ON")
        expected = outcome(study(selector, params, budget))
    with new_database("postgresql", migrated=True):
        assert outcome(study(selector, params, budget)) == expected
    assert len(expected["shown"]) > 24
