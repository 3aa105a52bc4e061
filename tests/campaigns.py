"""Campaigns driven through the rules, in this process."""

from datetime import timedelta

from django.utils import timezone

from judging.creation.drafts import Files, read_draft
from judging.creation.storing import create_campaign
from judging.models import Assessor, Campaign, Task
from judging.results.exports import EXPORTS
from judging.rules.answers import record_answer
from judging.rules.assessors import invite
from judging.rules.leases import end_task, expire_leases, start_task
from judging.rules.outside import add_judgments, request_lines
from judging.rules.rounds import advance_campaign
from tests.collection import collection, source, truthful_answers


def create(files, **settings):
    campaign = Campaign(**{"name": "study", "seed": 1, **settings})
    create_campaign(campaign=campaign, draft=read_draft(campaign, files))
    advance_campaign(campaign=campaign)
    return campaign


def sources(contents, runs=None):
    runs = [source(content, name) for name, content in (runs or {}).items()]
    return Files(runs=runs, **{name: source(content, name) for name, content in contents.items()})


def make(sizes, tests=30, runs=None, **settings):
    return create(sources(collection(sizes, tests), runs), **settings)


def invited(campaign, *labels):
    assessors = invite(campaign=campaign, labels=labels)
    return assessors[0] if len(labels) == 1 else assessors


def crowd_worker(campaign, label):
    return campaign.assessors.create(label=label, kind=Assessor.Kind.CROWD, token=label)


def answer(assessor, slot, first_won=True):
    """The first side is the right answer, in test and target pairs alike."""
    left_won = first_won == slot.first_on_left
    return record_answer(assessor=assessor, token=slot.token, left_won=left_won)


def targets(task):
    return list(task.slots.filter(test_pair=None))


def checks(task):
    return list(task.slots.filter(pair=None))


def do_task(assessor, misses=0, truthful=True):
    task = start_task(assessor=assessor)
    if task:
        for slot in targets(task):
            answer(assessor, slot, truthful)
        for number, slot in enumerate(checks(task)):
            answer(assessor, slot, number >= misses)
        end_task(assessor=assessor, task_id=task.pk)
        advance_campaign(campaign=assessor.campaign)
    return task


def work_until_idle(*assessors):
    while [assessor for assessor in assessors if do_task(assessor)]:
        pass


def expire(task):
    Task.objects.filter(pk=task.pk).update(expires_at=timezone.now() - timedelta(seconds=1))
    expire_leases(campaign=task.assessor.campaign)


def requests(campaign):
    return list(request_lines(campaign))


def add(campaign, content, again=True):
    added = add_judgments(campaign=campaign, source=source(content), again=again)
    advance_campaign(campaign=campaign)
    return added


def judge_by_files(campaign):
    while lines := requests(campaign):
        add(campaign, truthful_answers(lines))


def export(campaign, kind):
    return list(EXPORTS[kind].lines(campaign))


def true_best(sizes):
    return [f"t{t} Q0 t{t}d000 1" for t in range(len(sizes))]
