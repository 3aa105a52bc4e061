"""Put a verdict into plain words."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from bandits.jit.arrays import Bools, Floats
from bandits.systems.evidence import RISK
from bandits.systems.needs import Needs
from bandits.systems.progress import Progress, layers
from evaluation.systems.fitting import fit_scores

_MOST_LISTED = 8


class Wording:
    """The sentences for some progress. `scores` are those of the leaderboard."""

    def __init__(self, progress: Progress, names: tuple[str, ...], scores: Floats) -> None:
        self._progress, self._names = progress, names
        self._scores = scores.round(9)
        rounded = self._scores.tolist()
        #: The systems in the order of the leaderboard.
        self._order = sorted(range(len(names)), key=lambda i: (-rounded[i], names[i]))
        margin = progress.goal.margin
        self._within = f"within {_counted(round(100 * margin, 6), 'percentage point')}"
        self._equal_means = (
            "Two systems count as equal if each would win between "
            f"{50 - 100 * margin:g}% and {50 + 100 * margin:g}% of their votes."
        )

    def sentences(self, needs: Needs | None) -> Iterator[str]:
        """Yield the headline, and then the details. `needs` is None if the goal is reached."""
        progress = self._progress
        if needs is None:
            yield from {
                "winner": self._winner,
                "equal": self._equal,
                "cycle": self._cycle,
                "ranked": self._ranked,
                "compared": self._compared,
            }[progress.outcome]()
            yield from self._against_the_scores()
            yield f"Such a verdict is wrong at most {RISK:.0%} of the time, however often you look."
            return
        if progress.outcome == "more_questions":
            yield "Nothing more can be settled on these questions: only more questions would help."
        elif progress.tally.votes.any():
            yield f"The result is still open, and needs about {_counted(needs.votes, 'more vote')}."
        else:
            yield "There are no votes yet."
            return
        yield from {
            "best": self._open_best,
            "ranking": self._open_ranking,
            "baseline": self._baseline_details,
        }[progress.goal.kind]()
        yield from self._against_the_scores()
        questions = _counted(needs.questions, "more question")
        if progress.outcome == "more_questions":
            yield f"A verdict would take roughly {questions}, each judged as often as so far."
            yield "That is a median over plausible win rates. It can take several times as many."
        elif needs.questions:
            yield f"The questions may run out first, so consider adding about {questions}."

    def against_baseline(self) -> dict[str, str]:
        """Return how each other system compares with the baseline, if the goal has one."""
        progress, base = self._progress, self._progress.baseline
        if base is None:
            return {}
        states = {
            "better": progress.better[:, base],
            "worse": progress.better[base],
            "equal": progress.equal[base],
            "open": progress.open[base],
        }
        return {
            self._names[system]: state
            for system in self._order
            for state, chosen in states.items()
            if chosen[system]
        }

    def _winner(self) -> Iterator[str]:
        winner = self._among(self._progress.unbeaten)[0]
        beaten = self._progress.better[winner]
        yield f"{self._names[winner]} is the best system."
        if beaten.sum() > 1:
            yield f"It is shown to be better than each of the {beaten.sum():,} others."
        yield self._record(winner, self._among(beaten)[0])

    def _equal(self) -> Iterator[str]:
        progress = self._progress
        leader = self._among(progress.unbeaten & ~progress.open.any(axis=1))[0]
        name, equals = self._names[leader], self._listed(progress.equal[leader])
        yield f"No winner is named, because {name} is equal to {equals} {self._within}."
        if progress.better[leader].any():
            yield f"{name} is better than {self._listed(progress.better[leader])}."
        yield self._equal_means

    def _cycle(self) -> Iterator[str]:
        better = self._progress.better
        left = layers(better)[1]
        path = self._among(left)[:1]
        while path[-1] not in path[:-1]:
            path.append(self._among(left & better[:, path[-1]])[0])
        cycle = [self._names[system] for system in reversed(path[path.index(path[-1]) :])]
        if self._progress.goal.kind == "best":
            yield "There is no best system, because each one loses to another."
        else:
            yield "The systems cannot be put in one order, because some beat each other in a cycle."
        yield f"{_joined(f'{one} beats {other}' for one, other in pairwise(cycle))}."
        if self._progress.goal.kind == "ranking" and self._progress.winner is not None:
            yield f"{self._names[self._progress.winner]} is better than every other system."

    def _ranked(self) -> Iterator[str]:
        better, tiers = self._progress.better, self._tiers()
        within_tiers = np.zeros_like(better)
        for tier in tiers:
            within_tiers[np.ix_(tier, tier)] = better[np.ix_(tier, tier)]
        if not better.any():
            yield f"The systems are all equal {self._within}."
        elif not within_tiers.any():
            yield f"The ranking is settled: {self._in_turn(tiers)}."
        else:
            yield "Every pair of systems is settled, but that gives only part of an order."
            yield from self._settled_order()
            yield f"{self._pairs(within_tiers, 'is better than', 'and')}."
        if better.any():
            yield from self._equal_pairs()
        if self._progress.equal.any():
            yield self._equal_means

    def _compared(self) -> Iterator[str]:
        yield from self._baseline_details()
        if self._progress.equal.any():
            yield self._equal_means

    def _baseline_details(self) -> Iterator[str]:
        states, parts = self.against_baseline(), []
        for state, phrase in [
            ("better", "better"),
            ("equal", f"equal {self._within}"),
            ("worse", "worse"),
            ("open", "still undecided"),
        ]:
            if names := [name for name in states if states[name] == state]:
                parts.append(f"{_joined(names)} {'is' if len(names) == 1 else 'are'} {phrase}")
        yield f"Against the baseline {self._progress.goal.baseline}, {'; '.join(parts)}."

    def _open_best(self) -> Iterator[str]:
        progress = self._progress
        leader = self._among(progress.unbeaten)[0]
        name, rivals = self._names[leader], progress.open[leader]
        place = f"{name} leads" if leader == self._order[0] else f"No system has beaten {name}"
        yield f"{place}, but it is not shown to be better than {self._listed(rivals, 'or')}."
        yield self._record(leader, self._among(rivals)[0])

    def _open_ranking(self) -> Iterator[str]:
        progress, order = self._progress, self._order
        pairs = len(order) * (len(order) - 1) // 2
        if pairs > 1:
            settled = pairs - progress.open.sum() // 2
            verb = "is" if settled == 1 else "are"
            yield f"Of the {pairs:,} pairs of systems, {settled:,} {verb} settled."
        yield from self._settled_order()
        yield from self._equal_pairs()
        yield f"The votes do not yet separate {self._pairs(progress.open, 'from', 'or')}."

    def _tiers(self) -> list[list[int]]:
        """Divide the systems so that each is shown to be better than all those in later tiers."""
        order = np.argsort(-self._progress.better.sum(axis=1)).tolist()
        better = self._progress.better[np.ix_(order, order)]
        cuts = [cut for cut in range(1, len(order)) if better[:cut, cut:].all()]
        return [order[start:stop] for start, stop in pairwise([0, *cuts, len(order)])]

    def _settled_order(self) -> Iterator[str]:
        if len(tiers := self._tiers()) > 1:
            yield f"This much of the order is settled: {self._in_turn(tiers)}."

    def _against_the_scores(self) -> Iterator[str]:
        """Explain the first case in which the verdict favours a system with a lower score."""
        progress, order = self._progress, self._order
        if progress.outcome == "cycle":
            return
        favoured = progress.better
        if progress.goal.kind == "best":
            # The sentences are about the top system, so only its opponents can puzzle a reader.
            favoured = np.zeros_like(favoured)
            favoured[:, order[0]] = progress.unbeaten & (progress.tally.total[:, order[0]] > 0)
            if progress.winner is None and not progress.better[:, order[0]].any():
                favoured &= np.arange(len(order))[:, None] == order[1]
        puzzles = (favoured & (self._scores[:, None] < self._scores))[np.ix_(order, order)]
        if not puzzles.any():
            return
        lower, higher = (order[place] for place in np.argwhere(puzzles)[0])
        by_question = fit_scores(progress.tally.wins()).scores
        reason = (
            "counts every vote, while the verdict counts each question once"
            if by_question[lower] > by_question[higher]
            else "also counts the votes against other systems, while the verdict counts only those "
            "between the two"
        )
        yield (
            f"{self._names[higher]} has a higher score than {self._names[lower]} because a score "
            f"{reason}."
        )

    def _equal_pairs(self) -> Iterator[str]:
        if self._progress.equal.any():
            yield f"{self._pairs(self._progress.equal, 'equals', 'and')} {self._within}."

    def _record(self, system: int, rival: int) -> str:
        tally, name, other = self._progress.tally, self._names[system], self._names[rival]
        count = int(tally.questions[system, rival])
        if count and not self._progress.room.paid[system, rival]:
            return f"{name} and {other} gave identical answers to every question that they share."
        if count:
            share = 0.5 + tally.total[system, rival] / count
            return (
                f"Against {other} it has a win rate of {share:.0%} on "
                f"{_counted(count, 'question')}, with a tie as half a win."
            )
        if self._progress.room.fresh[system, rival]:
            return f"{name} and {other} have not met yet."
        return f"{name} and {other} have no question on which they can be compared."

    def _among(self, chosen: Bools) -> list[int]:
        return [system for system in self._order if chosen[system]]

    def _listed(self, chosen: Bools, last: str = "and") -> str:
        return _joined((self._names[system] for system in self._among(chosen)), last)

    def _in_turn(self, tiers: list[list[int]]) -> str:
        systems = np.arange(len(self._names))
        return "; then ".join(self._listed(np.isin(systems, tier)) for tier in tiers)

    def _pairs(self, chosen: Bools, link: str, last: str) -> str:
        names = [self._names[system] for system in self._order]
        chosen = chosen[np.ix_(self._order, self._order)]
        # A pair that is chosen in both directions is listed once.
        pairs = np.argwhere(chosen & ~np.tril(chosen.T)).tolist()
        return _joined((f"{names[one]} {link} {names[other]}" for one, other in pairs), last)


def _joined(parts: Iterable[str], last: str = "and") -> str:
    """Return a list such as "a, b and c". A long list ends with the number that are left out."""
    listed = list(parts)
    if len(listed) > _MOST_LISTED:
        listed[_MOST_LISTED - 1 :] = [f"{len(listed) - _MOST_LISTED + 1:,} more"]
    return f" {last} ".join(filter(None, [", ".join(listed[:-1]), listed[-1]]))


def _counted(number: float, noun: str) -> str:
    return f"{number:,.10g} {noun}{'' if number == 1 else 's'}"
