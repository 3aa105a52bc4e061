"""Judging with a Python function, which speaks either for a person or for a model."""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from evaluation.formats.cells import plain
from evaluation.formats.preferences import tie_word
from judging.model_judges.calling.choosing import DEFAULT_OPPONENTS, next_pairs
from prefbest.client.api import Api, Reply
from prefbest.client.errors import Error
from prefbest.client.pairs import Pair

#: A function from a pair to its winner, or to None for no answer.
Judge = Callable[[Pair], str | None]

#: Answers may have been paid for, so a program that is killed loses at most this much work.
_SECONDS_BETWEEN_SAVES = 30
_ABOUT_UNSAVED = (
    'Some answers may not have been stored. Give this error\'s details["unsaved"] to `add`, which '
    "stores none of them twice."
)


class PersonsAnswer(NamedTuple):
    """An answer that names its assessor, by which the server can tell if it is sent twice."""

    topic: str
    left: str
    right: str
    winner: str
    assessor: str


class ModelsAnswer(NamedTuple):
    """An answer that names its model, so that `add` never takes it for a person's."""

    topic: str
    left: str
    right: str
    winner: str
    model: str


Row = PersonsAnswer | ModelsAnswer


def model_of(judgments: object) -> str | None:
    """Return the model's name if this is a list of `ModelsAnswer`. Refuse a mixed list."""
    rows = judgments if isinstance(judgments, Sequence | Set) else ()
    models = {row.model if isinstance(row, ModelsAnswer) else None for row in rows}
    if len(models) > 1:
        raise Error("bad_value", "Add each model's answers apart from anyone else's.")
    return next(iter(models), None)


class Answers:
    """Asks the function, and stores its answers now and then, and when the `with` block ends."""

    def __init__(
        self,
        function: Judge,
        as_row: Callable[[str, str, str, str], Row],
        store: Callable[[list[Row]], object],
        limit: int | None,
    ) -> None:
        """`as_row` adds the judge's name to a topic, two ids and the winner."""
        self._function, self._as_row, self._store, self._limit = function, as_row, store, limit
        self._unsaved: list[Row] = []
        self._saved_at = time.monotonic()
        self._calls = self.given = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.save()

    @property
    def at_limit(self) -> bool:
        return self._limit is not None and self._calls >= self._limit

    def ask(self, pair: Pair) -> str | None:
        """Return the winner's id, a word for a tie, or None if the function gives no answer."""
        self._calls += 1
        if (answer := self._function(pair)) is None:
            return None
        winner = _winner(pair, answer)
        self._unsaved.append(self._as_row(pair.topic, pair.left, pair.right, winner))
        self.given += 1
        if time.monotonic() - self._saved_at > _SECONDS_BETWEEN_SAVES:
            self.save()
        return winner

    def save(self) -> None:
        rows, self._unsaved = self._unsaved, []
        try:
            if rows:
                self._store_despite_interruption(rows)
        except Error as error:
            if error.code != "already_done":  # which means that only the reply was lost
                error.details["unsaved"] = rows
                error.add_note(_ABOUT_UNSAVED)
                raise
        self._saved_at = time.monotonic()

    def _store_despite_interruption(self, rows: list[Row]) -> None:
        try:
            self._store(rows)
        except KeyboardInterrupt:
            # The rows may have arrived. They name their judge, so none can be stored twice.
            try:
                self._store(rows)
            except Error as error:
                if error.code not in ("already_added", "already_done"):
                    raise
            raise


def _winner(pair: Pair, answer: object) -> str:
    words = {
        "left": pair.left,
        "right": pair.right,
        "equal": tie_word(pair.left, pair.right, both_bad=False),
        "both-bad": tie_word(pair.left, pair.right, both_bad=True),
    }
    # A number is refused even if it is an id, since 0 and 1 may as well mean the two sides.
    if isinstance(text := plain(answer), str):
        meanings = {text} & {pair.left, pair.right} | {words.get(text.strip().lower())} - {None}
        if len(meanings) == 1:
            return str(meanings.pop())
        if meanings:
            raise Error("bad_value", f"The answer {text!r} may be a word or the id so spelled.")
    raise Error(
        "bad_value",
        f"The function returned {answer!r:.100} for {pair.left} against {pair.right}. It must "
        'return "left", "right", "equal", "both-bad", one of the two ids, or None.',
    )


def ask_as_person(answers: Answers, open_pairs: Callable[[], list[Pair]]) -> None:
    """Go through the open pairs, round after round."""
    skipped: set[Pair] = set()
    while not answers.at_limit and (pairs := [p for p in open_pairs() if p not in skipped]):
        for pair in pairs:
            if not answers.at_limit and answers.ask(pair) is None:
                skipped.add(pair)
        answers.save()


@dataclass
class _Pool:
    """One topic's texts, numbered from 0, and what the model has been asked about them."""

    topic: Reply
    items: list[Reply]
    #: The pairs of numbers, each in the order in which the model was given it.
    asked: set[tuple[int, int]] = field(default_factory=set)
    #: Each text's wins minus its losses.
    leads: Counter[int] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self.number_of = {doc: n for n, item in enumerate(self.items) for doc in item["docs"]}

    def record(self, left: str, right: str, winner: str | None) -> None:
        first, second = self.number_of[left], self.number_of[right]
        self.asked.add((first, second))
        lead = (winner == left) - (winner == right)
        self.leads.update({first: lead, second: -lead})

    def next_round(self, opponents: int, seed: int) -> Iterator[Pair]:
        """Yield the pairs that lack their second order, or else a new round in both orders."""
        sides = sorted({pair[::-1] for pair in self.asked} - self.asked)
        if not sides:
            met = {pair for pair in self.asked if pair[0] < pair[1]}
            rng = random.Random(f"{seed} {self.topic['topic']} {len(met)}")
            new = next_pairs(range(len(self.items)), met, self.leads, opponents=opponents, rng=rng)
            sides = [order for pair in new for order in (pair, pair[::-1])]
        for left, right in ((self.items[first], self.items[second]) for first, second in sides):
            ids, texts = (left["docs"][0], right["docs"][0]), (left["text"], right["text"])
            yield Pair(self.topic["topic"], self.topic["question"], *ids, *texts)


def ask_as_model(answers: Answers, api: Api, path: str, model: str, opponents: int | None) -> None:
    """Play a Swiss tournament in every pool of the campaign at `path`, after any earlier rounds.

    Each pair is asked in both orders, so that the model's taste for one side cancels out.
    """
    seed, pools = api.get(path)["seed"], {}
    for topic in api.items(f"{path}/topics"):
        if topic["question"]:  # an import may lack questions and texts
            items = api.items(f"{path}/topics/{topic['id']}/passages")
            pools[topic["topic"]] = _Pool(topic, [item for item in items if item["text"]])
    for line in api.send("GET", f"{path}/exports/model-judgments").text.splitlines():
        query_id, left, right, winner, label = line.split("\t")
        pool = pools.get(query_id)
        if label == model.strip() and pool and {left, right} <= pool.number_of.keys():
            pool.record(left, right, winner)
    most = DEFAULT_OPPONENTS if opponents is None else opponents
    while pairs := [pair for pool in pools.values() for pair in pool.next_round(most, seed)]:
        for pair in pairs:
            if answers.at_limit:
                return
            pools[pair.topic].record(pair.left, pair.right, answers.ask(pair))
            if answers.given == 1:
                answers.save()  # so that a read-only token or a bad name costs only one call
