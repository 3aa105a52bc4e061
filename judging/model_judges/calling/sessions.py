"""Starting and ending a session, which is one order to call a model.

The process that makes the calls holds a claim on the model, so no two processes send one prompt.
"""

import time
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from evaluation.formats.preferences import Preference
from judging.db.backlog import Backlog, deferrable, prepared_by, record_new_material
from judging.db.locks import locked
from judging.db.snapshots import snapshot
from judging.jobs.claims import Claim
from judging.model_judges.calling.quotes import Quote, judge_for
from judging.model_judges.scores import plan_scoring
from judging.model_judges.votes import written_judgments
from judging.models import Batch, Campaign, ModelJudge, ModelJudgment, ModelSession
from judging.refusals import WrongStateError

State = ModelSession.State
#: A killed process holds up the next session for this long. A living one renews its claim often.
CLAIM_TIME = timedelta(seconds=10)
_LINES_PER_ROW = 20
_INTERRUPTED = "The command was interrupted. Its replies are stored, so another can go on."


def start_session(*, quote: Quote, endpoint_name: str = "") -> ModelSession:
    """Store the session that a quote describes.

    With the name of one of the site's endpoints, a background worker makes the calls. Otherwise
    the caller must make them at once, as `running.call_now` does.
    """
    campaign, order = quote.judge.campaign, quote.order
    if not endpoint_name:
        _wait_for_killed_process(quote.judge)
    end_abandoned_sessions(campaign=campaign)
    with locked(campaign):
        judge = judge_for(campaign, order)
        if judge.pk and (judge.sessions.running().exists() or _is_claimed(judge)):
            raise WrongStateError(
                f"{judge.label} is being called already. Wait for that to end, or stop it on the "
                "campaign's Models tab."
            )
        judge.save()
        return judge.sessions.create(
            endpoint_name=endpoint_name,
            opponents=order.opponents,
            retry=order.retry,
            quoted_calls=quote.calls,
            max_calls=order.max_calls,
            max_spend=quote.max_spend,
        )


def stop_sessions(*, sessions: QuerySet[ModelSession], message: str) -> None:
    """Have no more calls sent. The replies that are on their way are still stored."""
    sessions.filter(state=State.RUNNING).update(state=State.STOPPED, message=message)


def end_session(*, session: ModelSession, state: str, message: str = "") -> None:
    """Record how the session ended, and have the items scored by the model's answers.

    This is one short transaction, so the caller's claim cannot lapse. It may leave a backlog.
    """
    judge, campaign = session.judge, session.judge.campaign
    backlog = Backlog(campaign)
    backlog.add_rows(_restore_answers, _answers_without_judgment(judge), label=judge.label)
    backlog.add(_write_lines, judge.replies.count() // _LINES_PER_ROW, label=judge.label)
    plan_scoring(backlog, campaign, judge.label)
    with locked(campaign):
        judge.sessions.running().filter(pk=session.pk).update(state=state, message=message)
        backlog.begin()
        record_new_material(campaign)
    session.refresh_from_db()


def end_abandoned_sessions(*, campaign: Campaign | None = None) -> None:
    """End the sessions whose process was killed, unless a background worker will resume them."""
    now = timezone.now()
    # A process that ends well clears its claim, so a lapsed claim is a killed process's.
    lapsed = Q(judge__claimed_until__lt=now)
    never_begun = Q(judge__claimed_until=None, started_at__lt=now - CLAIM_TIME)
    of_command = Q(lapsed | never_begun, state=State.RUNNING, endpoint_name="")
    sessions = ModelSession.objects.filter(of_command | Q(lapsed, state=State.STOPPED))
    for session in sessions.filter(judge__campaign=campaign) if campaign else sessions:
        if (claim := Claim(session.judge, CLAIM_TIME)).take():
            end_session(session=session, state=State.STOPPED, message=_INTERRUPTED)
            claim.release()


def waiting_sessions() -> QuerySet[ModelSession]:
    """Return the sessions that were started on a page, and that no background worker is running."""
    free = Q(judge__claimed_until=None) | Q(judge__claimed_until__lt=timezone.now())
    return ModelSession.objects.running().filter(free).exclude(endpoint_name="")


def require_no_calls(judges: QuerySet[ModelJudge], action: str) -> None:
    """Refuse while one of these models is being called. `action` is like "delete the campaign"."""
    for judge in judges:
        if _is_claimed(judge) or judge.sessions.running().exclude(endpoint_name="").exists():
            raise WrongStateError(f"{judge.label} is being called. Stop that before you {action}.")


def answers_batch(judge: ModelJudge) -> Batch:
    """Return the batch for the answers of the model's endpoint, which is made if it is new."""
    batch, _ = Batch.objects.defer("lines").get_or_create(
        model_judge=judge,
        from_endpoint=True,
        withdrawn_at=None,
        defaults={"campaign_id": judge.campaign_id, "name": judge.label},
    )
    return batch


def _answers_without_judgment(judge: ModelJudge) -> list[tuple[int, int, float]]:
    """Return the stored answers that were withdrawn. A session brings them back for free."""
    judgments = ModelJudgment.objects.filter(batch__model_judge=judge, batch__from_endpoint=True)
    with snapshot():
        present = set(judgments.values_list("left", "right"))
        replies = judge.replies.order_by("pk").values_list("left", "right", "left_wins")
        return [
            (left, right, left_wins)
            for left, right, left_wins in replies
            if left_wins is not None and (left, right) not in present
        ]


@deferrable
def _restore_answers(campaign: Campaign, rows: list[tuple[int, int, float]], label: str) -> None:
    batch = answers_batch(campaign.model_judges.get(label=label))
    # The end of an earlier session may have put the same rows in the backlog.
    stored = batch.model_judgments.filter(left__in={left for left, _, _ in rows})
    present = set(stored.values_list("left", "right"))
    ModelJudgment.objects.bulk_create(
        ModelJudgment(batch=batch, left_id=left, right_id=right, left_wins=left_wins)
        for left, right, left_wins in rows
        if (left, right) not in present
    )


def _lines_of_answers(campaign: Campaign, label: str) -> dict[int, str]:
    """Return the endpoint's answers as the lines of a file, by the id of their batch."""
    own = campaign.batches.filter(model_judge__label=label, from_endpoint=True, withdrawn_at=None)
    return {
        batch.pk: "".join(
            Preference(*row).as_line() + "\n"
            for row in written_judgments(batch.model_judgments.all(), campaign)
        )
        for batch in own.defer("lines")
    }


@prepared_by(_lines_of_answers)
@deferrable
def _write_lines(campaign: Campaign, label: str, prepared: dict[int, str]) -> None:
    for batch_id, lines in prepared.items():
        campaign.batches.filter(pk=batch_id).update(lines=lines)


def _is_claimed(judge: ModelJudge) -> bool:
    return ModelJudge.objects.filter(pk=judge.pk, claimed_until__gt=timezone.now()).exists()


def _wait_for_killed_process(judge: ModelJudge) -> None:
    """Wait until the model's claim lapses or is renewed, which shows whether its holder lives."""
    held = ModelJudge.objects.filter(pk=judge.pk or 0, claimed_until=judge.claimed_until)
    while held.filter(claimed_until__gt=timezone.now()).exists():
        time.sleep(0.2)
