"""PostgreSQL knows how large a new campaign is, so it plans no query that takes quadratic time."""

import json
import time

import pytest
from django.core.management import call_command
from django.db import connection

from judging.db import turns
from judging.models import Request
from tests.support.campaigns import make

pytestmark = pytest.mark.postgresql_only


def run(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.description and cursor.fetchall()


def expected_requests(campaign):
    [plan] = json.loads(Request.objects.filter(campaign=campaign).explain(format="json"))
    return plan["Plan"]["Plan Rows"]


def test_a_series_of_transactions_renews_the_statistics_of_the_tables_that_it_fills(new_database):
    with new_database("postgresql", migrated=True):
        earlier = make([20], name="earlier")
        run("ANALYZE")
        campaign = make([200] * 4)
        assert campaign.requests.count() == 2800
        deadline = time.monotonic() + 30  # PostgreSQL counts the new rows with some delay
        while expected_requests(campaign) < 2000 and time.monotonic() < deadline:
            with turns.one_turn():
                time.sleep(0.1)
        assert expected_requests(campaign) >= 2000
        assert expected_requests(earlier) < 200


def test_autovacuum_is_set_to_notice_a_small_share_of_new_rows_unless_it_was_tuned(new_database):
    settings = "SELECT reloptions FROM pg_class WHERE relname = '{}'".format
    with new_database("postgresql", migrated=True):
        run("ALTER TABLE judging_slot SET (autovacuum_analyze_scale_factor = 0.5)")
        call_command("migrate", verbosity=0)
        assert run(settings("judging_judgment")) == [(["autovacuum_analyze_scale_factor=0.002"],)]
        assert run(settings("judging_slot")) == [(["autovacuum_analyze_scale_factor=0.5"],)]
        assert run(settings("auth_user")) == [(None,)]


def test_a_role_that_does_not_own_the_tables_can_still_migrate(new_database):
    with new_database("postgresql", migrated=True):
        run("ALTER TABLE judging_slot RESET (autovacuum_analyze_scale_factor)")
        run("SET ROLE pg_read_all_data")
        call_command("migrate", verbosity=0)
        run("RESET ROLE")
        assert run("SELECT reloptions FROM pg_class WHERE relname = 'judging_slot'") == [(None,)]
