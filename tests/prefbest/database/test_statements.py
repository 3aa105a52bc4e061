"""Assessors' threads use prepared statements, and operators' threads take any number of values."""

import asyncio

import httpx
import pytest
from django.db import connection, transaction

from prefbest.server.threads import Threads
from tests.support.databases import using

pytestmark = pytest.mark.postgresql_only


def count_prepared(environ, start_response):
    values = 1 if environ["PATH_INFO"].startswith("/judge/") else 70_000
    with connection.cursor() as cursor:
        for _ in range(4):
            cursor.execute(f"SELECT 0 IN ({', '.join(['%s'] * values)})", list(range(values)))
        cursor.execute("SELECT count(*) FROM pg_prepared_statements")
        [count] = cursor.fetchone()
    connection.close()
    start_response("200 OK", [])
    yield b"%d" % count


@pytest.mark.parametrize(("query", "prepared"), [("", "1"), ("?server_side_binding=0", "0")])
def test_only_assessors_requests_prepare_their_queries(
    postgres, django_db_blocker, query, prepared
):
    async def get(path):
        transport = httpx.ASGITransport(site)
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            return (await client.get(path, headers={"Content-Length": "0"})).text

    with django_db_blocker.unblock(), using(postgres.new_database() + query):
        site = Threads(count_prepared, for_others=1)
        assert [asyncio.run(get(path)) for path in ("/judge/a/", "/campaigns/")] == [prepared, "0"]
        site.shutdown()


@pytest.mark.parametrize(("query", "whole_reads"), [("", 0), ("?server_side_binding=0", 10)])
def test_a_plan_that_is_kept_uses_an_index_although_its_table_is_still_empty(
    postgres, django_db_blocker, query, whole_reads
):
    counted = "SELECT seq_scan FROM pg_stat_xact_user_tables"
    with django_db_blocker.unblock(), using(postgres.new_database() + query):
        cursor = connection.cursor()
        cursor.execute("CREATE TABLE answers (id integer PRIMARY KEY, side text)")
        cursor.execute("ANALYZE answers")
        with transaction.atomic():
            [before] = cursor.execute(counted).fetchone()
            for number in range(10):
                cursor.execute("SELECT side FROM answers WHERE id = %s", [number])
            assert cursor.execute(counted).fetchone() == (before + whole_reads,)
