"""Deleting a campaign with everything in it."""

from django.db.models import Q
from django.utils import timezone

from judging.db import hidden
from judging.db.changes import changing_without_revision
from judging.db.snapshots import snapshot
from judging.model_judges.calling.sessions import require_no_calls
from judging.models import Campaign, Task
from judging.models.access import ApiWrite
from judging.refusals import WrongStateError
from judging.results.models import model_records
from judging.text.wording import count_of


@snapshot()
def what_deleting_loses(campaign: Campaign) -> list[str]:
    """Return a phrase for each kind of thing that would be deleted, such as "12 topics"."""
    judgments = campaign.judgments
    losses = [
        f"{count_of(judgments.count(), 'judgment')}, "
        f"of which {judgments.filter(counted=True).count():,} are counted",
        f"{count_of(campaign.topics.count(), 'topic')}, with the passages, qrels and test pairs",
        f"{count_of(campaign.runs.count(), 'run')}, and the report",
        f"{count_of(campaign.assessors.count(), 'assessor')}, and every link for judging",
    ]
    if campaign.compares_systems:
        losses[1:3] = [
            f"{count_of(campaign.topics.count(), 'question')}, with any test pairs",
            f"{count_of(campaign.systems.count(), 'system')}, with the answers and the report",
        ]
    if open_tasks := Task.objects.filter(assessor__campaign=campaign, ended_at=None).count():
        losses.append(f"{count_of(open_tasks, 'task')} that assessors are working on now")
    if models := model_records(campaign):
        judged = count_of(sum(model.judgments for model in models), "judgment")
        losses.append(f"{judged} by {count_of(len(models), 'model')}, with any stored replies")
    if campaign.publications.exists():
        losses.append("the ledger of what crowd workers were paid")
    return losses


def require_crowd_work_ended(campaign: Campaign, action: str) -> None:
    """Refuse while crowd work is on offer or unpaid. `action` is a word such as "deleted"."""
    if campaign.publications.filter(stopped_at=None).exists():
        raise WrongStateError(
            f"{campaign.name} cannot be {action} while it is on offer to crowd workers. "
            "Stop publishing first, and wait until everyone is paid."
        )
    if campaign.publications.filter(Q(settled_at=None) | Q(assignments__settled=False)).exists():
        raise WrongStateError(
            f"{campaign.name} cannot be {action} while crowd workers are owed money, or may still "
            "earn some. The ledger on its Crowd tab shows what is left to pay."
        )


def delete_campaign(*, campaign: Campaign) -> None:
    """Make the campaign vanish, and then delete all its rows. Only a backup can bring it back."""
    with changing_without_revision(campaign):
        require_crowd_work_ended(campaign, "deleted")
        require_no_calls(campaign.model_judges.all(), "delete the campaign")
        # This waits for the answers that are being stored, which lock only their task.
        open_tasks = Task.objects.filter(assessor__campaign=campaign, ended_at=None)
        open_tasks.update(ended_at=timezone.now())
        # Links and background work must not find the rows that are left for the moment.
        campaign.assessors.exclude(token=None).update(token=None)
        campaign.account_links.all().delete()
        campaign.publications.update(due_at=None)
        # The API's stored replies may hold the campaign's texts and secret links.
        ApiWrite.objects.filter(campaign_id=campaign.pk).update(reply="", campaign_deleted=True)
        name, discard_at = hidden.hiding(hidden.TIME_TO_DELETE)
        Campaign.objects.filter(pk=campaign.pk).update(name=name, discard_at=discard_at)
    hidden.discard(campaign.pk)
    hidden.discard_abandoned_campaigns()
