"""Invited assessors on the real pools, with the default settings but longer tasks."""

import pytest

from evaluation.formats.source import as_source
from judging.campaigns.drafts import Files
from judging.models import Judgment
from judging.results.progress import Phase, phase
from tests.support.campaigns import create, do_task_at_once, invited, work_until_idle


@pytest.fixture(autouse=True)
def _database(new_database, vendor):
    """The test commits to a database of its own, as a real campaign does."""
    with new_database(vendor, migrated=True):
        yield


@pytest.mark.parametrize("people", [1, 2])
def test_invited_assessors_finish_and_no_answer_is_wasted(data, people):
    names = ("topics.tsv", "passages.tsv.gz", "qrels.txt")
    files = Files(*(as_source(data / "dl21-passage" / name) for name in names))
    campaign = create(files, task_size=100)
    assessors = [invited(campaign, f"p{number}") for number in range(people)]
    work_until_idle(*assessors, work=do_task_at_once)
    assert phase(campaign) == Phase.FINISHED
    assert [topic.best for topic in campaign.topics.all()] == [[0]] * 53
    assert not Judgment.objects.filter(counted=False).exists()
