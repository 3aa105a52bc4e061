"""Reading sheets of systems' answers."""

import csv
import gzip
import io
import json
import random

import openpyxl
import pandas
import pytest

from evaluation.errors import FileError
from evaluation.formats.answers import read_answers
from evaluation.formats.source import Source
from prefbest.client.inputs import source_of
from tests.tables import FORMS, comma_separated, json_lines

MARKDOWN = '# Steps\n\n1. Say "hello"  \n\n```go\n\tx := 1\n# note\n```\n| a | b |\n\t"\n'
WIDE = [
    ["Question", "Category", "v1", "Version 2", "latency_ms", "Reference answer"],
    ["How do I pay?", "billing", MARKDOWN, "By card, or by transfer.", "120", "Use a card."],
    ["#1 cause of delay?", "delivery", "  It is the weather.", "", "80", "Storms cause it."],
    ["Où est le reçu ?", "billing", "Dans le courriel.", "=Sous « Compte ».", "95", "Ici."],
]
LONG = [
    ["topic", "question", "system", "text"],
    ["7", "Why is it late?", "old", "Nobody knows."],
    ["7", "Why is it late?", "new", MARKDOWN],
    ["8", "Who pays?", "new", "You do."],
]


def tab_separated(rows):
    csv.writer(text := io.StringIO(), delimiter="\t").writerows(rows)
    return text.getvalue().encode()


def streamed_workbook(rows):
    """A workbook that does not say how wide it is, and leaves out empty cells."""
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append([cell or None for cell in row])
    book.save(file := io.BytesIO())
    return file.getvalue()


def gzipped(rows):
    return gzip.compress(json_lines(rows))


def read(content, *args, **options):
    if not isinstance(content, bytes):
        content = content.encode() if isinstance(content, str) else comma_separated(content)
    return read_answers(Source("sheet", lambda: io.BytesIO(content)), *args, **options)


def answers(sheet):
    return {question.query_id: question.answers for question in sheet.questions}


@pytest.mark.parametrize("form", [*FORMS, tab_separated, streamed_workbook, gzipped])
def test_every_form_gives_the_same_answers(form):
    rows = [[cell.lstrip("=") for cell in row] for row in WIDE]
    sheet = read(form(rows))
    assert sheet.systems == ["v1", "Version 2"]
    assert [each.text for each in sheet.questions] == [row[0] for row in rows[1:]]
    assert answers(sheet) == {
        "q1": {"v1": MARKDOWN, "Version 2": "By card, or by transfer."},
        "q2": {"v1": "  It is the weather."},
        "q3": {"v1": "Dans le courriel.", "Version 2": "Sous « Compte »."},
    }
    assert sheet.questions[1].categories == {"Category": "delivery"}
    assert sheet.warnings == []
    assert answers(read(form(LONG))) == {
        "7": {"old": "Nobody knows.", "new": MARKDOWN},
        "8": {"new": "You do."},
    }


@pytest.mark.parametrize("form", [comma_separated, tab_separated, json_lines, streamed_workbook])
def test_any_text_is_kept_exactly(form):
    rng = random.Random(0)
    pieces = ['"', '""', "\t", "\n", "\n\n", ",", ";", "# ", " ", "word", "é", "|"]
    texts = [
        "".join([*rng.choices(pieces, k=4), "x", *rng.choices(pieces, k=4)]) for _ in range(200)
    ]
    rows = [[f"Why {n}?", texts[n], texts[-n]] for n in range(len(texts))]
    sheet = read(form([["question", "a", "b"], *rows]))
    assert [[each.text, *each.answers.values()] for each in sheet.questions] == rows


def test_a_data_frame_is_read_like_a_file():
    frame = pandas.DataFrame(LONG[1:], columns=LONG[0])
    pivoted = frame.pivot(index=["topic", "question"], columns="system", values="text")
    for each in (frame, pivoted):
        assert answers(read_answers(source_of("answers", each))) == answers(read(LONG))


SENTENCES = [f"This is answer number {n} of some." for n in range(6)]
QUESTIONS = [f"What is {n}?" for n in range(6)]


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("Team", ["red", "blue"] * 3, "category"),
        ("topic", ["billing", "returns"] * 3, "category"),
        ("topic", list("abcdef"), "category"),
        ("topic", [f"t{n}" for n in range(6)], "id"),
        ("#", list("123456"), "id"),
        ("", list("012345"), "ignored"),
        ("difficulty", list("123123"), "category"),
        ("v1_score", list("123123"), "ignored"),
        ("v1 correct", ["yes", "no"] * 3, "category"),
        ("Ticket", [f"SUP-{n}" for n in range(6)], "ignored"),
        (
            "Page",
            [f"https://example.org/a/very/long/path/to/page/{n}" for n in range(6)],
            "ignored",
        ),
        ("Notes", SENTENCES, "ignored"),
        ("ground_truth", SENTENCES, "ignored"),
        ("answer", SENTENCES, "ignored"),
        ("model", ["gpt-4o"] * 6, "ignored"),
        ("baseline", ["I don't know."] * 6, "answers"),
        ("Use case", ["Customer asks for a refund", "Customer has lost a parcel"] * 3, "category"),
        ("after upgrade", SENTENCES, "answers"),
        ("prompt B", SENTENCES, "answers"),
        ("long context", SENTENCES, "answers"),
        ("v3", ["Paris", "Rome", "Oslo", "Bern", "Lima", "Riga"], "answers"),
    ],
)
def test_a_further_column_gets_a_sensible_role(name, cells, role):
    rows = zip(cells, QUESTIONS, SENTENCES, reversed(SENTENCES), strict=True)
    sheet = read([[name, "question", "v1", "v2"], *rows])
    assert list(sheet.roles.values()) == [role, "question", "answers", "answers"]


def test_short_answers_are_systems_if_no_column_has_sentences():
    sheet = read("query,type,alpha,beta\ntwo plus two,sum,4,5\nthree squared,power,9,9\n")
    assert answers(sheet) == {"q1": {"alpha": "4", "beta": "5"}, "q2": {"alpha": "9", "beta": "9"}}


def test_a_doubtful_column_is_reported_and_can_be_overruled():
    rows = [["question", "v1", "terse"], ["Capital of Peru?", "It is Lima.", "Lima"]]
    assert read(rows).warnings == ["These columns were not taken for answers: 'terse'."]
    sheet = read(rows, roles={"terse": "answers"})
    assert (sheet.systems, sheet.warnings) == (["v1", "terse"], [])
    assert read(WIDE, roles={"v1": "ignored"}).systems == ["Version 2"]


def test_queries_of_a_few_words_are_questions_in_either_shape():
    queries = ["best price for a used bicycle", "train times from york"]
    rows = [[query, system, f"{system} says so."] for query in queries for system in "ab"]
    for name in ("query", "topic"):
        sheet = read([[name, "system", "text"], *rows])
        assert [question.text for question in sheet.questions] == queries
    sheet = read([["topic", "query", "system", "text"], *(["Things to do", *row] for row in rows)])
    assert [question.text for question in sheet.questions] == queries


def test_ids_of_rows_and_measurements_do_not_split_a_question():
    sheet = read(
        "id,prompt,lang,model,response,mood\n1,Hi there?,en,a,Hello.,x\n2,Hi there?,en,b,Hey.,y\n"
    )
    assert answers(sheet) == {"q1": {"a": "Hello.", "b": "Hey."}}
    assert sheet.questions[0].categories == {"lang": "en"}


def test_a_category_may_be_typed_in_any_case():
    sheet = read("question,type,a,b\nWhy?,Fact,So.,No.\nHow?, fact,Thus.,No.\n")
    assert [each.categories for each in sheet.questions] == [{"type": "Fact"}] * 2


def test_known_questions_give_texts_and_ids():
    known = {"q1": "Who pays?", "7": "Why is it late?"}
    [question] = read("topic,system,text\n7,a,Rain.\n", known).questions
    assert (question.query_id, question.text) == ("7", "Why is it late?")
    sheet = read("question,v5\nIs it new?,It is.\nWhy is  it late? ,Snow.\n", known)
    assert answers(sheet) == {"q2": {"v5": "It is."}, "7": {"v5": "Snow."}}


@pytest.mark.parametrize(
    "content",
    [
        "Our test,,\n\nquestion,a,b\nWhy?,So.,Thus.\n,,\nquestion,a,b\n",
        "\ufeffsep=;\r\n# a note\r\nquestion;a;b;;\r\nWhy?;So.;Thus.;;\r\n",
        "question, a, b\nWhy?, So., Thus.\n",
        json.dumps({"question": "Why?", "answers": {"a": "So.", "b": "Thus."}, "docs": ["d"]}),
        json.dumps({"q1": {"question": "Why?", "a": "So.", "b": "Thus."}}),
        "\n".join(
            json.dumps(
                {"run_id": run, "topic_id": "q1", "topic": "Why?", "answer": [{"text": text}]}
            )
            for run, text in [("a", "So."), ("b", "Thus.")]
        ),
    ],
)
def test_other_ways_to_save_a_sheet(content):
    assert answers(read(content)) == {"q1": {"a": "So.", "b": "Thus."}}


def test_a_mark_for_a_missing_value_is_no_answer():
    sheet = read("question,a,b\nWhy?,So.,#N/A\nHow?,NA,Thus.\n")
    assert answers(sheet) == {"q1": {"a": "So."}, "q2": {"b": "Thus."}}
    assert "#N/A, NA" in sheet.warnings[0]


@pytest.mark.parametrize(
    ("content", "roles", "message"),
    [
        ("", {}, "no rows"),
        ("question,a,b\n", {}, "no rows below"),
        ('```json\n{"question": "Why?", "a": "So."}', {}, "line 2: JSON starts here"),
        ("Why is it so?,It is.,No.\nHow is it so?,Thus.,Yes.\n", {}, "must name the columns"),
        ("x,a,b\nsun,It is.,No.\n", {}, "no column has the questions"),
        ("id,question\n1,Why?\n", {}, "no column has answers"),
        ("topic,system,text\n1,a,So.\n1,b,No.\n", {}, "does not have the text of 1"),
        ("question,a,a\nWhy?,So.,No.\n", {}, "line 1: two columns are called 'a'"),
        ("question,a,b\nWhy?,So, yes.,No.\n", {}, "line 2: the header has 3 columns"),
        ("question\ta\tb\nWhy?\tSo\nyes.\tNo.\n", {}, "line 2: the header has 3 columns"),
        ("question,a,b\nWhy?,So.,No.\nWhy?,Thus.,No.\n", {}, "line 3: 'a' has a second"),
        ("question,a,b\nWhy?,So.,No.\n,Thus.,No.\n", {}, "line 3: .* no question"),
        ("qid,question,a\n1,Why?,So.\n1,How?,So.\n", {}, "line 3: .* another text"),
        ("question,system,text\nWhy?,a,So.\nWhy?,,No.\n", {}, "line 3: a system's name"),
        ("question,a,b\nWhy?,So.,No.\n", {"c": "answers"}, "no column 'c'"),
        ("question,a,b\nWhy?,So.,No.\n", {"a": "system"}, "Choose one of id, question"),
        ("question,a,b\nWhy?,So.,No.\n", {"a": "id", "b": "id"}, "cannot both"),
        (",".join(map(str, range(501))) + "\n" + "a," * 500 + "a", {}, "limit of 500 columns"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_faulty_sheet_is_refused(content, roles, message):
    with pytest.raises(FileError, match=message):
        read(content, roles=roles)
