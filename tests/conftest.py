import gc
import os
import shutil
import signal
from pathlib import Path

import pytest

from tests.support.chat_endpoint import ChatEndpoint
from tests.support.services import Redis
from tests.support.site import Site, throwaway

pytest_plugins = [
    "tests.support.databases",
    "tests.support.datasets",
    "tests.support.order",
    "tests.support.tiers",
]


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would the processes that tests interrupt.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the same holds for a hangup under nohup


def pytest_collection_finish():
    gc.freeze()  # or every full collection walks all the tests and the libraries that they import
    gc.set_threshold(50_000)


def pytest_make_parametrize_id(val):
    """Archives hold the time, and workers refuse to run if their tests' names differ."""
    return "bytes" if isinstance(val, bytes) else None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"No test may be skipped in CI. {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("PREFBEST_TEST_DATA")
    if not folder:
        pytest.skip(
            "PREFBEST_TEST_DATA does not name the public data (see docs/development/testing.md)"
        )
    return Path(folder).resolve()


@pytest.fixture
def write(tmp_path):
    def write(content, name="file.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def site(tmp_path, site_database):
    with Site(tmp_path, database_url=site_database) as site:
        yield site


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory, migrated_file):
    """A data folder to copy, because migrating takes seconds."""
    home = tmp_path_factory.mktemp("home")
    shutil.copy(migrated_file, home / "prefbest.sqlite3")
    return home


@pytest.fixture
def migrated_site(tmp_path, site_database, migrated_home):
    """Like `site`, but its SQLite database is already migrated."""
    with Site(tmp_path, database_url=site_database) as site:
        shutil.copytree(migrated_home, site.home)
        yield site


@pytest.fixture
def chat_endpoint():
    with ChatEndpoint() as endpoint:
        yield endpoint


@pytest.fixture
def redis_server():
    with throwaway(Redis) as server:
        yield server
