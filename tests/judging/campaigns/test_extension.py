"""Adding runs, and extending a campaign with their passages. The lowest id wins each judgment."""

import pytest

from evaluation import InputError
from judging.assessing.assessors import decide
from judging.campaigns.changing_settings import change_settings
from judging.campaigns.extending.preview import preview_extension
from judging.campaigns.extending.storing import extend_campaign
from judging.campaigns.importing.reading import ImportFiles, read_import
from judging.campaigns.importing.storing import import_campaign
from judging.campaigns.later_runs import add_runs
from judging.counting.budget import counted
from judging.models import Assessor, Campaign, Judgment, Ranking
from judging.results.best import topics_using_excluded_answers
from judging.results.progress import Phase, phase
from judging.selection.advancing import advance_campaign
from judging.selection.after_exclusion import Scope, reopen_topics
from judging.selection.challenges import new_best
from tests.support.campaigns import (
    add,
    add_run_files,
    challenge,
    create,
    export,
    extend,
    invited,
    judge_by_files,
    make,
    requests,
    run_of,
    sources,
    true_best,
    work_until_idle,
)
from tests.support.collection import collection, source, truthful_answers
from tests.support.extension_trials import challenge_topics


def finished(sizes, **settings):
    campaign = make(sizes, **settings)
    judge_by_files(campaign)
    return campaign


def tied(**settings):
    """A finished pool of two, in which each passage won once."""
    campaign = make([2], **settings)
    add(campaign, "t0 t0d000 t0d001 t0d000 ann\nt0 t0d000 t0d001 t0d001 bob\n")
    return campaign


def named(topic, tiers):
    doc_ids = dict(topic.items.values_list("index", "doc_ids"))
    return [[doc_ids[index][0] for index in tier] for tier in tiers]


def test_a_later_run_is_stored_for_the_campaigns_topics_and_asks_for_nothing():
    campaign = finished([3, 3])
    revision = Campaign.objects.get().revision
    run = run_of({"t0": ["new", "t0d000"], "other": ["x"]})
    warnings = add_run_files(campaign, source(run, "late.run"))
    assert list(Ranking.objects.values_list("run__name", "doc_ids")) == [("late", "new t0d000")]
    assert "missing from late" in warnings[0]
    assert Campaign.objects.get().revision > revision
    assert phase(campaign) == Phase.FINISHED


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("old.txt", "t0 a 1\n", "already has a run called old"),
        ("bad", "t0 a 1\nt0 a 2\n", "line 2"),
        ("foreign", "q9 a 1\n", "no topic in common"),
    ],
)
def test_one_bad_run_keeps_all_of_them_out(name, content, message):
    campaign = make([3], runs={"old": "t0 a 1\n"})
    with pytest.raises(InputError, match=message):
        add_run_files(campaign, source("t0 a 1\n", "good"), source(content, name))
    assert campaign.runs.count() == 1


def test_runs_can_be_added_without_files_and_must_share_a_topic():
    campaign = make([3])
    with pytest.raises(InputError, match="no topic in common with foreign"):
        add_runs(campaign=campaign, runs={"good": {"t0": {"a": 1.0}}, "foreign": {"q": {"a": 1.0}}})
    assert add_runs(campaign=campaign, runs={"good": {"t0": {"a": 1.0}}}) == []
    assert campaign.runs.get().name == "good"


@pytest.mark.parametrize("setting", [{"depth": 0}, {"budget": 10**10}])
def test_an_extension_checks_its_depth_and_budget_without_a_form(setting):
    with pytest.raises(InputError, match="Ensure this value is"):
        extend(finished([3]), {"t0": ["a"]}, **setting)


def test_challengers_meet_the_best_five_and_cost_what_the_preview_said():
    campaign = finished([12, 4, 3])
    record, paid = list(campaign.requests.values()), counted(campaign)
    preview = extend(campaign, {"t0": ["a", "t0d005", "z"], "t1": ["y"], "t2": ["t2d001"]})
    # The old finalists' answers against each other are stored, so only challengers are judged.
    assert (preview.challengers, preview.judgments, preview.reused) == (3, 2 * (11 + 4), 2 * 16)
    pairs = [set(line.split()[1:]) for line in requests(campaign)]
    assert all(pair & {"a", "y", "z"} for pair in pairs)
    assert len(set().union(*pairs)) == 3 + 5 + 4
    assert export(campaign, "best") == true_best([12, 4, 3])

    judge_by_files(campaign)
    assert export(campaign, "best") == ["t0 Q0 a 1", *true_best([12, 4, 3])[1:]]
    assert (phase(campaign), counted(campaign)) == (Phase.FINISHED, paid + 30)
    assert list(campaign.requests.filter(stage=1).values()) == record


def test_a_beaten_challenger_ranks_below_the_old_runners_up():
    campaign = finished([3])
    extend(campaign, {"t0": ["a", "z"]})
    judge_by_files(campaign)
    topic = campaign.topics.get()
    order = [["a"], ["t0d000"], ["t0d001"], ["t0d002"], ["z"]]
    assert named(topic, topic.standings) == order
    assert named(topic, topic.finalists) == order[:-1]


def test_the_current_best_stays_best_after_a_tie():
    campaign = finished([1])
    extend(campaign, {"t0": ["z"]})
    add(campaign, "t0 t0d000 z z\nt0 t0d000 z t0d000\n")
    assert (phase(campaign), export(campaign, "best")) == (Phase.FINISHED, true_best([1]))


def test_a_short_lead_does_not_outweigh_a_long_record():
    record = [(0, 1)] * 26 + [(1, 0)] * 4
    short_lead = [(2, 0), (2, 0), (0, 2), (2, 1), (1, 2), (1, 2), (1, 2)]
    assert new_best(3, record + short_lead, current_best=[0], contenders=[2], top=1) == []
    assert new_best(3, record + [(2, 0), (2, 1)] * 2, current_best=[0], contenders=[2], top=1) == [
        [2]
    ]


def test_a_challenger_takes_the_place_of_the_weakest_of_the_top_few():
    campaign = finished([4], top=2)
    extend(campaign, {"t0": ["t0d000x", "z"]})
    judge_by_files(campaign)
    topic = campaign.topics.get()
    assert named(topic, [topic.best]) == [["t0d000", "t0d000x"]]
    assert named(topic, topic.standings)[2:] == [["t0d001"], ["t0d002"], ["t0d003"], ["z"]]


@pytest.mark.once_on("sqlite")
def test_noisy_judges_seldom_promote_the_worst_passage():
    # Judged twice against the best alone, with ties going to both, it would win 59% of topics.
    assert challenge_topics(40, 5, right=0.64, is_best=False).promoted <= 0.1
    assert challenge_topics(20, 5, right=0.85, is_best=True).promoted >= 0.5


def test_a_campaign_can_be_extended_again_with_more_challengers_than_fit_a_final():
    campaign = finished([3])
    extend(campaign, {"t0": ["m"]})
    judge_by_files(campaign)
    extend(campaign, {"t0": ["m", *(f"c{number:02}" for number in range(25))]}, depth=21)
    judge_by_files(campaign)
    topic = campaign.topics.get()
    assert (topic.stage, topic.item_count, export(campaign, "best")) == (3, 24, ["t0 Q0 c00 1"])
    assert sorted(index for tier in topic.standings for index in tier) == list(range(24))
    assert topic.standings[: len(topic.finalists)] == topic.finalists


def test_stored_answers_between_the_best_are_not_bought_again():
    campaign = tied()
    preview = extend(campaign, {"t0": ["z"]})
    assert (preview.reused, preview.judgments) == (2, 4)
    assert all("z" in line for line in requests(campaign))
    judge_by_files(campaign)
    assert (counted(campaign), len(export(campaign, "best"))) == (6, 2)


def test_the_people_who_judged_before_can_finish_it():
    campaign = tied()
    people = invited(campaign, "ann", "bob")
    extend(campaign, {"t0": ["y", "z"]})
    work_until_idle(*people)
    assert (phase(campaign), Judgment.objects.count(), counted(campaign)) == ("finished", 12, 12)


def test_a_copy_of_a_pooled_passage_joins_its_item_without_judging():
    campaign = finished([3])
    copies = {"a": "answer 0 to question t0", "b": "answer 2 to question t0"}
    preview = extend(campaign, {"t0": ["a", "b"]}, copies)
    assert (preview.merged, preview.judgments, phase(campaign)) == (2, 0, Phase.FINISHED)
    assert sorted(export(campaign, "best")) == ["t0 Q0 a 1", "t0 Q0 t0d000 1"]
    topic = campaign.topics.get()
    assert (topic.passage_count, topic.item_count, topic.stage) == (5, 3, 1)


def test_two_new_copies_are_one_challenger():
    campaign = finished([3])
    assert extend(campaign, {"t0": ["a", "b"]}, {"a": "same", "b": "same"}).judgments == 6
    judge_by_files(campaign)
    assert export(campaign, "best") == ["t0 Q0 a 1", "t0 Q0 b 1"]


def test_the_budget_holds_and_the_old_best_stands_until_it_is_raised():
    campaign = finished([3], budget=7)
    preview = extend(campaign, {"t0": ["a", "b"]})
    assert "room for 1 more judgment" in preview.warnings[0]
    judge_by_files(campaign)
    assert (counted(campaign), phase(campaign)) == (7, Phase.OUT_OF_BUDGET)
    assert export(campaign, "best") == true_best([3])
    change_settings(campaign=campaign, changes={"budget": 20})
    judge_by_files(campaign)
    assert export(campaign, "best") == ["t0 Q0 a 1"]
    extend(campaign, {"t0": ["0"]}, budget=30)
    judge_by_files(campaign)
    assert (counted(campaign), export(campaign, "best")) == (30, ["t0 Q0 0 1"])


def test_reopening_the_first_stage_sends_its_new_winner_against_the_challengers():
    campaign = make([2], params={"finals": 1})
    add(campaign, "t0 t0d000 t0d001 t0d001 careless\n")
    extend(campaign, {"t0": ["y", "z"]})
    judge_by_files(campaign)
    decide(assessor=campaign.assessors.get(), decision=Assessor.Decision.EXCLUDE)
    assert export(campaign, "best") == ["t0 Q0 t0d001 1"]
    reopen_topics(campaign=campaign, scope=Scope.ALL)
    add(campaign, truthful_answers(requests(campaign)))
    # Every pair with a challenger is stored already.
    assert (requests(campaign), campaign.topics.get().entrants) == ([], [[0], [1], [2], [3]])
    assert (export(campaign, "best"), topics_using_excluded_answers(campaign)) == (
        true_best([2]),
        set(),
    )


def test_reopening_the_later_stage_leaves_the_first_alone():
    campaign = finished([3], params={"finals": 1})
    extend(campaign, {"t0": ["z"]})
    add(campaign, "".join(f"{line} z careless\n" for line in requests(campaign)))
    assert export(campaign, "best") == ["t0 Q0 z 1"]
    decide(assessor=campaign.assessors.get(), decision=Assessor.Decision.EXCLUDE)
    reopen_topics(campaign=campaign, scope=Scope.ALL)
    assert len(requests(campaign)) == 3
    judge_by_files(campaign)
    assert (export(campaign, "best"), counted(campaign)) == (true_best([3]), 6)


def test_graded_passages_enter_only_when_asked_for():
    campaign = create(sources(collection([2]) | {"qrels": "t0 t0d000 2\nt0 low 1\n"}))
    judge_by_files(campaign)
    with pytest.raises(InputError, match="pooled or graded in the qrels"):
        challenge(campaign, {"t0": ["low"]})
    assert challenge(campaign, {"t0": ["low", "new"]}).new_passages == {"t0": ["new"]}
    assert challenge(campaign, {"t0": ["low", "new"]}, graded=True).new_passages == {
        "t0": ["low", "new"]
    }


def test_what_cannot_be_done_is_refused_and_changes_nothing():
    campaign = make([3])
    with pytest.raises(InputError, match="1 unfinished topic"):
        challenge(campaign, {"t0": ["a"]})
    judge_by_files(campaign)
    with pytest.raises(InputError, match="no text for 1 new passage: b"):
        challenge(campaign, {"t0": ["a", "b"]}, {"b": " "})
    with pytest.raises(InputError, match="below the 6 judgments"):
        extend(campaign, {"t0": ["a"]}, budget=5)
    assert campaign.topics.get().item_count == 3

    chosen = challenge(campaign, {"t0": ["a", "b"]}, {"b": " "}, skip_missing=True)
    assert "Dropped 1 new passage" in preview_extension(campaign, chosen).warnings[0]
    extend_campaign(campaign=campaign, challenge=chosen)
    advance_campaign(campaign)
    judge_by_files(campaign)
    with pytest.raises(InputError, match="in study already"):
        extend_campaign(campaign=campaign, challenge=chosen)


def test_add_runs_and_extend_work_as_commands(command, write):
    campaign = finished([3])
    run, passages = write("t0 a 1\n", "late.run"), write("a\tnew\n")
    assert command("add-runs", "study", run) == "Added 1 run: late.\n"
    arguments = ("extend", "study", "--runs", run, "--passages", passages)
    assert command(*arguments, "--dry-run").endswith("Expect about 6 judgments.\n")
    assert requests(campaign) == []
    assert command(*arguments).startswith("Extended study with 1 challenger in 1 topic")
    assert len(requests(campaign)) == 6


@pytest.fixture
def imported():
    """An import without texts, in which b and c are best and have each beaten d."""
    campaign = Campaign(name="imported", seed=1)
    files = ImportFiles(
        prefs=source("t0 b d b ann\nt0 c d c ann\nt0 b c b ann\n"),
        best=source("t0 Q0 b 1\nt0 Q0 c 1\n"),
    )
    import_campaign(campaign=campaign, draft=read_import(files), method="borda")
    return campaign


def test_an_import_takes_no_judgments_until_it_is_extended_with_the_texts_needed(imported):
    with pytest.raises(InputError, match="was imported"):
        add(imported, "t0 b c\n")
    with pytest.raises(InputError, match="no question for 1 topic"):
        extend(imported, {"t0": ["a"]})
    topics = source("t0\twhy?\n")
    with pytest.raises(InputError, match="no text for 1 best passage: c"):
        extend(imported, {"t0": ["a"]}, {"b": "B"}, topics=topics)
    preview = extend(imported, {"t0": ["a"]}, {"b": "B", "c": "C"}, topics=topics)
    assert (preview.reused, preview.judgments, len(requests(imported))) == (1, 5, 5)
    judge_by_files(imported)
    assert (export(imported, "best"), imported.topics.get().text) == (["t0 Q0 a 1"], "why?")


def test_an_import_gets_test_pairs_from_a_file_once(imported):
    given = {"topics": source("t0\twhy?\n"), "test_pairs": source("how?\tgood\tbad\n")}
    assert extend(imported, {"t0": ["a"]}, {"b": "B", "c": "C"}, **given).warnings == []
    assert list(imported.test_pairs.values_list("better", "worse")) == [("good", "bad")]
    judge_by_files(imported)
    with pytest.raises(InputError, match="no test pairs yet"):
        extend(imported, {"t0": ["y"]}, **given)


def test_an_import_gets_test_pairs_from_its_qrels_if_no_file_is_given():
    campaign = Campaign(name="imported", seed=1)
    files = ImportFiles(
        prefs=source("t0 b c\nt1 d e\n"),
        topics=source("t0\twhy rain?\nt1\twhen snow?\n"),
        qrels=source("t0 b 2\nt1 d 2\n"),
    )
    import_campaign(campaign=campaign, draft=read_import(files), method="borda")
    extend(campaign, {"t0": ["a"]}, {"b": "clouds burst", "d": "in winter"})
    known = campaign.test_pairs.values_list("question", "better", "worse")
    assert list(known) == [("why rain?", "clouds burst", "in winter")]


def test_imported_copies_meet_a_challenger_as_one_item(imported):
    extend(imported, {"t0": ["z"]}, {"b": "same", "c": "same"}, topics=source("t0\twhy?\n"))
    assert len(requests(imported)) == 2
    judge_by_files(imported)
    assert export(imported, "best") == ["t0 Q0 b 1", "t0 Q0 c 1"]
