"""Reading a comparison of systems: its answers, its votes, and what can still be asked.

A judgment is about two texts, and a vote is about two systems. Several systems can give the same
text, but each counted judgment is one vote, for the two systems that its question was drawn for.
If it counted for all of them, the questions on which systems agree would weigh too much.

The question's turn may also come for two other systems with the same texts. A crowd is then simply
asked again. But nobody judges a pair twice, so one's own assessors may not be able to, and leaving
the question out would bias that estimate. Their earlier judgment then stands in. Like the ties
between identical answers, stand-ins are worked out and never stored, and enter only in their turn.
No judgment counts twice for one pair of systems.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from bandits.systems.goals import Goal
from bandits.systems.questions import Meeting, QuestionOrder, answer_table, with_identical_ties
from bandits.systems.verdicts import Verdict, reach_verdict
from evaluation.systems.votes import Votes
from judging.counting.matching import REPORTS_TO_HOLD
from judging.counting.panel import Panel, read_panel
from judging.db.snapshots import snapshot
from judging.model_judges.system_votes import decided_pairs
from judging.models import Assessor, Campaign, EqualAnswer, Item, Outcome, Problem
from judging.refusals import BadValueError

#: The ids of two items, the lower first.
Texts = tuple[int, int]
_SCORES = {Outcome.FIRST_WON: 1.0, Outcome.SECOND_WON: 0.0}


class Vote(NamedTuple):
    """One person's vote. If its sides are unknown, `left` is simply one of the two systems."""

    question: str
    left: str
    right: str
    #: 1 if the left system won, 0 if it lost, and 0.5 for a tie.
    score: float
    judgment_id: int
    #: The judgment was given for two other systems that have the same texts.
    stands_in: bool


class _Answer(NamedTuple):
    topic_id: int
    question: str
    systems: list[str]


class _Judged(NamedTuple):
    pk: int
    #: As in `Vote`, but for the pair's first text.
    score: float
    first_on_left: bool | None

    def vote_on(self, meeting: Meeting, *, stands_in: bool) -> Vote:
        """Return the vote for a meeting whose first system gave the first text."""
        question, first, second = meeting
        if self.first_on_left is False:
            return Vote(question, second, first, 1 - self.score, self.pk, stands_in)
        return Vote(question, first, second, self.score, self.pk, stands_in)


@dataclass
class PairRecord:
    """What people have done with one pair of texts."""

    counted: list[_Judged] = field(default_factory=list)
    #: One of those is by an invited assessor, or by someone whom a file names.
    by_own_assessor: bool = False
    #: The ids of the assessors who cannot be given the pair again.
    seen_by: set[int | None] = field(default_factory=set)
    #: Those of them whose answer is not still waiting to count.
    heard: set[int | None] = field(default_factory=set)
    reporters: set[int] = field(default_factory=set)


def goal_of(campaign: Campaign) -> Goal:
    """Return the comparison's goal, or refuse settings that do not fit together."""
    try:
        return Goal(str(campaign.goal), campaign.baseline or None, campaign.margin)
    except ValueError as error:
        raise BadValueError(str(error)) from error


def systems_of_judgments(campaign: Campaign) -> dict[int, str]:
    """Return the systems for which each judgment was given, as in `Request.systems`, by its id.

    An answer that came late, or that counts again, may have lost its request to someone else. It is
    then for the systems of its pair's first request, and is left out if the pair has no request.
    """
    requests = list(campaign.requests.order_by("-pk").values_list("pair", "judgment", "systems"))
    by_pair = {pair_id: names for pair_id, _, names in requests}
    by_judgment = {judgment_id: names for _, judgment_id, names in requests}
    return {
        pk: names
        for pk, pair_id, named in campaign.judgments.values_list("pk", "pair", "systems")
        if (names := named or by_judgment.get(pk) or by_pair.get(pair_id))
    }


class Comparison:
    """A comparison's answers and counted votes at one moment.

    Attributes:
        rows: People's votes, oldest first.
        votes: The same votes as arrays, with every system and question, and no identical answers.
        answers: The table of `bandits.systems.questions.answer_table`.
        standing_in_later: The meetings that nobody is asked about, since they will get a stand-in.
    """

    def __init__(self, campaign: Campaign) -> None:
        campaign.require_comparison("has no verdict and no leaderboard")
        self.campaign = campaign
        self.goal, self.seed = goal_of(campaign), campaign.seed
        self.pairs: defaultdict[Texts, PairRecord] = defaultdict(PairRecord)
        with snapshot():
            self.systems = tuple(campaign.systems.values_list("name", flat=True))
            self.questions = dict(campaign.topics.values_list("pk", "query_id"))
            items = Item.objects.filter(topic__campaign=campaign)
            self.items = {
                pk: _Answer(topic_id, self.questions[topic_id], names)
                for pk, topic_id, names in items.values_list("pk", "topic", "doc_ids")
            }
            judged = self._read_votes()
            self._read_refusals()
            self.panel = self._read_panel()
        self.item_of = {
            (item.question, name): pk for pk, item in self.items.items() for name in item.systems
        }
        given = ((*answer, pk) for answer, pk in self.item_of.items())
        self.answers = answer_table(list(self.questions.values()), self.systems, given)
        self.standing_in_later: list[Meeting] = []
        self.rows = sorted([*judged, *self._stand_ins(judged)], key=lambda row: row.judgment_id)
        self.votes = self.as_votes(row[:4] for row in self.rows)

    @property
    def reused_votes(self) -> int:
        """How many of the votes come from a judgment that was given for other systems."""
        return sum(row.stands_in for row in self.rows)

    def _read_votes(self) -> list[Vote]:
        given_for, rows = systems_of_judgments(self.campaign), []
        for row in self.campaign.judgments.order_by("pk").values_list(
            *("pk", "pair__first", "pair__second", "assessor_id", "assessor__kind"),
            *("counted", "outcome", "first_on_left"),
            named=True,
        ):
            if row.pair__first not in self.items or row.pair__second not in self.items:
                continue
            record = self.pairs[row.pair__first, row.pair__second]
            record.seen_by.add(row.assessor_id)
            if not row.counted:
                continue
            judged = _Judged(row.pk, _SCORES.get(row.outcome, 0.5), row.first_on_left)
            record.counted.append(judged)
            record.heard.add(row.assessor_id)
            record.by_own_assessor |= row.assessor__kind not in (None, Assessor.Kind.CROWD)
            first, second = self.items[row.pair__first], self.items[row.pair__second]
            names = given_for.get(row.pk) or f"{first.systems[0]} {second.systems[0]}"
            meeting = Meeting(first.question, *names.split(" "))
            # An edit may have dropped one of the two systems, while another still has its text.
            if meeting.first in first.systems and meeting.second in second.systems:
                rows.append(judged.vote_on(meeting, stands_in=False))
        return rows

    def _stand_ins(self, judged: list[Vote]) -> Iterator[Vote]:
        """Yield the stand-ins whose turn has come, and list the others in `standing_in_later`.

        A stand-in enters once as many of its systems' questions have a vote as come before it in
        their random order. If it entered sooner or later, it would sway an early verdict.
        """
        voted: defaultdict[frozenset[str], Counter[str]] = defaultdict(Counter)
        for row in judged:
            voted[frozenset((row.left, row.right))][row.question] += 1
        unasked: defaultdict[frozenset[str], dict[str, Meeting]] = defaultdict(dict)
        for texts, record in self.pairs.items():
            if record.by_own_assessor or self.is_exhausted(texts):
                for meeting in self.meetings_of(texts):
                    if meeting.question not in voted[names := frozenset(meeting[1:])]:
                        unasked[names][meeting.question] = meeting
        if not unasked:
            return
        order = QuestionOrder(self.as_votes([]), self.answers, self.seed)
        query_ids = list(self.questions.values())
        for names, meetings in unasked.items():
            one, other = sorted(map(self.systems.index, names))
            shared = order.of(one, other)
            differing = shared[self.answers[shared, one] != self.answers[shared, other]]
            answered, to_ask = len(voted[names]), len(differing) - len(meetings)
            votes_each, before = round(voted[names].total() / answered) if answered else 1, 0
            for query_id in (query_ids[question] for question in differing):
                if query_id not in meetings:
                    before += 1
                    continue
                meeting = meetings[query_id]
                earlier = self.pairs[self.texts_of(meeting)].counted[:votes_each]
                if answered >= min(max(before, 1), to_ask):
                    yield from (each.vote_on(meeting, stands_in=True) for each in earlier)
                elif earlier:
                    self.standing_in_later.append(meeting)

    def _read_refusals(self) -> None:
        """Note who has reported a pair as broken, or has given a tie where none is allowed."""
        own, columns = {"assessor__campaign": self.campaign}, ("pair__first", "pair__second")
        for table in (Problem.objects.about_pairs(), EqualAnswer.objects):
            for first, second, who in table.filter(**own).values_list(*columns, "assessor"):
                if first in self.items and second in self.items:
                    record = self.pairs[first, second]
                    record.seen_by.add(who)
                    record.heard.add(who)
                    if table.model is Problem:
                        record.reporters.add(who)

    def _read_panel(self) -> Panel:
        """Return the panel. Someone who has given every vote by file is taken to judge alone."""
        panel = read_panel(self.campaign)
        is_empty = not (panel.members or self.campaign.has_crowd)  # reads them in the snapshot
        voters = {who for record in self.pairs.values() for who in record.heard}
        if is_empty and len(voters) == 1:
            alone = self.campaign.assessors.filter(pk=voters.pop() or 0, kind=Assessor.Kind.OUTSIDE)
            panel.members = set(alone.values_list("pk", flat=True))
        return panel

    def as_votes(self, rows: Iterable[tuple[str, str, str, float]]) -> Votes:
        """Return votes that are given as (question, left system, right system, score)."""
        questions = {name: number for number, name in enumerate(self.questions.values())}
        systems = {name: number for number, name in enumerate(self.systems)}
        table = [(questions[q], systems[a], systems[b], score) for q, a, b, score in rows]
        *numbers, scores = np.array(table, dtype=np.float64).reshape(-1, 4).T
        question, left, right = (column.astype(np.intp) for column in numbers)
        return Votes(self.systems, tuple(questions), question, left, right, scores.copy())

    def with_ties(self, votes: Votes) -> Votes:
        """Return the votes, followed by the ties between identical answers whose turn has come."""
        return with_identical_ties(votes, self.answers, self.seed)

    def texts_of(self, meeting: Meeting) -> Texts:
        """Return the two items that a meeting compares."""
        one, other = (self.item_of[meeting.question, name] for name in meeting[1:])
        return min(one, other), max(one, other)

    def meetings_of(self, texts: Texts) -> Iterator[Meeting]:
        """Yield each meeting that shows these texts, with a system of the first text first."""
        first, second = (self.items[pk] for pk in texts)
        return (Meeting(first.question, *names) for names in product(first.systems, second.systems))

    def is_exhausted(self, texts: Texts) -> bool:
        """Return True if nobody can be asked for a further judgment of these texts."""
        if (record := self.pairs.get(texts)) is None:
            return False
        expected = self.panel.assigned_to(self.items[texts[0]].topic_id)
        return (
            len(record.counted) >= self.campaign.max_per_pair
            or len(record.reporters) >= REPORTS_TO_HOLD
            or (bool(expected) and expected <= record.heard)
        )

    @cached_property
    def closed(self) -> list[Meeting]:
        """The meetings that can get no further vote."""
        exhausted, later = filter(self.is_exhausted, self.pairs), set(self.standing_in_later)
        meetings = (meeting for texts in exhausted for meeting in self.meetings_of(texts))
        return [meeting for meeting in meetings if meeting not in later]

    @cached_property
    def verdict(self) -> Verdict:
        """What people's votes settle. No model's vote has a part in it."""
        return reach_verdict(
            self.votes, self.goal, answers=self.answers, closed=self.closed, seed=self.seed
        )

    def model_votes(self) -> dict[str, Votes]:
        """Read the votes of each model that has any, by its label.

        A model is not asked about a sample, so its vote on two texts stands for every pair of
        systems that gave them. It has at most one vote for each meeting, and no sides.
        """
        found = {}
        for judge in self.campaign.model_judges.all():
            votes = self.as_votes(
                (*meeting, score)
                for texts, score in decided_pairs(judge).items()
                if all(pk in self.items for pk in texts)
                for meeting in self.meetings_of(texts)
            )
            if len(votes):
                found[judge.label] = votes
        return found
