"""Editing a live campaign. The passage with the lowest id wins each judgment."""

import csv
import io
import os
import random

import pytest

from evaluation import InputError
from judging.assessing.assessors import decide
from judging.assessing.assigning import start_task
from judging.assessing.ending import end_task
from judging.assessing.files.withdrawing import withdraw_files
from judging.campaigns.deleting import delete_campaign
from judging.campaigns.edits.storing import preview_edit
from judging.campaigns.housekeeping import copy_campaign
from judging.campaigns.importing.reading import ImportFiles, read_import
from judging.campaigns.importing.storing import import_campaign
from judging.counting.budget import counted
from judging.models import Campaign, Item, Judgment, Problem, Topic
from judging.reports.release import release_files
from judging.results.progress import Phase, phase, progress
from judging.selection import advancing, steps
from judging.selection.after_exclusion import Scope, reopen_topics
from tests.support.campaigns import (
    add,
    answer,
    create,
    do_task,
    export,
    extend,
    invited,
    judge_by_files,
    make,
    requests,
    sources,
    targets,
    true_best,
    work_until_idle,
)
from tests.support.collection import collection, source, truthful_answers
from tests.support.edits import draft_of, edit
from tests.support.problems import report

#: A selector of each schedule, and a knockout.
SELECTORS = [
    pytest.param({"selector": "clarke"}, id="clarke"),
    pytest.param({"selector": "select", "params": {"m": 1}}, id="select"),
    pytest.param({"selector": "random", "budget": 200, "max_per_pair": 1}, id="random"),
    pytest.param({"selector": "adaptive", "budget": 90}, id="adaptive"),
]


def finished(sizes, **settings):
    campaign = make(sizes, **settings)
    judge_by_files(campaign)
    return campaign


def begun(sizes, **settings):
    campaign = make(sizes, **settings)
    add(campaign, truthful_answers(requests(campaign)[::2]))
    return campaign


def pool(campaign, query_id="t0"):
    return list(campaign.topics.get(query_id=query_id).items.values_list("doc_ids", flat=True))


def rows(campaign, name):
    return list(csv.DictReader(io.StringIO(release_files(campaign)[name])))


def imported(**files):
    campaign = Campaign(name="imported", seed=1)
    contents = {
        "prefs": "t0 b c b ann\nt0 c d c ann\nt0 b d b ann\nt1 e f e ann\n",
        "topics": "t0\twhy rain?\nt1\twhen snow?\n",
        "passages": "b\tclouds burst\nc\tdamp air\nd\tgods weep\ne\tin winter\nf\ton Monday\n",
    }
    given = {name: source(text, name) for name, text in (contents | files).items() if text}
    import_campaign(campaign=campaign, draft=read_import(ImportFiles(**given)))
    return campaign


@pytest.mark.parametrize("start", [begun, finished])
@pytest.mark.parametrize("settings", SELECTORS)
def test_every_kind_of_edit_ends_in_the_right_best_passages(settings, start):
    campaign = start([4, 4, 3, 3], **settings)
    stored = Judgment.objects.count()
    edit(
        campaign,
        topics="t2\ta better question\nnew\ta new question\n",
        passages="t1a\tthe best so far\nn1\tone\nn2\ttwo\n",
        pool="t1 t1a\nnew n1\nnew n2\n",
        drop=["t0d000"],
        drop_topics=["t3"],
        discard=True,
        budget=settings.get("budget", 0) * 2 or None,
    )
    assert Judgment.objects.count() == stored
    assert not [line for line in requests(campaign) if "t3" in line or "t0d000" in line]
    judge_by_files(campaign)
    assert phase(campaign) == Phase.FINISHED
    best = ["t0 Q0 t0d001 1", "t1 Q0 t1a 1", "t2 Q0 t2d000 1", "new Q0 n1 1"]
    assert export(campaign, "best") == best
    assert not [line for line in export(campaign, "judgments") if "t3" in line or "t0d000" in line]


def test_a_correction_that_keeps_the_answers_changes_only_the_texts():
    campaign = begun([12])
    before = requests(campaign), counted(campaign)
    outcome = edit(campaign, topics="t0\tfixed\n", passages="t0d003\tfixed too\n")
    assert (requests(campaign), counted(campaign), outcome.extra_judgments) == (*before, 0)
    topic = campaign.topics.get()
    assert (topic.text, topic.items.get(index=3).text) == ("fixed", "fixed too")
    assert edit(campaign, topics="t0\t fixed \n").changes_nothing
    assert campaign.edits.count() == 1


def test_the_same_people_judge_again_when_their_answers_are_discarded_later():
    campaign = make([4], tests=0)
    people = invited(campaign, "ann", "bob")
    work_until_idle(*people, work=lambda person: do_task(person, truthful=False))
    edit(campaign, topics="t0\tthe opposite question\n")
    assert export(campaign, "best") == ["t0 Q0 t0d003 1"]
    outcome = edit(campaign, topics="t0\tthe opposite question\n", discard=True)
    assert (outcome.uncounted, outcome.extra_judgments, export(campaign, "best")) == (12, 12, [])
    work_until_idle(*people)
    assert export(campaign, "best") == true_best([4])
    assert edit(campaign, topics="t0\tthe opposite question\n", discard=True).changes_nothing
    marks = [(row["counted"], row["dropped"]) for row in rows(campaign, "judgments.csv")]
    assert marks == [("0", "text corrected")] * 12 + [("1", "")] * 12


def texts_of(doc_id):
    items = Item.objects.filter(topic__dropped=False).order_by("topic__query_id")
    return [item.text for item in items if doc_id in item.doc_ids]


@pytest.mark.parametrize("discard", [False, True])
def test_a_dropped_topic_neither_undoes_nor_misses_a_correction(discard):
    campaign = make([3, 3, 3])
    edit(campaign, pool="t2 t0d000\n")
    judge_by_files(campaign)
    edit(campaign, drop_topics=["t2"])
    edit(campaign, passages="t0d000\tfixed\n", discard=discard)
    edit(campaign, pool="t1 t0d000\n")
    assert texts_of("t0d000") == ["fixed"] * 2
    edit(campaign, restore=["t2"], pool="t2 t1d001\n")
    assert texts_of("t0d000") == ["fixed"] * 3
    in_t2 = [line for line in export(campaign, "judgments") if line.startswith("t2")]
    assert any("t0d000" in line for line in in_t2) == (not discard)
    judge_by_files(campaign)
    assert phase(campaign) == Phase.FINISHED


def test_discarding_with_a_new_correction_spares_the_answers_to_an_earlier_one():
    campaign = finished([3, 3])
    edit(campaign, passages="t0d000\ta typo fixed\n")
    before = [line for line in export(campaign, "judgments") if line.startswith("t0")]
    collection = "t0d000\ta typo fixed\nt1d001\tanother meaning\n"
    assert edit(campaign, passages=collection, discard=True).uncounted == 4
    edit(campaign, pool="t1 t0d000\n", discard=True)
    assert [line for line in export(campaign, "judgments") if line.startswith("t0")] == before


def test_a_test_pair_whose_texts_become_the_same_is_dropped_even_if_it_is_the_last():
    campaign = make([3], tests=1)
    first, second = campaign.topics.get().items.values_list("text", flat=True)[:2]
    campaign.test_pairs.update(better=first, worse=second)
    edit(campaign, passages=f"t0d001\t{first} \n")
    assert not campaign.test_pairs.exists()


def test_dropping_any_passage_from_a_finished_tournament_costs_no_judgment():
    campaign = finished([30])
    for doc_id in ("t0d029", "t0d002", "t0d000"):
        assert edit(campaign, drop=[doc_id]).extra_judgments == 0
        assert phase(campaign) == Phase.FINISHED
    assert export(campaign, "best") == ["t0 Q0 t0d001 1"]


def test_dropping_a_passage_within_a_round_keeps_all_its_other_pairs():
    campaign = begun([30])
    others = [line for line in requests(campaign) if "t0d005" not in line]
    kept = [line for line in export(campaign, "judgments") if "t0d005" not in line]
    edit(campaign, drop=["t0d005"])
    assert (requests(campaign), export(campaign, "judgments")) == (others, kept)


def test_a_knockout_replays_only_the_matches_of_its_dropped_winner():
    campaign = finished([16], selector="select", params={"m": 1})
    edit(campaign, drop=["t0d000"])
    judge_by_files(campaign)
    assert (Judgment.objects.count(), export(campaign, "best")) == (15 + 3, ["t0 Q0 t0d001 1"])


@pytest.mark.parametrize("seed", [0, 2])
def test_an_earlier_knockout_does_not_rest_on_the_wins_of_dropped_passages(seed):
    campaign = finished([16], selector="select", params={"m": 1}, seed=seed)
    edit(campaign, pool="t0 a\n", passages="a\tthe best\n")
    judge_by_files(campaign)
    edit(campaign, drop=[f"t0d{number:03}" for number in range(6)])
    edit(campaign, drop=["a"])
    judge_by_files(campaign)
    assert export(campaign, "best") == ["t0 Q0 t0d006 1"]


def test_the_best_remaining_passage_returns_if_only_dropped_passages_had_beaten_it():
    campaign = finished([8], params={"n": 1, "m": 2})
    for number in range(4):
        edit(campaign, drop=[f"t0d{number:03}"])
        judge_by_files(campaign)
        assert export(campaign, "best") == [f"t0 Q0 t0d{number + 1:03} 1"]


def test_a_preview_changes_nothing_and_tells_the_cost_of_a_passage_that_must_wait():
    campaign = begun([5])
    changes = {"pool": "t0 a\n", "passages": "a\tnew\n"}
    before = requests(campaign), Campaign.objects.get().revision
    preview = preview_edit(campaign, draft_of(campaign, **changes))
    assert (requests(campaign), campaign.revision, campaign.edits.count()) == (*before, 0)
    assert edit(campaign, **changes).extra_judgments == preview.extra_judgments == 10
    assert progress(campaign).totals()["judgments_left"] == 10 + 10
    judge_by_files(campaign)
    assert (counted(campaign), export(campaign, "best")) == (30, ["t0 Q0 a 1"])


def test_dropping_the_only_challenger_ends_its_stage():
    campaign = finished([3])
    extend(campaign, {"t0": ["a"]})
    edit(campaign, drop=["a"])
    assert (phase(campaign), export(campaign, "best")) == (Phase.FINISHED, true_best([3]))
    with pytest.raises(InputError, match="nothing to judge"):
        extend(campaign, {"t0": ["a"]})


def test_a_topic_can_be_reopened_after_a_passage_was_dropped():
    campaign = make([12], tests=0)
    ann, *others = invited(campaign, "ann", "bob", "cat")
    work_until_idle(ann, *others)
    edit(campaign, drop=["t0d000"])
    decide(assessor=ann, decision="exclude")
    reopen_topics(campaign=campaign, scope=Scope.ALL)
    work_until_idle(*others)
    assert (phase(campaign), export(campaign, "best")) == (Phase.FINISHED, ["t0 Q0 t0d001 1"])


@pytest.mark.parametrize("settings", SELECTORS)
def test_a_restored_topic_is_as_it_was(settings):
    campaign = begun([4, 4], **settings)
    before = export(campaign, "judgments"), {x for x in requests(campaign) if x.startswith("t1")}
    edit(campaign, drop_topics=["t1"])
    assert progress(campaign).totals()["topics"] == 1
    edit(campaign, restore=["t1"])
    assert export(campaign, "judgments") == before[0]
    assert set(requests(campaign)) >= before[1]


def test_a_restored_topic_asks_again_for_the_judgments_of_a_file_withdrawn_meanwhile():
    campaign = finished([3, 3])
    edit(campaign, drop_topics=["t1"])
    withdraw_files(campaign=campaign, batches=campaign.batches.all())
    edit(campaign, topics="t1\tquestion t1\n")
    assert len(requests(campaign)) == 12


def test_restoring_a_topic_never_passes_the_budget():
    campaign = finished([3, 3], budget=6)
    edit(campaign, drop_topics=["t0"])
    judge_by_files(campaign)
    with pytest.raises(InputError, match="a budget of at least 12"):
        edit(campaign, restore=["t0"])
    edit(campaign, restore=["t0"], budget=12)
    assert export(campaign, "best") == true_best([3, 3])


def test_a_step_that_was_worked_out_before_its_topic_was_dropped_is_not_stored(monkeypatch):
    campaign = make([3, 3])
    campaign.topics.filter(query_id="t0").update(due_at=campaign.created_at)

    def drop_meanwhile(campaign):
        monkeypatch.undo()
        worked_out = steps.next_steps(campaign)
        edit(campaign, drop_topics=["t0"])
        return worked_out

    monkeypatch.setitem(advancing._NEXT_STEPS, advancing.FixedRounds, drop_meanwhile)
    advancing.advance_campaign(campaign)
    assert {line.split()[0] for line in requests(campaign)} == {"t1"}


def test_a_file_that_was_judged_before_an_edit_is_kept_whole():
    campaign = make([3, 3])
    answers = truthful_answers(requests(campaign))
    edit(campaign, drop=["t0d000"], drop_topics=["t1"])
    added = add(campaign, answers)
    assert (added.stored, added.counted) == (12, 2)
    edit(campaign, restore=["t1"])
    assert export(campaign, "best") == ["t0 Q0 t0d001 1", "t1 Q0 t1d000 1"]


@pytest.mark.parametrize("label", [None, "ann"])
def test_a_growing_log_does_not_bring_discarded_answers_back(label):
    campaign = make([3, 3], params={"finals": 1})
    log = truthful_answers(requests(campaign))
    add(campaign, log, label=label)
    edit(campaign, topics="t0\tthe opposite question\n", discard=True)
    with pytest.raises(InputError, match="before the campaign was edited"):
        add(campaign, log, again=False, label=label)
    log += "".join(f"{line} {max(line.split()[1:])}\n" for line in requests(campaign))
    added = add(campaign, log, again=False, label=label)
    assert (added.repeated, added.counted) == (6, 3)
    assert export(campaign, "best") == ["t0 Q0 t0d002 1", "t1 Q0 t1d000 1"]


def test_a_topic_that_is_added_to_an_import_can_be_judged_by_files():
    campaign = imported()
    edit(campaign, topics="t2\twho?\n", pool="t2 x\nt2 y\n", passages="x\tX\ny\tY\n")
    judge_by_files(campaign)
    assert export(campaign, "best")[-1] == "t2 Q0 x 1"


def test_a_copy_has_the_edited_material_and_an_edited_import_can_be_deleted():
    campaign = imported()
    edit(campaign, topics="t0\tfixed\n", drop=["d"], drop_topics=["t1"], discard=True)
    copy = copy_campaign(campaign=campaign, name="copy", changes={})
    delete_campaign(campaign=campaign)
    assert (copy.topics.get().text, pool(copy), copy.edits.count()) == ("fixed", [["b"], ["c"]], 0)
    assert (Topic.all.count(), Item.all.count(), Judgment.objects.count()) == (1, 2, 0)


@pytest.mark.slow
# With the seed 98, a knockout's winner is dropped after the only passage that it had beaten.
@pytest.mark.parametrize("seed", sorted({98, *range(int(os.environ.get("PREFBEST_HISTORIES", 2)))}))
def test_a_judge_who_never_errs_finds_the_best_passage_after_random_edits(seed):
    rng = random.Random(seed)
    settings = [
        {"selector": "clarke", "params": {"n": 3, "m": 3}},
        {"selector": "select", "params": {"m": 1}},
        {"selector": "top", "params": {"m": 1}},
    ][seed % 3]
    campaign = make([rng.randint(2, 12)], **settings)
    docs = {doc_id for [doc_id] in pool(campaign)}
    for number in range(8):
        for _ in range(rng.choice([0, 1, 3])):
            if lines := requests(campaign)[:: rng.choice([1, 1, 2])]:
                add(campaign, truthful_answers(lines))
        chosen, action = rng.choice([min(docs), rng.choice(sorted(docs))]), rng.random()
        if action < 0.5 and len(docs) > 1:
            docs.remove(chosen)
            edit(campaign, drop=[chosen])
        elif action < 0.75:
            docs.add(new := f"t0d{rng.randrange(12):03}-{number}")
            edit(campaign, pool=f"t0 {new}\n", passages=f"{new}\t{new}\n")
        else:
            edit(campaign, passages=f"{chosen}\ttext {number}\n", discard=True)
        if number % 4 == 3:
            judge_by_files(campaign)
            assert export(campaign, "best") == [f"t0 Q0 {min(docs)} 1"]


def test_a_correction_splits_and_merges_copies():
    files = collection([4], tests=0)
    files["passages"] = "t0d000\tsame\nt0d001\t same \nt0d002\tother\nt0d003\tworst\n"
    campaign = create(sources(files))
    judge_by_files(campaign)
    assert pool(campaign) == [["t0d000", "t0d001"], ["t0d002"], ["t0d003"]]
    edit(campaign, passages="t0d001\tits own\nt0d003\tsame  \nx\t other\n", pool="t0 x\n")
    assert pool(campaign) == [["t0d000", "t0d003"], ["t0d002", "x"], ["t0d001"]]
    judge_by_files(campaign)
    assert export(campaign, "best") == ["t0 Q0 t0d000 1", "t0 Q0 t0d003 1"]
    outcome = edit(campaign, drop=["t0d000"])
    assert (outcome.uncounted, export(campaign, "best")) == (0, ["t0 Q0 t0d003 1"])
    assert "t0d003 had the same text as t0d000" in outcome.warnings[0]
    edit(campaign, pool="t0 t0d000\n")
    assert pool(campaign)[0] == ["t0d003", "t0d000"]


def test_open_tasks_keep_their_answers_and_lose_the_dropped_pairs():
    campaign = make([5, 5], tests=0)
    ann = invited(campaign, "ann")
    task = start_task(assessor=ann)
    answered = task.slots.filter(pair__topic__query_id="t1").first()
    answer(ann, answered)
    edit(campaign, drop_topics=["t1"])
    assert list(task.slots.filter(pair__topic__query_id="t1")) == [answered]
    for slot in targets(task):
        answer(ann, slot)
    end_task(assessor=ann, task_id=task.pk)
    assert (Judgment.objects.count(), counted(campaign)) == (10, 9)


def test_the_cost_includes_the_answers_in_open_tasks_that_an_edit_would_discard():
    campaign = make([3, 3], tests=0)
    ann = invited(campaign, "ann")
    for slot in targets(start_task(assessor=ann)):
        answer(ann, slot)
    draft = draft_of(campaign, topics="t0\tfixed\n")
    assert preview_edit(campaign, draft, discard_answers=True).cost_in_words(campaign) == (
        "The edit adds about 3 judgments. It leaves 3 judgments stored but not counted."
    )
    assert edit(campaign, drop_topics=["t1"]).extra_judgments == -3
    assert edit(campaign, topics="t0\tfixed\n").extra_judgments == 0


def test_test_pairs_follow_their_texts_and_reports_are_closed():
    files = collection([3, 3, 3], tests=3)
    files["test_pairs"] += "".join(
        f"question t{t}\tanswer 0 to question t{t}\tnonsense\n" for t in range(3)
    )
    campaign = create(sources(files))
    ann = invited(campaign, "ann")
    task = start_task(assessor=ann)
    for query_id in ("t0", "t2"):
        report(ann, task.slots.filter(pair__topic__query_id=query_id).first())
    edit(campaign, topics="t0\tfixed?\n", passages="t0d000\tfixed.\n", drop_topics=["t1"])
    assert list(campaign.test_pairs.order_by("pk").values_list("question", "better"))[3:] == [
        ("fixed?", "fixed."),
        ("question t2", "answer 0 to question t2"),
    ]
    still_open = Problem.objects.filter(closed_at=None)
    assert [problem.pair.topic.query_id for problem in still_open] == ["t2"]


def test_new_grades_add_topics_and_passages_and_a_dropped_topic_leaves_the_qrels():
    files = collection([3, 3], tests=0)
    files["qrels"] = files.pop("pool").replace("\n", " 2\n")
    campaign = create(sources(files, {"bm25": "t0 t0d000 1\nt1 t1d000 1\n"}), min_pool=2)
    outcome = edit(
        campaign,
        topics="t2\tnew\n",
        qrels="t0 a 2\nt0 low 1\nt2 b 2\nt2 c 2\nt2 d 1\n",
        passages="a\tA\nb\tB\nc\tC\n",
        drop_topics=["t1"],
    )
    assert (pool(campaign)[3:], pool(campaign, "t2")) == ([["a"]], [["b"], ["c"]])
    assert {line.split()[0] for line in export(campaign, "qrels")} == {"t0", "t2"}
    assert "no ranking of some new topics by 1 run: bm25" in outcome.warnings[0]


def test_an_import_can_be_edited_and_then_judged():
    campaign = imported()
    edit(campaign, drop=["b"], drop_topics=["t1"])
    assert (export(campaign, "best"), counted(campaign)) == (["t0 Q0 c 1"], 1)
    edit(campaign, restore=["t1"])
    edit(campaign, topics="t2\twho?\n", pool="t2 x\nt2 y\n", passages="x\tX\ny\tY\n")
    work_until_idle(*invited(campaign, "bob", "cat"))
    assert export(campaign, "best") == ["t0 Q0 c 1", "t1 Q0 e 1", "t2 Q0 x 1"]
    assert campaign.test_pairs.exists()


def test_an_import_is_not_judged_without_its_texts():
    campaign = imported(passages="")
    with pytest.raises(InputError, match="no text for b"):
        edit(campaign, pool="t0 a\n", passages="a\tA\n")
    outcome = edit(campaign, passages="b\tclouds burst\n", discard=True)
    assert (outcome.uncounted, phase(campaign)) == (0, Phase.FINISHED)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"drop_topics": ["t9"]}, "has no topic t9"),
        ({"drop_topics": ["t0", "t1"]}, "would have no topic left"),
        ({"drop_topics": ["t0"], "topics": "t0\tfixed\n"}, "both dropped and kept"),
        ({"drop": ["nope"]}, "no passage nope in any pool"),
        ({"drop": ["t1d000", "t1d001"], "topics": "t0\tfixed\n"}, "would have no passage left"),
        ({"topics": "t9\tnew\n"}, "1 new topic with no passages to compare: t9"),
        ({"topics": "t0\t \n"}, "no text for 1 topic"),
        ({"pool": "t9 a\n", "passages": "a\tA\n"}, "has no topic t9"),
        ({"pool": "t0 a\n"}, "no text for 1 new passage: a"),
        ({"passages": "a\tA\n"}, "none of its passages is in a pool"),
        ({"topics": "t0\tfixed\n", "budget": 3}, "cannot be below the 4 judgments"),
    ],
)
def test_a_refused_edit_changes_nothing(changes, message):
    campaign = finished([2, 2])
    before = release_files(campaign)
    with pytest.raises(InputError, match=message):
        edit(campaign, **changes)
    assert release_files(Campaign.objects.get()) == before


def test_the_command_keeps_answers_without_a_terminal_and_the_release_has_the_history(
    command, write
):
    campaign = finished([3, 3])
    correction = ("edit", "study", "--topics", write("t0\tfixed\n"))
    assert "adds about 6 judgments" in command(*correction, "--dry-run")
    assert campaign.edits.count() == 0
    assert "still count. If they should not" in command(*correction)
    assert command(*correction).startswith("Nothing to change")
    command("edit", "study", "--drop-topic", "t1", "--drop-passage", "t0d002")
    assert "2. " in command("edit", "study", "--history")
    columns = ("edit", "change", "topic", "doc", "earlier_answers", "old_text", "new_text")
    assert [tuple(map(row.get, columns)) for row in rows(campaign, "edits.csv")] == [
        ("1", "topic corrected", "t0", "", "kept", "question t0", "fixed"),
        ("2", "topic dropped", "t1", "", "", "question t1", ""),
        ("2", "passage dropped", "t0", "t0d002", "", "", ""),
    ]
    marks = sorted(row["dropped"] for row in rows(campaign, "judgments.csv"))
    assert marks == [""] * 2 + ["passage dropped"] * 4 + ["topic dropped"] * 6


@pytest.mark.parametrize(("typed", "left"), [("\n", 6), ("what?\nn\n", 0)])
def test_the_command_asks_at_a_terminal(command, write, monkeypatch, typed, left):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    campaign = finished([3])
    monkeypatch.setattr("sys.stdin", Terminal(typed))
    assert "--discard-answers" not in command("edit", "study", "--topics", write("t0\tfixed\n"))
    assert counted(campaign) == left


@pytest.mark.parametrize(("budget", "sizes"), [(6, [3, 3]), (4, [3])], ids=["waiting", "running"])
def test_a_campaign_that_ran_out_of_budget_can_be_extended(budget, sizes):
    campaign = finished(sizes, budget=budget)
    assert phase(campaign) == Phase.OUT_OF_BUDGET
    left = progress(campaign).totals()["judgments_left"]
    preview = extend(campaign, {f"t{t}": [f"a{t}"] for t in range(len(sizes))}, budget=100)
    judge_by_files(campaign)
    assert export(campaign, "best") == [f"t{t} Q0 a{t} 1" for t in range(len(sizes))]
    assert counted(campaign) == budget + left + preview.judgments


@pytest.mark.parametrize("qrels", ["", "t0 b 2\nt1 e 2\n"], ids=["no qrels", "qrels"])
def test_an_import_that_is_extended_with_only_the_new_passages_gets_test_pairs(qrels):
    campaign = imported(qrels=qrels)
    assert extend(campaign, {"t0": ["a"]}).warnings == []
    known = campaign.test_pairs.values_list("question", "better", "worse")
    assert list(known) == [("why rain?", "clouds burst", "in winter")]


def test_an_import_and_an_extension_merge_texts_that_differ_in_surrounding_spaces():
    campaign = imported(passages="b\tsame\nc\t same \nd\tother \ne\tE\nf\tF\n")
    assert extend(campaign, {"t0": ["x"]}, {"x": " other"}).challengers == 0
    assert pool(campaign) == [["b", "c"], ["d", "x"]]
