"""Tables in every form give the same campaign, and only the needed passages are sent."""

import gzip
from collections import defaultdict
from decimal import Decimal

import ir_measures
import numpy as np
import pandas as pd
import pytest

import prefbest
from judging.models import Campaign, Item, Ranking
from judging.results.inputs import stored_qrels
from tests.support.client import material

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TOPICS = {"1": "Why?", "2": "How, and\nwhen?"}
TEXTS = {"7": '# A "heading"\r\n\r\nsep=;', "8": "=1+1\tNA", "9": "Größe", "10": "Not pooled."}
RUN = {"1": {"7": 0.1 + 0.2, "8": 0.3, "10": -1.0}, "2": {"9": 2.0, "8": 1.0, "10": 0.5}}
QRELS = {"1": {"7": 2, "8": 0}, "2": {"9": 1}}
SETTINGS = {"selector": "clarke", "depth": 2, "pools_from": "runs", "tests_per_task": 0}


class Ranx:
    """Stands in for ranx's `Run` and `Qrels`, because ranx takes too long to compile.

    Like them, it has keys and a length but no `items`, and it fails if it is iterated over.
    """

    def __init__(self, content, name=None):
        self._content, self.name = content, name

    def keys(self):
        return self._content.keys()

    def get_query_ids(self):
        return list(self._content)

    def to_dict(self):
        return defaultdict(dict, self._content)

    def __getitem__(self, query_id):
        return self._content[query_id]

    def __len__(self):
        return len(self._content)


def rows(nested):
    return [(topic, doc, value) for topic, own in nested.items() for doc, value in own.items()]


def in_form(form, write):
    topics, texts = list(TOPICS.items()), list(TEXTS.items())
    match form:
        case "pyterrier":
            run = pd.DataFrame(rows(RUN), columns=["qid", "docno", "score"])
            run = run.assign(docid=range(6), query="words", text=run["docno"].map(TEXTS))
            return (
                pd.DataFrame(topics, columns=["qid", "query"]),
                ({"docno": doc, "text": text, "extra": [1]} for doc, text in texts),
                {"a/b.csv": run},
                pd.DataFrame(rows(QRELS), columns=["qid", "docno", "label"]),
            )
        case "ir-measures":
            return (
                pd.DataFrame(topics, columns=["query_id", "text"]),
                pd.DataFrame(texts, columns=["doc_id", "text"]),
                {"a/b.csv": pd.DataFrame([ir_measures.ScoredDoc(*row) for row in rows(RUN)])},
                (ir_measures.Qrel(*row) for row in rows(QRELS)),
            )
        case "numbers as ids":
            return (
                pd.Series(TOPICS.values(), index=[1, 2]),
                pd.DataFrame(texts, columns=["id", "text"]).astype({"id": int}).set_index("id"),
                {
                    "a/b.csv": {
                        np.int64(k): {float(d): np.float64(s) for d, s in v.items()}
                        for k, v in RUN.items()
                    }
                },
                pd.DataFrame(rows(QRELS), columns=["topic", "doc", "grade"]).astype(float),
            )
        case "tuples":
            return topics, texts, {"a/b.csv": rows(RUN)}, rows(QRELS)
        case "ranked lists":
            return TOPICS, TEXTS, {"a/b.csv": {1: [8, 7, 10], "2": ("9", "8", "10")}}, QRELS
        case "ranx":
            return TOPICS, TEXTS, [Ranx(RUN, "a/b.csv")], Ranx(QRELS)
    collection = pd.DataFrame(texts, columns=["id", "text"]).to_json(orient="records", lines=True)
    return (
        write('id,text\n1,Why?\n2,"How, and\nwhen?"\n', "topics.csv"),
        str(write(gzip.compress(collection.encode()), "collection.gz")),
        {"a/b.csv": write("".join(f"{t} Q0 {d} 1 {s!r} x\n" for t, d, s in rows(RUN)), "run")},
        write("".join(f"{t} 0 {d} {grade}\n" for t, d, grade in rows(QRELS)), "qrels"),
    )


def stored(study):
    items = Item.objects.filter(topic__campaign=study.id)
    rankings = Ranking.objects.filter(run__campaign=study.id).order_by("pk")
    return (
        list(items.values_list("topic__query_id", "topic__text", "doc_ids", "text")),
        list(rankings.values_list("run__name", "query_id", "doc_ids")),
        stored_qrels(Campaign.objects.get(pk=study.id)),
    )


@pytest.mark.parametrize(
    "form",
    ["pyterrier", "ir-measures", "numbers as ids", "tuples", "ranked lists", "ranx", "paths"],
)
def test_each_form_of_tables_gives_the_same_campaign(form, connected, network, write):
    topics, passages, runs, qrels = in_form(form, write)
    study = connected.create(
        "study", topics=topics, passages=passages, runs=runs, qrels=qrels, **SETTINGS
    )
    pools = {"1": "78", "2": "89"}
    assert stored(study) == (
        [(topic, TOPICS[topic], [doc], TEXTS[doc]) for topic in pools for doc in pools[topic]],
        [("a/b.csv", "1", "8 7 10"), ("a/b.csv", "2", "9 8 10")],
        QRELS,
    )
    assert not any(b"Not pooled" in request.content for request in network.requests)


def test_a_large_collection_is_not_uploaded_by_creating_editing_or_importing(
    connected, network, write
):
    collection = write("".join(f"d{n}\tThe text of passage {n}.\n" for n in range(50_000)))
    pool, topics = {"q": ["d1", "d49999"]}, {"q": "Why?"}
    study = connected.create("a", topics=topics, passages=collection, pool=pool, selector="clarke")
    study.edit(passages=collection, pool={"q": ["d7"]})
    imported = connected.import_campaign("b", [("q", "d2", "d3", "d2")], passages=collection)
    assert max(len(request.content) for request in network.requests) < 3000
    assert list(study.passages("q")["doc"]) == ["d1", "d49999", "d7"]
    assert imported.passages("q")["text"][0] == "The text of passage 2."


def test_a_dataset_is_read_on_the_clients_side(connected, demo_dataset, fetched):
    files = {"topics": "topics.tsv", "passages": "passages.tsv", "qrels": "qrels.txt"}
    shared = {"pool": "short-pool.txt", "runs": ["bm25.run"], "tests_per_task": 0, "budget": 9}
    study = connected.create("dataset", dataset=demo_dataset, selector="clarke", **shared)
    assert stored(study) == stored(connected.create("files", **files, selector="clarke", **shared))
    assert fetched == {doc for _, _, docs, _ in stored(study)[0] for doc in docs}
    assert study.runs() == ["bm25"]


def test_a_vote_may_spell_a_system_as_the_sheet_does(connected):
    study = connected.create("s", answers=[{"question": "Why?", "GPT 4o": "So.", "old": "No."}])
    (pair,) = study.requests()
    assert study.add([(pair.topic, "GPT 4o", "old", "GPT 4o")])["counted"] == 1
    assert study.status()["systems"][0]["system"] == "GPT_4o"


def test_each_form_of_answers_gives_the_same_comparison(connected):
    by_system = {"old": {"q1": "No.", "q2": "# Two\n\nlines"}, "new": {"q1": "Yes."}}
    topics = {"q1": "Why?", "q2": "How?"}
    long = pd.DataFrame(
        [(t, s, a) for s, t, a in rows(by_system)], columns=["topic", "system", "text"]
    )
    columns = {
        "question": list(topics.values()),
        "old": ["No.", "# Two\n\nlines"],
        "new": ["Yes.", None],
    }
    forms = [
        {"answers": by_system, "topics": topics},
        {"answers": long, "topics": topics},
        {"answers": long.pivot(index="topic", columns="system", values="text"), "topics": topics},
        {"answers": columns},
        {"answers": pd.DataFrame(columns).convert_dtypes()},
    ]
    for number, form in enumerate(forms):
        items, _, _ = stored(connected.create(f"study {number}", **form))
        assert sorted(items) == sorted((t, topics[t], [s], text) for s, t, text in rows(by_system))


def test_settings_may_be_numbers_of_numpy_or_decimals(connected):
    given = {"budget": np.int64(9), "judgment_price": Decimal("0.10"), "ties": np.True_}
    study = connected.create("study", **material(), **given, params={"finals": np.int64(1)})
    settings = study.settings()
    assert (settings["budget"], settings["ties"], settings["params"]["finals"]) == (9, True, 1)
    changed = study.change(budget=np.int64(5), judgment_price=Decimal("0.25"))
    assert (changed["budget"], float(changed["judgment_price"])) == (5, 0.25)
    assert study.change(budget=None)["budget"] is None


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"topics": "absent.tsv"}, "absent.tsv: cannot be read"),
        ({"passages": "absent.tsv"}, "absent.tsv: cannot be read"),
        ({"passages": {"other": "text"}}, "none of the passages that are needed: t0d0, "),
        ({"passages": {"t0d0": "text"}}, "passages: it has no text for 6 pooled passages"),
        ({"passages": pd.DataFrame({"key": ["t0d0"], "words": ["a"]})}, "Its columns are 'key'"),
        ({"topics": 5}, "topics cannot be of type int"),
        ({"topics": []}, "topics has no rows"),
        ({"topics": None}, "topics: Field required"),
        ({"topics": pd.DataFrame([["t0", "Why?"]])}, "topics has no column names"),
        ({"pool": {"t0": "t0d0"}}, r"form \{topic: \[document"),
        ({"pool": ["t0 t0d0"]}, r"row 't0 t0d0', which is not \(topic, doc\)"),
        ({"runs": {"t0": {"t0d0": 1.0}}}, r"the run t0 must .* \{topic: \{document: score"),
        ({"runs": {"a": {"t0": {"t0d0": float("nan")}}}}, "a, line 2: the score"),
        ({"runs": {"a": {"t0": ["t0d0", float("nan")]}}}, "a, line 1: "),
        ({"runs": pd.DataFrame({"qid": ["t0"]})}, "Give each run a name"),
        ({"budgte": 5}, "budgte: This request has no such field"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_stored(mistake, message, connected):
    with pytest.raises(prefbest.Error, match=message):
        connected.create("study", **material() | mistake)
    assert connected.campaigns() == []
