"""What every selector in the registry must do."""

import json
import random
from pathlib import Path

import pytest

from bandits import create_selector, restore_selector
from bandits.registry import SELECTORS
from evaluation import InputError

every_selector = pytest.mark.parametrize("name", SELECTORS)
JUDGES = {
    "ordered": lambda duel: min(duel.first, duel.second),
    "cyclic": lambda duel: duel.first if (duel.first - duel.second) % 2 else duel.second,
    "tied": lambda duel: random.Random(duel.id).choice([duel.first, duel.second]),
}


def play(selector, judge, between=lambda selector: selector, order=list):
    asked = []
    while not selector.done:
        duels = selector.ask()
        assert duels, "it is neither done nor asking"
        asked += duels
        for duel in order(duels):
            selector.tell(duel.id, judge(duel))
            selector = between(selector)
    return asked, selector


@every_selector
@pytest.mark.parametrize("judge", JUDGES)
@pytest.mark.parametrize("size", [0, 1, 2, 3, 9, 10, 11, 40])
def test_it_ends_with_an_answer(name, judge, size):
    asked, selector = play(create_selector(name, size, seed=size), JUDGES[judge])
    assert all(duel.first != duel.second for duel in asked)
    assert len({duel.id for duel in asked}) == len(asked)
    assert sorted(item for tier in selector.standings() for item in tier) == list(range(size))
    assert bool(selector.best()) == bool(size)
    assert selector.ask() == []
    assert selector.forecast() == (0, 0)


@every_selector
def test_the_seed_decides_the_duels(name):
    def duels(seed):
        return play(create_selector(name, 30, seed=seed), JUDGES["tied"])[0]

    assert duels(1) == duels(1) != duels(2)


@every_selector
def test_saving_and_reordering_change_nothing(name):
    def through_json(selector):
        return restore_selector(json.loads(json.dumps(selector.state())))

    asked, plain = play(create_selector(name, 25, seed=3), JUDGES["tied"])
    again, saved = play(create_selector(name, 25, seed=3), JUDGES["tied"], through_json, reversed)
    assert (again, saved.standings()) == (asked, plain.standings())


@every_selector
def test_ask_keeps_its_limit_and_hands_out_a_duel_once(name):
    selector = create_selector(name, 20, seed=0)
    assert selector.ask(0) == []
    assert selector.ask(3) + selector.ask() == create_selector(name, 20, seed=0).ask()


@every_selector
def test_a_withdrawn_outcome_leaves_no_trace(name):
    _, clean = play(create_selector(name, 20, seed=0), JUDGES["ordered"])
    asked, selector = play(
        create_selector(name, 20, seed=0), lambda d: d.second if d.id == 0 else d.first
    )
    selector.withdraw(0)
    assert (selector.done, selector.outcome(0)) == (False, None)
    selector.tell(0, asked[0].first)
    assert play(selector, JUDGES["ordered"])[1].state() == clean.state()


@every_selector
def test_impossible_outcomes_are_refused(name):
    selector = create_selector(name, 5, seed=0)
    with pytest.raises(ValueError, match="not been asked"):
        selector.tell(0, 0)
    duel = selector.ask(1)[0]
    with pytest.raises(ValueError, match="not in duel"):
        selector.tell(duel.id, 99)
    selector.tell(duel.id, duel.first)
    with pytest.raises(ValueError, match="already"):
        selector.tell(duel.id, duel.second)


@every_selector
def test_state_from_a_later_release_is_refused(name):
    state = create_selector(name, 5, seed=0).state()
    with pytest.raises(InputError, match="Upgrade"):
        restore_selector(state | {"version": state["version"] + 1})


@every_selector
def test_the_docs_list_it_with_its_parameters(name):
    docs = (Path(__file__).parents[2] / "docs/selectors.md").read_text(encoding="utf-8")
    assert f"| `{name}` | {SELECTORS[name].summary} |" in docs
    for parameter in SELECTORS[name].parameters:
        assert f"| `{parameter.name}` | {parameter.default} | {parameter.help} |" in docs


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("clark", {}, "no selector 'clark'. Choose from: clarke"),
        ("clarke", {"k": 1}, "no parameter 'k'. It has: n, m, finals"),
        ("clarke", {"n": "2.5"}, "n must be a whole number from 1"),
        ("clarke", {"m": 0}, "m must be a whole number from 1"),
    ],
)
def test_wrong_settings_are_named(name, params, message):
    with pytest.raises(InputError, match=message):
        create_selector(name, 5, seed=0, params=params)
