"""Orders the tests so that pytest's workers end together, and compile each function only once."""

import os

import pytest

_LONGEST = (
    "tests/browser/test_campaign.py",
    "tests/browser/test_every_page.py",
    "tests/browser/test_whole_study.py",
    "tests/prefbest/server/test_faults.py",
    "tests/prefbest/server/test_serve.py",
    "tests/prefbest/test_install.py",
)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Give the first worker the tests that compile, and the others the longest tests.

    Each worker starts with an equal share, and an idle worker takes the last tests of another.
    Whatever would compile the same functions as the first worker therefore goes at the very end.
    """
    yield
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
    if workers == 1:
        return
    share = len(items) // workers
    longest, bandits, docs, others = [], [], [], []
    kinds = ((_LONGEST, longest), ("tests/bandits/", bandits), ("tests/docs/", docs), ("", others))
    for item in items:
        next(kind for paths, kind in kinds if item.nodeid.startswith(paths)).append(item)
    items[:] = bandits[:share] + others + docs + bandits[share:]
    for worker in range(1, workers):
        start = worker * share + share // 4
        items[start:start] = longest[worker - 1 :: workers - 1]
