import shutil

import pytest

from prefbest.database.preparing import prepare_database
from tests.releases.study import DATABASE, RELEASES
from tests.support.databases import using


@pytest.fixture(scope="session")
def _upgraded_file(tmp_path_factory, django_db_blocker):
    path = shutil.copy(RELEASES[0] / DATABASE, tmp_path_factory.mktemp("upgraded"))
    with django_db_blocker.unblock(), using(f"sqlite:///{path}"):
        prepare_database()
    return path


@pytest.fixture
def study(new_database, _upgraded_file):
    """A half-judged study in a SQLite file."""
    with new_database(copy_of=_upgraded_file):
        yield
