"""`requests`, `add` and `judge`."""

from itertools import count

import httpx
import pandas as pd
import pytest

import prefbest
from judging.models import Judgment, ModelJudgment
from prefbest.client.functions import ModelsAnswer
from tests.support.client import lowest_id, material, truthful

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_a_second_opinion_that_agrees_counts_but_a_cell_that_is_run_twice_does_not(connected):
    study = connected.create("study", **material([2]))
    first, _ = study.requests()
    assert first == (
        "t0",
        "question t0",
        first.left,
        first.right,
        *(f"text of {d}" for d in first[2:4]),
    )
    answer = truthful([first])
    study.add(answer)

    assert connected.campaign("study").requests() == [first]
    with pytest.raises(prefbest.Error, match="the line is by ada"):
        study.add([(*answer[0], "ada")], assessor="bo")
    assert connected.campaign("study").add(answer)["total"] == 2
    with pytest.raises(prefbest.Error, match="all its judgments were already added"):
        study.add(answer)
    assert (study.status()["judgments"], len(study.judgments(uncounted=True))) == (2, 2)
    assert study.best() == {"t0": ["t0d0"]}


def test_answers_from_a_file_do_not_count_again_as_rows(connected, write):
    study = connected.create("study", **material([2]))
    rows = truthful(study.requests())
    study.add(write("".join(" ".join(row) + "\n" for row in rows)))
    with pytest.raises(prefbest.Error, match="already added"):
        study.add(rows)


def test_rows_that_are_left_out_as_repeats_bring_a_warning_whose_advice_works(connected):
    study = connected.create("study", **material([2]))
    row = ("t0", "t0d0", "t0d1", "t0d0")
    study.add([row])
    with pytest.warns(UserWarning, match="Left out 1 judgment.* withdraw file 2"):
        study.add([row, ("t0", "t0d0", "t0d1", "t0d1")])
    study.withdraw(2)
    assert study.add([row], again=True)["total"] == 2


def test_a_refusal_names_a_command_as_it_is_typed(study):
    with pytest.raises(prefbest.Error, match="`prefbest requests --assessor`"):
        study.add([("t0", "t0d0", "t0d1", side, "ada") for side in ("left", "right")])


@pytest.mark.parametrize(("before", "meanwhile"), [(True, False), (False, True)])
def test_no_judgment_is_repeated_or_skipped_when_an_earlier_page_changes(
    study, network, monkeypatch, before, meanwhile
):
    study.add(truthful(study.requests()))
    others = study.judgments().values.tolist()[1:]
    oldest = Judgment.objects.filter(pk=Judgment.objects.earliest("pk").pk)
    oldest.update(pending=before, counted=not before)

    def after_a_change(deliver):
        oldest.update(pending=meanwhile, counted=not meanwhile)
        return deliver()

    monkeypatch.setattr("prefbest.client.api._PAGE_SIZE", 4)
    network.faults += [lambda deliver: deliver(), after_a_change]
    assert study.judgments().values.tolist()[0 if before else 1 :] == others


@pytest.mark.parametrize("arrives", [False, True])
@pytest.mark.parametrize("whose", ["assessor", "model"])
def test_an_interruption_while_answers_are_being_stored_loses_none(study, network, whose, arrives):
    def interrupt(deliver):
        if arrives:
            deliver()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        study.judge(
            lambda pair: network.faults.append(interrupt) or "left", limit=1, **{whose: "x"}
        )
    assert list(study.files()["judgments"]) == [1]


def test_a_frame_of_pairs_with_a_winner_can_be_added_and_taken_back(study):
    pairs = pd.DataFrame(study.requests("ada")).assign(winner="left")
    added = study.add(pairs, assessor="ada")
    judgments = study.judgments()
    assert judgments[["topic", "left", "right"]].equals(pairs[["topic", "left", "right"]])
    assert list(judgments["winner"]) == list(pairs["left"])
    study.withdraw(added["file"])
    assert study.judgments().empty


def test_a_function_must_say_whose_answers_it_gives(study):
    for whose in ({}, {"assessor": "ada", "model": "m"}):
        with pytest.raises(prefbest.Error, match="Say whose answers"):
            study.judge(lowest_id, **whose)
    assert study.files().empty


def test_a_persons_function_finishes_the_campaign_and_loses_nothing_to_an_interruption(study):
    seen = []

    def judge(pair):
        seen.append(pair)
        if len(seen) == 4:
            raise KeyboardInterrupt
        return "Left" if pair.left < pair.right else "right"

    with pytest.raises(KeyboardInterrupt):
        study.judge(judge, assessor="ada")
    assert list(study.judgments()["assessor"]) == ["ada"] * 3
    assert study.judge(judge, assessor="ada", limit=2) == 2
    assert study.judge(lambda pair: None, assessor="ada") == 0
    assert study.judge(judge, assessor="ada") == 4
    assert len(set(seen)) == len(seen) - 1 == 9
    assert study.wait(timeout=0)["done"]
    assert study.best() == {"t0": ["t0d0"], "t1": ["t1d0"]}


def test_a_models_function_sees_both_orders_once_and_is_not_taken_for_people(connected):
    study, seen = connected.create("study", **material([10, 2])), []

    def judge(pair):
        seen.append((pair.left, pair.right))
        return lowest_id(pair)

    assert study.judge(judge, model="my model", opponents=4, limit=7) == 7
    assert study.judge(judge, model="my model", opponents=4) == 2 * (20 + 1) - 7
    assert study.judge(judge, model="my model", opponents=4) == 0
    assert sorted(seen) == sorted({pair[::-1] for pair in seen})
    status = study.status()
    assert (status["judgments"], [each["label"] for each in status["models"]]) == (0, ["my model"])
    assert study.judgments(uncounted=True).empty
    assert study.assessors().empty
    with pytest.raises(prefbest.Error, match="is not done"):
        study.wait(timeout=0)


def test_a_model_whose_answers_cannot_be_stored_is_called_only_once(study):
    seen = []
    with pytest.raises(prefbest.Error, match="model"):
        study.judge(lambda pair: seen.append(pair) or "left", model="m" * 500)
    assert len(seen) == 1


def test_a_model_has_its_own_leaderboard_and_people_decide(connected):
    topics = {f"q{n}": f"Question {n}?" for n in range(24)}
    answers = {system: {topic: f"{system} on {topic}" for topic in topics} for system in "ab"}
    study = connected.create("study", topics=topics, answers=answers, seed=1)
    study.judge(lambda pair: "b", model="m", limit=12)
    assert study.status()["winner"] is None
    study.judge(lambda pair: "a", assessor="ada")
    assert study.status()["winner"] == "a"
    assert list(study.leaderboard()["system"]) == ["a", "b"]
    assert list(study.leaderboard("m")["system"]) == ["b", "a"]
    from_votes = prefbest.leaderboard(study.judgments()).records()
    assert [row["score"] for row in from_votes] == pytest.approx(list(study.leaderboard()["score"]))


@pytest.mark.parametrize("wrong", [True, 0, "A", "t9d9"])
def test_an_unclear_answer_is_refused_and_the_earlier_ones_are_kept(wrong, connected):
    study = connected.create("study", **material([4]), ties=True)
    answers = iter(["equal", "both-bad", wrong])
    with pytest.raises(prefbest.Error, match=f"The function returned {wrong!r}"):
        study.judge(lambda pair: next(answers), assessor="ada")
    assert list(study.judgments()["winner"]) == ["equal", "both-bad"]


def test_answers_are_stored_during_a_long_round_and_kept_if_they_cannot_be(
    study, network, monkeypatch
):
    monkeypatch.setattr("prefbest.client.functions._SECONDS_BETWEEN_SAVES", -1)
    calls = count(1)

    def judge(pair):
        if next(calls) == 3:
            network.faults.append(lambda deliver: httpx.Response(500))
        return lowest_id(pair)

    with pytest.raises(prefbest.Error) as failure:
        study.judge(judge, assessor="ada")
    assert len(study.judgments()) == 2
    assert study.add(failure.value.details["unsaved"], assessor="ada")["total"] == 3


def lose_the_reply(deliver):
    deliver()
    return httpx.Response(409, json={"code": "already_done", "message": "It was made."})


def test_judging_goes_on_if_only_the_reply_to_some_answers_is_lost(study, network):
    def judge(pair):
        network.faults = [lose_the_reply]
        return lowest_id(pair)

    assert study.judge(judge, assessor="ada") == Judgment.objects.count() == 9


@pytest.mark.parametrize("first", ["the slow write", "the recovery"])
@pytest.mark.parametrize("whose", ["assessor", "model"])
def test_unsaved_answers_count_once_as_their_judges_if_the_write_goes_on(
    study, network, whose, first
):
    slow_writes = []

    def goes_on(deliver):
        slow_writes.append(deliver)
        reply = {"poll": "/api/v1/writes/1", "message": "It goes on."}
        return httpx.Response(202, json=reply, headers={"Retry-After": "9999"})

    with pytest.raises(prefbest.Error, match="has not finished") as failure:
        study.judge(lambda pair: network.faults.append(goes_on) or "left", limit=1, **{whose: "x"})
    unsaved = failure.value.details["unsaved"]
    assert "may not have been stored" in failure.value.__notes__[0]
    if first == "the slow write":
        assert slow_writes[0]().status_code == 201
    else:
        assert study.add(unsaved)["stored"] == 1
    study.judge(lowest_id, limit=1, **{whose: "x"})  # so that the copy is not of the latest file
    assert slow_writes[0]().status_code == (201 if first == "the slow write" else 409)
    with pytest.raises(prefbest.Error, match="already added"):
        study.add(unsaved)
    people = list(Judgment.objects.values_list("assessor__label", flat=True))
    models = list(ModelJudgment.objects.values_list("batch__model_judge__label", flat=True))
    assert {"assessor": people, "model": models} == {"assessor": [], "model": [], whose: ["x", "x"]}


def test_a_models_unsaved_answers_are_never_taken_for_peoples(study):
    unsaved = [ModelsAnswer("t0", "t0d0", "t0d1", "t0d0", "m")]
    with pytest.raises(prefbest.Error, match="not for a model"):
        study.add(iter(unsaved), assessor="ada")
    with pytest.raises(prefbest.Error, match="apart from anyone else's"):
        study.add([*unsaved, ("t0", "t0d0", "t0d2", "t0d0")])
    assert study.add(pd.DataFrame(unsaved), model="m")["stored"] == 1
    assert not Judgment.objects.exists()


def test_an_interruption_ends_the_calls_even_if_the_second_try_loses_its_reply(study, network):
    def interrupt(deliver):
        raise KeyboardInterrupt

    def judge(pair):
        network.faults = [interrupt, lose_the_reply]
        return "left"

    with pytest.raises(KeyboardInterrupt):
        study.judge(judge, model="m", limit=3)
    assert ModelJudgment.objects.count() == 1
