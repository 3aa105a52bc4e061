"""Runs the tests that use a database on SQLite, on PostgreSQL, or on both in one session.

A second session would cost all the imports and compiled code again.
"""

import os
import runpy
import secrets
import shutil
import sqlite3
import zlib
from collections import Counter, defaultdict
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path
from unittest import mock

import django
import pytest
from django.core.management import call_command
from django.db import connections
from filelock import FileLock

import prefbest.settings
from prefbest.database.preparing import prepare_database
from prefbest.database.statements import prepare_repeated_queries
from tests.support.services import Postgres
from tests.support.site import throwaway

VENDORS = ("sqlite", "postgresql")
#: The tests of locks, budgets, money and stored data. `--database both` runs each of them twice.
_ON_BOTH = (
    *(f"tests/judging/{folder}/" for folder in ("assessing", "counting", "crowd", "db", "jobs")),
    *("tests/prefbest/backups/", "tests/prefbest/database/", "tests/releases/"),
)


def pytest_addoption(parser):
    parser.addoption("--database", choices=[*VENDORS, "both"], default="sqlite")


def pytest_configure(config):
    for marker in (
        "once_on(vendor): `--database both` runs the test on this database alone",
        "split: `--database both` runs half of the test's cases on each database",
        "sqlite_only: about SQLite's own files or limits",
        "postgresql_only: about PostgreSQL's own locks or connections",
    ):
        config.addinivalue_line("markers", marker)


def pytest_generate_tests(metafunc):
    marked = metafunc.definition.get_closest_marker("django_db")
    if marked and "vendor" not in metafunc.fixturenames:
        metafunc.fixturenames.append("vendor")
    if "vendor" in metafunc.fixturenames:
        chosen = metafunc.config.getoption("database")
        metafunc.parametrize("vendor", VENDORS if chosen == "both" else [chosen], indirect=True)


@pytest.hookimpl(tryfirst=True)  # so that -k does not change where a case runs
def pytest_collection_modifyitems(config, items):
    chosen, values = config.getoption("database"), defaultdict(list)
    sizes = Counter((item.path, item.originalname) for item in items)

    def turn_of(item, params):
        """Alternate like a chessboard, so that each parameter value meets both databases."""
        total = zlib.crc32(item.originalname.encode())
        for name, value in params.items():
            seen = values[item.path, item.originalname, name]
            if value not in seen:
                seen.append(value)
            total += seen.index(value)
        return VENDORS[total % 2]

    def is_wanted(item):
        params = dict(item.callspec.params) if hasattr(item, "callspec") else {}
        vendor = params.pop("vendor", chosen)
        if item.get_closest_marker("sqlite_only"):
            return vendor != "postgresql"
        if item.get_closest_marker("postgresql_only"):
            return vendor != "sqlite"
        if vendor == chosen:
            return True
        if item.nodeid.startswith(_ON_BOTH):
            # A test with several cases meets both databases in different cases.
            has_cases = sizes[item.path, item.originalname] > len(VENDORS)
            return not has_cases or vendor == turn_of(item, params)
        if once := item.get_closest_marker("once_on"):
            return vendor == once.args[0]
        return vendor == (turn_of(item, params) if item.get_closest_marker("split") else "sqlite")

    items[:] = filter(is_wanted, items)


@pytest.fixture
def vendor(request):
    return request.param


@pytest.fixture(scope="session")
def postgres():
    """Shared, so take a `new_database()`. A test that stops a server starts its own."""
    with throwaway(Postgres) as server:
        yield server


@pytest.fixture
def site_database(request):
    """For real processes, which run once: a PostgreSQL's URL, or None for their own SQLite."""
    chosen = request.config.getoption("database")
    if chosen == "both" and (once := request.node.get_closest_marker("once_on")):
        chosen = once.args[0]
    return request.getfixturevalue("postgres").new_database() if chosen == "postgresql" else None


@pytest.fixture
def new_database(request, tmp_path, django_db_blocker):
    """Opens one of the test's own, in which it can commit. It has no tables, unless asked."""

    def new_database(vendor="sqlite", *, migrated=False, copy_of=None):
        if vendor == "postgresql":
            server = request.getfixturevalue("postgres")
            if not migrated:
                return using(server.new_database())
            model = request.getfixturevalue("_postgresql_connection")
            model.close()
            return using(server.new_database(model.settings_dict["NAME"]))
        path = tmp_path / f"{secrets.token_hex(4)}.sqlite3"
        if copy_of or migrated:
            shutil.copy(copy_of or request.getfixturevalue("migrated_file"), path)
        return using(f"sqlite:///{path}")

    with django_db_blocker.unblock():
        yield new_database


@pytest.fixture
def django_db_setup(request, vendor):
    """In place of pytest-django's, which knows one database."""
    with _as_default(request.getfixturevalue(f"_{vendor}_connection")):
        yield


@pytest.fixture(scope="session")
def migrated_file(pytestconfig, django_db_blocker):
    """An empty SQLite database to copy. Migrating takes seconds, so pytest's cache keeps it."""
    migrations = sorted(pytestconfig.rootpath.glob("judging/**/migrations/*.py"))
    digest = sha256(b"".join([django.__version__.encode(), *map(Path.read_bytes, migrations)]))
    path = pytestconfig.rootpath / ".pytest_cache" / f"{digest.hexdigest()[:16]}.sqlite3"
    path.parent.mkdir(exist_ok=True)
    with FileLock(path.with_name("migrating.lock")):
        if not path.exists():
            draft = path.with_name(secrets.token_hex(8))
            with django_db_blocker.unblock(), using(f"sqlite:///{draft}"):
                call_command("migrate", verbosity=0)
            draft.rename(path)
    return path


@pytest.fixture(scope="session")
def _sqlite_connection(django_test_environment, django_db_blocker, migrated_file):
    # In memory, where it outlives `close` and other threads can see it.
    with django_db_blocker.unblock(), using("sqlite://:memory:") as connection:
        connection.settings_dict["NAME"] = "file:tests?mode=memory&cache=shared"
        connection.ensure_connection()
        with closing(sqlite3.connect(f"{migrated_file.as_uri()}?immutable=1", uri=True)) as file:
            file.backup(connection.connection)
    return connection


@pytest.fixture(scope="session")
def _postgresql_connection(django_test_environment, django_db_blocker, postgres):
    with django_db_blocker.unblock(), using(postgres.new_database()) as connection:
        prepare_database()
    yield connection
    connection.close()


@contextmanager
def using(url):
    """Make this the database of every thread, set up as the site would."""
    with mock.patch.dict(os.environ, DATABASE_URL=url):
        databases = runpy.run_path(prefbest.settings.__file__)["DATABASES"]
    if url.startswith("sqlite"):  # no test cuts the power, so none need wait for the disk
        databases["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
    with mock.patch.dict(connections.settings, connections.configure_settings(databases)):
        connection = connections.create_connection("default")
    try:
        with _as_default(connection):
            prepare_repeated_queries()  # as assessors' threads do, which is the stricter way
            yield connection
    finally:
        connection.close()


@contextmanager
def _as_default(connection):
    earlier, connections["default"] = connections["default"], connection
    try:
        with mock.patch.dict(connections.settings, default=connection.settings_dict):
            yield
    finally:
        connections["default"] = earlier
