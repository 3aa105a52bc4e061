"""Test pairs: comparisons whose right answer is known."""

from typing import NamedTuple

from evaluation.formats.fields import column_key, unquote
from evaluation.formats.source import SourceLike, as_source


class KnownPair(NamedTuple):
    question: str
    better: str
    worse: str


def read_test_pairs(file: SourceLike) -> list[KnownPair]:
    source = as_source(file)
    pairs: dict[KnownPair, int] = {}
    for number, line in source.lines():
        fields = [unquote(field) for field in line.rstrip("\t").split("\t")]
        if len(fields) != 3 or not all(field.strip() for field in fields):
            raise source.error(
                number,
                "expected question<TAB>better text<TAB>worse text: three fields, none empty.",
            )
        keys = [column_key(field).removesuffix("text") for field in fields[1:]]
        if not pairs and keys == ["better", "worse"]:
            continue
        if not pairs and keys == ["worse", "better"]:
            raise source.error(number, "the better text must come before the worse one.")
        pair = KnownPair(*fields)
        if pair.better == pair.worse:
            raise source.error(number, "the better and the worse text are the same.")
        if opposite := pairs.get(KnownPair(pair.question, pair.worse, pair.better)):
            raise source.error(number, f"line {opposite} has this pair the other way round.")
        pairs.setdefault(pair, number)
    if not pairs:
        raise source.error(None, "the file has no test pairs.")
    return list(pairs)
