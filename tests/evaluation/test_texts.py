import pytest

from evaluation import InputError
from evaluation.formats.texts import read_passages, read_topics


@pytest.mark.parametrize(
    "content",
    [
        '007\tsay "hi", twice\n',
        '"007"\t"say ""hi"", twice"\n',
        '007\tsay "hi", twice\n007\tsay "hi", twice\n',
        '007\t"say ""hi"", twice"\t\n',
        'id\ttext\t\n007\tsay "hi", twice\t\n',
        'id\ttext\n007\tsay "hi", twice\n',
        'Text\tDoc ID\nsay "hi", twice\t007\n',
        'id,text\n007,"say ""hi"", twice"\n,\n',
        '"ID";"Text";\n007;"say ""hi"", twice";\n',
        '{"_id": "007", "title": "", "text": "say \\"hi\\", twice"}\n',
        '{"id": "007", "contents": "say \\"hi\\", twice"}\n',
        '{"pid": "007", "docid": "other", "passage": "say \\"hi\\", twice"}\n',
    ],
)
def test_every_form_gives_the_same_passage(write, content):
    assert read_passages(write(content)) == {"007": 'say "hi", twice'}


@pytest.mark.parametrize(
    "text", ['"Quoted" and "again"', '"never closed', "a\tb\t", " spaced ", "x<y and y>z", '"']
)
@pytest.mark.parametrize("header", ["", "id\ttext\n"])
def test_text_is_kept_as_typed(write, header, text):
    assert read_passages(write(f"{header}d\t{text}\ne\tnext\n")) == {"d": text, "e": "next"}


def test_a_quoted_csv_cell_keeps_its_lines(write):
    content = 'id,text\na,"one\n\n# two"\n# a comment\nb,three\n'
    assert read_passages(write(content)) == {"a": "one\n\n# two", "b": "three"}


def test_a_passage_is_shown_under_its_title_but_a_topic_is_not(write):
    path = write('{"_id": 12, "title": "Tides", "text": "Twice a day."}')
    assert read_passages(path) == {"12": "Tides\nTwice a day."}
    assert read_topics(path) == {"12": "Twice a day."}


def test_only_wanted_passages_are_kept(write):
    assert read_passages(write("a\t1\nb\t2\nc\t3\n"), {"b", "z"}) == {"b": "2"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\tone\na\ttwo\n", "line 2: a came earlier with another text"),
        ("a b\ttext\n", "line 1: the id 'a b' has a space"),
        ("\ttext\n", "line 1: an id is empty"),
        ("a\tone\ngoes on here\n", "line 2: expected id<TAB>text"),
        ("id,text\na,one, two\n", "line 2: the header has 2 columns but this row has 3"),
        ('id,text\na,"open\nb,two\n', "line 2: the quoting is broken"),
        ('{"id": "a", "text": "x"}\n{"id": "b"\n', "line 2: expected one JSON object"),
        ('{"name": "a", "words": "x"}', 'line 1: expected a JSON object with keys such as "id"'),
        ('{"id": "a", "text": ["x"]}', "must be strings"),
        ('{"id": "a", "text": "\\ud800"}', "half a character"),
        ("<top>\n<num> Number: 401\n", "SGML, XML and JSON arrays are not read"),
        ("Export\t\nid\ttext\na\tone\n", "line 2: this header is not the first row"),
        ("# nothing\n", "no rows"),
    ],
)
def test_mistakes_are_named_with_their_line(write, content, message):
    with pytest.raises(InputError, match=message):
        read_topics(write(content))


@pytest.mark.parametrize(
    ("name", "topics", "passages"),
    [
        ("dl21-passage", 477, 10_824),
        ("dl19-passage", 43, 9_139),
        ("noveleval", 21, 420),
        ("cranfield", 225, 1_400),
        ("ukpconvarg1", 10, 310),
    ],
)
def test_public_collections(data, name, topics, passages):
    assert len(read_topics(data / name / "topics.tsv")) == topics
    assert len(read_passages(data / name / "passages.tsv.gz")) == passages
