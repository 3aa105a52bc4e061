"""`read_votes` gives the same votes in every form in which they are published or saved."""

import gzip
import json
import os
import threading

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluation import InputError, Preference, read_votes
from evaluation.formats import limits
from evaluation.formats.source import as_source
from evaluation.formats.tables import arrow, columns

ARENA = [
    {"question_id": "7", "model_a": "gpt-4", "model_b": "Claude 2", "winner": "model_a"},
    {"question_id": "7", "model_a": "llama", "model_b": "gpt-4", "winner": "model_b"},
    {"question_id": "8", "model_a": "Claude 2", "model_b": "llama", "winner": "tie (bothbad)"},
]
VOTES = [("7", "gpt-4", "Claude 2", 1), ("7", "llama", "gpt-4", 0), ("8", "Claude 2", "llama", 0.5)]
NO_IDS = [("", *vote[1:]) for vote in VOTES]
CHATTY = [row | {"conversation_a": [{"content": 'a "]}, {\n'}], "anony": True} for row in ARENA]
FRAME = pd.DataFrame(ARENA)
LINES = "".join(json.dumps(row) + "\n" for row in CHATTY)


def listed(votes):
    columns = votes.question, votes.left, votes.right, votes.score
    return [
        (votes.questions[q], votes.systems[a], votes.systems[b], score)
        for q, a, b, score in zip(*columns, strict=True)
    ]


@pytest.fixture(params=["by rows", "in blocks"])
def read(request, write, monkeypatch):
    """Read a file's content as an upload is read, and as a large file on the disk is."""
    monkeypatch.setattr(arrow, "SMALLEST_BYTES", 1)
    as_given = as_source if request.param == "by rows" else str
    return lambda content, **options: read_votes(as_given(write(content)), **options)


@st.composite
def untidy_files(draw):
    """Draw a few votes in one form, and then spoil a cell or add a line here and there."""
    header = [*draw(st.sampled_from([["topic"], ["note", "topic"], []])), "left", "right", "winner"]
    rows = [["q1", "q2", "x", "y", "x"][-len(header) :] for _ in range(draw(st.integers(1, 25)))]
    odd = [
        "",
        " ",
        " y ",
        "#",
        '"',
        '"x"',
        "é",
        "left",
        "Topic",
        "tie",
        "a,b",
        "a\tb",
        "x y",
        "\xa0",
    ]
    for _ in range(draw(st.integers(0, 2))):
        draw(st.sampled_from(rows))[draw(st.integers(0, len(header) - 1))] = draw(
            st.sampled_from(odd)
        )
    if separator := draw(st.sampled_from([",", ";", "\t", " ", None])):
        lines = [separator.join(row) for row in [header] * draw(st.booleans()) + rows]
        others = [separator * n for n in range(5)] + [separator.join(header).title(), "x", "# note"]
        others += [f"{lines[-1]}{separator}w", lines[-1].rpartition(separator)[0]]
    else:
        records = [dict(zip(header, row, strict=True)) for row in rows]
        lines = list(map(json.dumps, records))
        changes = [{"status": "rejected"}, {"more": [1]}, {"left": None}, {"left": ["x"]}]
        others = [json.dumps(records[0] | each) for each in [*changes, {"left": "\ud800"}]]
        others += ["", " ", "{}", "7", "{", "# note", f"{lines[0]},{lines[0]}", f"[{lines[0]}]"]
        others += [f'{{"data": [{lines[0]}]}}', f'{lines[0][:-1]}, "left": "z"}}']
    for _ in range(draw(st.integers(0, 2))):
        lines.insert(draw(st.integers(0, len(lines))), draw(st.sampled_from(others)))
    return "\n".join(lines)


FORMS = {
    "lines": LINES,
    "gzip": gzip.compress(LINES.encode()),
    "array": json.dumps(CHATTY),
    "indented array": json.dumps(CHATTY, indent=2),
    "pandas columns": FRAME.to_json(),
    "csv": FRAME.to_csv(),
    "excel": "\ufeffVotes;;;\r\n" + FRAME.to_csv(index=False, sep=";", lineterminator="\r\n"),
    "empty rows": FRAME.to_csv(index=False) + ",,,\n",
    "joined files": FRAME[:1].to_csv(index=False) + FRAME[1:].to_csv(index=False),
    "comment": FRAME.to_csv(index=False) + "#9,a,b,tie\n",
    "parquet": pd.DataFrame(CHATTY).astype({"question_id": int}).to_parquet(),
    "parquet with an empty row": FRAME.reindex([0, 9, 1, 2]).to_parquet(index=False),
    "names": "7\tgpt-4\tClaude 2\tgpt-4\tw1\n7\tllama\tgpt-4\tgpt-4\n"
    "8\tClaude 2\tllama\tequal\tw2\n",
    "one-hot": "question_id,model_a,model_b,prompt,winner_model_a,winner_model_b,winner_tie\n"
    '7,gpt-4,Claude 2,"a\nb",1,0,0\n7,llama,gpt-4,a,0,1,0\n8,Claude 2,llama,c,False,False,True\n',
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_votes(read, form):
    votes = read(FORMS[form])
    assert listed(votes) == VOTES
    assert votes.systems == ("Claude 2", "gpt-4", "llama")
    assert votes.sides_known


@pytest.mark.parametrize("form", ["lines", "gzip", "array", "csv", "excel", "parquet"])
def test_a_large_plain_file_is_not_read_row_by_row(write, monkeypatch, form):
    monkeypatch.setattr(arrow, "SMALLEST_BYTES", 1)
    monkeypatch.delattr(columns, "_read_rows")
    assert listed(read_votes(write(FORMS[form]))) == VOTES


@pytest.mark.parametrize("header", ["left,right,winner\n", ""])
def test_without_question_ids_each_vote_has_a_question_of_its_own(read, header):
    votes = read(f"{header}gpt-4,Claude 2,left\nllama,gpt-4,gpt-4\nClaude 2,llama,tie\n")
    assert listed(votes) == NO_IDS
    assert votes.count_questions() == 3


def test_only_the_votes_with_a_blank_id_get_questions_of_their_own(read):
    votes = read("topic,left,right,winner\nq,x,y,x\n,x,y,x\nq,x,y,y\n,x,y,y\n")
    assert votes.question.tolist() == [0, 1, 0, 2]


def test_three_columns_that_are_not_winners_are_a_topic_a_winner_and_a_loser(read):
    with pytest.warns(UserWarning, match="the first system of each line is taken to have won"):
        votes = read("q1 old new\nq2 new old\n")
    assert listed(votes) == [("q1", "old", "new", 1), ("q2", "new", "old", 1)]
    assert not votes.sides_known


def test_counts_stand_for_that_many_votes(read):
    votes = read("left,right,wins_a,wins_b,ties\nx,y,2,1,1\nx,z,0,0,0\n")
    assert (votes.systems, votes.score.tolist()) == (("x", "y"), [1, 1, 0, 0.5])
    assert not votes.sides_known


def test_rows_that_do_not_count_are_left_out_with_a_warning(read):
    warnings = []
    release = "topic,doc_a,doc_b,winner,counted\nq,x,y,both-bad,1\nq,x,z,x,0\nq,y,y,left,1\n"
    votes = read(release, warn=warnings.append)
    assert (listed(votes), votes.systems) == ([("q", "x", "y", 0.5)], ("x", "y"))
    assert [text.partition(": ")[2] for text in warnings] == [
        "1 rejected row left out.",
        "1 row left out, in which a system is compared with itself.",
    ]


def test_a_column_that_only_later_records_have_is_read(read):
    rows = [*ARENA, ARENA[0] | {"status": "rejected"}]
    with pytest.warns(UserWarning, match="1 rejected row"):
        assert listed(read("\n".join(map(json.dumps, rows)))) == VOTES


def test_systems_that_are_named_like_dates_keep_their_names(read):
    row = json.dumps({"left": "2025-01-01", "right": "2025-02-01", "winner": "left"})
    assert read(f"{row}\n{row}\n").systems == ("2025-01-01", "2025-02-01")


def test_an_unused_value_may_be_nested_up_to_the_limit(read):
    def votes(levels):
        row = '{"left": "a", "right": "b", "winner": "a", "more": %s}\n'
        return row % 0 + row % ("[" * (levels - 1) + "]" * (levels - 1))

    assert len(listed(read(votes(limits.NESTING)))) == 2
    with pytest.raises(InputError, match=f"line 2: .*{limits.NESTING}"):
        read(votes(limits.NESTING + 1))


def test_numbers_in_json_stay_as_they_are_written(read):
    ids = [str(2**64), str(2**64 + 1)]
    row = '{"topic": %s, "left": 1.1, "right": 1.10, "winner": "right"}\n'
    votes = read("".join(row % each for each in ids))
    assert listed(votes) == [(each, "1.1", "1.10", 0) for each in ids]


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(untidy_files())
def test_blocks_and_rows_give_the_same_votes_warnings_and_refusals(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "untidy votes"
    path.write_text(content, encoding="utf-8")

    def outcome(file):
        try:
            return listed(read_votes(file, warn=(warnings := []).append)), warnings
        except InputError as error:
            return str(error)

    assert outcome(path) == outcome(as_source(path))


def test_names_that_look_the_same_are_one_system_and_others_that_are_close_get_a_warning(read):
    with pytest.warns(UserWarning, match="'GPT', 'gpt' count as different systems"):
        votes = read("left,right,winner\nZoë 2,gpt,Zoe\u0308\u00a02\nGPT,Zoë  2,GPT\n")
    assert (votes.systems, votes.score.tolist()) == (("GPT", "Zoë 2", "gpt"), [1, 1])


def test_a_further_column_gives_categories(read):
    votes = read(FRAME.assign(Language=["fr", "en", "fr"]).to_csv(index=False), by="language")
    assert (votes.categories, votes.category.tolist()) == (("en", "fr"), [1, 0, 1])
    with pytest.raises(InputError, match=r"no column called 'topic area'\. Its columns are 'quest"):
        read(LINES, by="topic area")


@pytest.mark.parametrize("indent", [None, 1])
def test_an_array_may_be_larger_than_a_row_or_a_document(write, monkeypatch, indent):
    monkeypatch.setattr(limits, "ROW_LENGTH", 1000)
    monkeypatch.setattr(limits, "DOCUMENT_SIZE", 1000)
    assert listed(read_votes(write(json.dumps(CHATTY * 400, indent=indent)))) == VOTES * 400
    with pytest.raises(InputError, match="line 1: this row is longer than the limit"):
        read_votes(write("x" * 100_000))


def test_a_pipe_is_read_once(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[json.dumps(ARENA)], daemon=True).start()
    assert listed(read_votes(pipe)) == VOTES


def test_frames_and_lists_are_read_as_files_are():
    tuples = [tuple(row.values()) for row in ARENA]
    for votes in (
        *(FRAME, FRAME.astype({"question_id": float}), FRAME.astype("category"), CHATTY),
        *(tuples, iter(tuples), FRAME.itertuples(), [Preference(*row) for row in tuples]),
    ):
        assert listed(read_votes(votes)) == VOTES
    assert listed(read_votes([row[1:] for row in tuples])) == NO_IDS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it has no votes"),
        ("[]", "it has no votes"),
        ("left,right,winner\n", "it has no votes"),
        ("topic,model_a,winner\nq,x,x\n", "needs a column called docB"),
        ("left,right,winner\nx,y,x\nx,y,z\n", "(line 3:|row 2,) the winner 'z' is neither x nor y"),
        ("left,right,winner\nx,y,1\n", "the winner '1' is neither"),
        ("left,right,winner\nx,y,\n", "the winner is blank"),
        ("left,right,winner\nx,,x\n", "a system's name is blank"),
        ("left,right,winner\nx,#N/A,x\n", "a spreadsheet's error"),
        ("left,right,winner\nx,\x1b[2J,x\n", "cannot be a system's name"),
        ("left,right,winner\nB,A,A\nB,C,A\n", "'A' may be a side or the system so named"),
        ("left,right,winner,count\nx,y,x,1.5\n", "must be a whole number of votes"),
        ("left,right,winner,count\nx,y,x,1e30\n", "the counts pass the limit"),
        ("left,right,winner,count\nx,y,x,0\n", "none of its rows is a vote that counts"),
        (json.dumps(ARENA)[:-9], "entry 3 of the JSON array is broken or cut short"),
        (json.dumps(ARENA)[:-1], "broken or cut short"),
        (json.dumps(ARENA) * 2, "more text after the end of the JSON array"),
        (json.dumps([*ARENA, ARENA[0] | {"winner": "z"}]), "in row 4, the winner 'z' is neither"),
        ("left,right,winner\n" + "".join(f"x,s{n},x\n" for n in range(1000)), "limit is 1,000"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([], "is empty"),
        (7, "cannot be of type int"),
        ([("x", "y", "x"), ("q", "x", "y", "x")], "Every vote must be"),
        ([("x", None, "x")], "in row 1, a system's name is blank"),
        (FRAME.assign(winner=[None, "tie", "tie"]), "in row 1, the winner is blank"),
        (FRAME.assign(winner=[[1], [1], [1]]), "'winner' must be strings or numbers"),
    ],
    ids=range(6),
)
def test_bad_values_from_python_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        read_votes(given)
