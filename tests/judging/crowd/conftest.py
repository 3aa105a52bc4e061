"""Fixtures that give a test a campaign on each emulated platform."""

from functools import cache

import boto3
import pytest
from django.test import Client

from judging.crowd.emulators import LinkEmulator, MTurkEmulator, ProlificEmulator
from judging.crowd.platforms import PLATFORMS, retrying
from judging.crowd.platforms.base import ApiPlatform
from tests.support.market import Market

_one_session = cache(boto3.Session)


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(retrying, "_PAUSES", [0] * len(retrying._PAUSES))


@pytest.fixture
def one_try(no_pauses, monkeypatch):
    """Turn retries off, so that a single fault leaves the result of publishing unknown."""
    monkeypatch.setattr(retrying, "_PAUSES", [])


@pytest.fixture
def mturk(db, monkeypatch):
    # Each emulator has a new port and so a new client, whose session would read all its data again.
    monkeypatch.setattr(boto3, "Session", _one_session)
    with MTurkEmulator() as emulator:
        yield Market("mturk", emulator)


@pytest.fixture
def prolific(db):
    with ProlificEmulator() as emulator:
        yield Market("prolific", emulator)


@pytest.fixture
def link(db):
    return Market("link", LinkEmulator())


@pytest.fixture(
    params=[name for name in sorted(PLATFORMS) if issubclass(PLATFORMS[name], ApiPlatform)]
)
def market(request, db):
    """Run the test on each platform that has an API."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=sorted(PLATFORMS))
def any_market(request, db):
    return request.getfixturevalue(request.param)


@pytest.fixture
def operator(django_user_model):
    client = Client()
    client.force_login(django_user_model.objects.create_user("operator"))
    return client


@pytest.fixture(autouse=True)
def _database():
    """Some crowd tests need no database, and others open their own, so each asks for itself."""
