"""Divides the tests into three tiers, for options such as `pytest --tier first --tier second`.

The first tier needs only Python. The second has the tests that need another program, public data
or a running server. The third has the tests that do not fit into the time that CI has: those of
published figures, of whole collections and of Mechanical Turk.
"""

import pytest

#: A test that uses one of these fixtures is in the second tier.
_SECOND_TIER_FIXTURES = {"browser", "data", "migrated_home", "postgres", "redis_server", "site"}
#: So is every test at one of these paths, because it starts servers or takes long.
_SECOND_TIER_PATHS = (
    "tests/bandits/jit/",
    "tests/bandits/online/",
    "tests/bandits/selectors/test_definitions.py",
    "tests/bandits/simulation/",
    "tests/browser/",
    "tests/evaluation/formats/test_reader_properties.py",
    "tests/evaluation/test_published_scores.py",
    "tests/judging/campaigns/test_edits.py::test_a_judge_who_never_errs",
    "tests/judging/campaigns/test_edits.py::test_every_kind_of_edit",
    "tests/judging/crowd/test_contract.py",
    "tests/judging/crowd/test_faults.py",
    "tests/judging/crowd/test_prolific.py",
    "tests/judging/crowd/test_prolific_prices.py",
    "tests/judging/crowd/test_random_histories.py",
    "tests/judging/crowd/test_rehearsal.py",
    "tests/judging/crowd/test_restoring.py",
    "tests/judging/crowd/test_returning.py",
    "tests/judging/reports/test_claims.py",
    "tests/judging/selection/test_adaptive_campaigns.py",
    "tests/judging/selection/test_live_selectors.py",
    "tests/judging/test_state_machine.py",
    "tests/judging/web/test_every_route.py::test_no_value",
    "tests/judging/web/test_plans.py",
    "tests/judging/web/test_query_counts.py",
    "tests/judging/web/test_report_downloads.py",
    "tests/prefbest/database/test_same_on_each_database.py",
    "tests/prefbest/server/",
    "tests/prefbest/test_distributed.py",
    "tests/prefbest/test_install.py",
)
#: Published figures, and campaigns on the whole of TREC 2021.
_THIRD_TIER_PATHS = (
    "tests/bandits/adaptive/test_probabilities.py::test_probabilities_are_calibrated",
    "tests/bandits/simulation/test_published_results.py",
    "tests/judging/crowd/test_rehearsal.py::test_a_rehearsal_on_trec_topics",
    "tests/judging/test_trec_2021.py",
    "tests/prefbest/management/test_commands.py::test_a_noiseless_judge",
    "tests/prefbest/management/test_report.py::test_yans_judgments",
)


def pytest_addoption(parser):
    tiers = ["first", "second", "third"]
    parser.addoption("--tier", action="append", choices=tiers, help="default: all tiers")


@pytest.hookimpl
def pytest_collection_modifyitems(config, items):
    if wanted := config.getoption("tier"):
        items[:] = [item for item in items if _tier_of(item) in wanted]


def _tier_of(item):
    # AWS has closed Mechanical Turk, so nobody's money depends on its tests.
    if item.nodeid.startswith(_THIRD_TIER_PATHS) or "mturk" in item.nodeid:
        return "third"
    params = item.callspec.params if hasattr(item, "callspec") else {}
    second = (
        item.get_closest_marker("slow")
        or item.get_closest_marker("compiles")
        or params.get("vendor") == "postgresql"
        or _SECOND_TIER_FIXTURES.intersection(item.fixturenames)
        or item.nodeid.startswith(_SECOND_TIER_PATHS)
    )
    return "second" if second else "first"
