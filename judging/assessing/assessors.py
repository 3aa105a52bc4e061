"""What the operator can do to assessors: invite, revoke, exclude and reinstate them."""

import secrets
from collections.abc import Iterable

from django.db.models import Q

from judging.assessing.ending import apply_status
from judging.assessing.rating import failed_status
from judging.assessing.status import RATING_COST, first_status, record_of, update_status
from judging.counting.reconciling import reconcile_campaign
from judging.db.backlog import Backlog, changing_in_full, deferrable
from judging.db.changes import changing_assessor
from judging.db.locks import lock_open_tasks, locked_assessor
from judging.models import Assessor, Campaign
from judging.refusals import NameTakenError, WrongStateError
from judging.text.names import checked_name


def invite(*, campaign: Campaign, labels: Iterable[str]) -> list[Assessor]:
    """Return an assessor with a working link for each label. An existing link is kept."""
    with changing_in_full(campaign):
        require_judgeable(campaign)
        labels = [checked_name(label, "An assessor's label") for label in labels]
        known = {each.label: each for each in campaign.assessors.all()}
        for assessor in (known[label] for label in labels if label in known):
            _refuse_if_label_is_not_free(assessor)
        backlog = Backlog(campaign)
        backlog.add_rows(
            _give_links,
            list(dict.fromkeys(labels)),
            lambda label: RATING_COST if label in known else 1,
        )
        backlog.add(reconcile_campaign, 0)
        backlog.begin()
    known = {each.label: each for each in campaign.assessors.all()}
    return [known[label] for label in labels]


@deferrable
def _give_links(campaign: Campaign, rows: list[str]) -> None:
    known = {each.label: each for each in campaign.assessors.filter(label__in=rows)}
    for assessor in known.values():
        if not assessor.token:
            assessor.kind, assessor.token = Assessor.Kind.INVITED, _new_token()
            assessor.save(update_fields=["kind", "token"])
            update_status(assessor)
    first = {"kind": Assessor.Kind.INVITED, "status": first_status(campaign)}
    campaign.assessors.bulk_create(
        Assessor(campaign=campaign, label=label, token=_new_token(), **first)
        for label in rows
        if label not in known
    )


def replace_link(*, assessor: Assessor) -> None:
    """Give the assessor a new link in place of the old one.

    This is a single step, because a moment without a link could close finals that wait for them.
    """
    with changing_assessor(assessor):
        if assessor.token:
            assessor.token = _new_token()
            assessor.save(update_fields=["token"])


def revoke(*, assessor: Assessor) -> None:
    """Stop the assessor's link from working, and stop waiting for them. Their answers are kept."""
    with changing_in_full(assessor.campaign), locked_assessor(assessor):
        assessor.token, assessor.judges_by_file = None, False
        assessor.save(update_fields=["token", "judges_by_file"])
        apply_status(assessor)


def expect_files_from(*, campaign: Campaign, label: str) -> Assessor:
    """Make pairs wait for this assessor's files, as they wait for an invited assessor's answers."""
    return expect_files_from_all(campaign=campaign, labels=[label])[0]


def expect_files_from_all(*, campaign: Campaign, labels: list[str]) -> list[Assessor]:
    """Do as `expect_files_from` does for each of these labels, or for none."""
    with changing_in_full(campaign):
        campaign.refuse_if_simulated()
        labels = [checked_name(label, "An assessor's label") for label in labels]
        known = assessors_called(campaign, labels)
        for assessor in known.values():
            _refuse_if_label_is_not_free(assessor)
            if assessor.status == Assessor.Status.EXCLUDED:
                raise WrongStateError(
                    f"{assessor.label} is excluded, so their answers would not count."
                )
        if new := [assessor for assessor in known.values() if not assessor.judges_by_file]:
            lock_open_tasks(new)
            for assessor in new:
                assessor.judges_by_file = True
            campaign.assessors.filter(label__in=known).update(judges_by_file=True)
            campaign.batches.filter(awaited_judge__in=known).update(awaited_judge="")
            reconcile_campaign(campaign)
    return [known[label] for label in labels]


def decide(*, assessor: Assessor, decision: Assessor.Decision) -> None:
    """Record the operator's decision on whether an assessor's answers count.

    Reinstating someone whom the operator excluded undoes that exclusion. Reinstating someone whom
    the test pairs excluded or hold back excuses their test pairs so far. Later test pairs rate them
    in both cases. Only `IGNORE_TESTS` switches the test pairs off.
    """
    with changing_in_full(assessor.campaign), locked_assessor(assessor):
        refuse_if_imported(assessor)
        if decision == Assessor.Decision.REINSTATE:
            decision = _reinstate(assessor)
        assessor.decision = decision
        if decision == Assessor.Decision.NONE:
            assessor.excused_tests_answered = assessor.excused_tests_right = 0
        assessor.save(update_fields=["decision", "excused_tests_answered", "excused_tests_right"])
        update_status(assessor)
        apply_status(assessor)


def reinstate(*, assessor: Assessor) -> None:
    """End the assessor's exclusion. A second call, as from a double click, changes nothing."""
    with changing_in_full(assessor.campaign), locked_assessor(assessor):
        if assessor.status == Assessor.Status.EXCLUDED or _was_imported(assessor):
            decide(assessor=assessor, decision=Assessor.Decision.REINSTATE)


def assessors_called(campaign: Campaign, labels: list[str]) -> dict[str, Assessor]:
    """Return the assessor of each of these checked labels, who is created if need be.

    One label is one person, whether they judge in the browser or in added files.
    """
    known = {each.label: each for each in campaign.assessors.filter(label__in=set(labels))}
    new = [outside_assessor(campaign, each) for each in dict.fromkeys(labels) if each not in known]
    return known | {each.label: each for each in Assessor.objects.bulk_create(new)}


def outside_assessor(campaign: Campaign, label: str) -> Assessor:
    """Return an unsaved assessor who is known only by name, from a file."""
    kind, status = Assessor.Kind.OUTSIDE, Assessor.Status.GOOD
    return Assessor(campaign=campaign, label=label, kind=kind, status=status)


def require_judgeable(campaign: Campaign) -> None:
    """Refuse to make links for a campaign that has nothing to show to assessors."""
    campaign.refuse_if_simulated()
    # An extension asks only for pairs whose texts it has.
    if campaign.is_only_imported:
        without_text = campaign.topics.filter(Q(text="") | Q(items__text=""))
        if without_text.exists():
            raise WrongStateError(
                f"{campaign.name} was imported without all its texts, and has nothing to judge. "
                "Extend it first, giving the texts that are needed."
            )


def require_link(assessor: Assessor) -> None:
    """Refuse to replace the link of an assessor who has none."""
    if assessor.kind != Assessor.Kind.INVITED or not assessor.token:
        raise WrongStateError(f"{assessor.label} has no link to replace.")


def require_revocable(assessor: Assessor) -> None:
    """Refuse to revoke a crowd worker, whose place on the platform decides whether they judge."""
    if assessor.kind == Assessor.Kind.CROWD:
        raise WrongStateError(
            f"{assessor.label} is a crowd worker, so they have no link to revoke."
        )


def refuse_if_imported(assessor: Assessor) -> None:
    """Refuse to decide on an assessor whose judgments came with an imported campaign."""
    if _was_imported(assessor):
        raise WrongStateError(
            f"The judgments of {assessor.label} were imported, and the best passages were "
            "fixed from all of them then. To leave someone out, import the file without them."
        )


def _reinstate(assessor: Assessor) -> Assessor.Decision:
    """Excuse the assessor's test pairs if that is needed, and return the decision to store."""
    record = record_of(assessor)
    if assessor.decision == Assessor.Decision.EXCLUDE and not assessor.excused_tests_answered:
        failed = failed_status(assessor.campaign, assessor.kind, record)
        if failed != Assessor.Status.EXCLUDED:
            return Assessor.Decision.NONE
    assessor.excused_tests_answered, assessor.excused_tests_right = record.answered, record.right
    return Assessor.Decision.REINSTATE


def _refuse_if_label_is_not_free(assessor: Assessor) -> None:
    if assessor.kind == Assessor.Kind.CROWD or _was_imported(assessor):
        whose = "a crowd worker's" if assessor.kind == Assessor.Kind.CROWD else "an imported"
        raise NameTakenError(f"{assessor.label} is {whose} label. Choose another.")


def _was_imported(assessor: Assessor) -> bool:
    campaign = assessor.campaign
    if not campaign.imported:
        return False
    imported = campaign.batches.order_by("pk").first()
    return imported is not None and assessor.judgments.filter(batch=imported).exists()


def _new_token() -> str:
    return secrets.token_urlsafe(24)
