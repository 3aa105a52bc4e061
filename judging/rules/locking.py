from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from judging.models import Assessor, Campaign


@contextmanager
def locked(campaign: Campaign) -> Iterator[None]:
    """A transaction in which nobody else changes the campaign, which is read afresh.

    PostgreSQL locks the row. SQLite's immediate transactions lock the whole file.
    """
    with transaction.atomic():
        campaign.refresh_from_db(from_queryset=Campaign.objects.select_for_update())
        yield


@contextmanager
def locked_assessor(assessor: Assessor) -> Iterator[Campaign]:
    """Lock an assessor's campaign, and read both afresh."""
    campaign = assessor.campaign
    with locked(campaign):
        assessor.refresh_from_db()
        assessor.campaign = campaign
        yield campaign
