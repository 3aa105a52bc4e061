"""The base class of selectors that ask for their duels in rounds."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bandits.selector import TIE, Duel, Selector, win_or_tie
from evaluation.wins import WinOrTie

Pair = tuple[int, int]


@dataclass
class Round:
    """The duels of one round. They have consecutive ids from `first_id`."""

    first_id: int
    pairs: list[Pair]
    #: For each duel, the item that won, `TIE`, or None if the duel has no answer.
    winners: list[int | None]

    def results(self) -> list[WinOrTie]:
        """Return the win or tie of each duel that has been answered."""
        return [
            win_or_tie(first, second, winner)
            for (first, second), winner in zip(self.pairs, self.winners, strict=True)
            if winner is not None
        ]

    def outcomes(self) -> list[Pair]:
        """Return (winner, loser) for each duel that has a winner."""
        return [
            (winner, first + second - winner)
            for (first, second), winner in zip(self.pairs, self.winners, strict=True)
            if winner is not None and winner != TIE
        ]


class RoundSelector(Selector):
    """A selector that plans its next round when every duel of the last round has an answer.

    A subclass provides `_plan`, `standings` and `forecast`.

    The saved state holds the pairs that were drawn. So it stays valid even if a random generator
    gives other numbers in a later release.
    """

    live = True
    has_rounds = True
    repeats_at_cap = True

    def __init__(self, n_items: int, **settings: Any) -> None:
        super().__init__(n_items, **settings)
        self._rounds: list[Round] = []
        self._asked = 0
        self._unanswered = 0
        self._started = False

    @abstractmethod
    def _plan(self, closed: list[Round]) -> list[Pair]:
        """Return the pairs of the round after the `closed` rounds, or [] to end the search."""

    @property
    def rounds(self) -> list[Round]:
        # The first round is drawn on first use, so that a restored selector never draws it.
        if not self._started:
            self._started = True
            self._open_round()
        return self._rounds

    @property
    def round(self) -> int:
        return max(len(self.rounds), 1)

    @property
    def finished(self) -> bool:
        """Whether the search has reached its natural end, as opposed to the end of the budget."""
        return not self.rounds or not self._unanswered

    @property
    def done(self) -> bool:
        return self.finished or self.cut_short

    @property
    def cut_short(self) -> bool:
        if self.finished or self.budget is None or self._asked < self.budget:
            return False
        return self._unanswered == self._planned() - self._asked

    @property
    def unasked(self) -> int:
        """How many duels of the current round `ask` can still return within the budget."""
        return int(self._affordable(self._planned() - self._asked))

    def _affordable(self, duels: float) -> float:
        """Return how many of that many further duels the budget allows."""
        return duels if self.budget is None else min(duels, max(0, self.budget - self._asked))

    def ask(self, limit: int | None = None) -> list[Duel]:
        count = self.unasked if limit is None else max(0, min(limit, self.unasked))
        if not count:
            return []
        current, number = self.rounds[-1], self.round
        ids = range(self._asked, self._asked + count)
        self._asked += count
        return [Duel(i, *current.pairs[i - current.first_id], number) for i in ids]

    def tell(self, duel_id: int, winner: int) -> None:
        index, position = self._locate(duel_id)
        owner = self._rounds[index]
        if owner.winners[position] is not None:
            raise ValueError(f"Duel {duel_id} has an outcome already. Withdraw that first.")
        if winner not in owner.pairs[position] and winner != TIE:
            raise ValueError(f"Item {winner} is not in duel {duel_id}.")
        owner.winners[position] = int(winner)
        self._unanswered -= 1
        if not self._unanswered:
            self._open_round()

    def withdraw(self, duel_id: int) -> None:
        index, position = self._locate(duel_id)
        winners = self.rounds[index].winners
        if index + 1 < len(self.rounds):
            del self.rounds[index + 1 :]
            self._asked = min(self._asked, self._planned())
            self._unanswered = winners.count(None)
        self._unanswered += winners[position] is not None
        winners[position] = None

    def outcome(self, duel_id: int) -> int | None:
        index, position = self._locate(duel_id)
        return self.rounds[index].winners[position]

    def _planned(self) -> int:
        """Return the number of duels in all rounds so far."""
        return self.rounds[-1].first_id + len(self.rounds[-1].pairs) if self.rounds else 0

    def _locate(self, duel_id: int) -> tuple[int, int]:
        """Return the index of the duel's round, and the duel's index within that round."""
        if not 0 <= duel_id < self._asked:
            raise ValueError(f"Duel {duel_id} has not been asked for.")
        rounds = self.rounds
        index = len(rounds) - 1
        while rounds[index].first_id > duel_id:
            index -= 1
        return index, duel_id - rounds[index].first_id

    def _open_round(self) -> None:
        if pairs := self._plan(self._rounds):
            self._rounds.append(Round(self._planned(), pairs, [None] * len(pairs)))
            self._unanswered = len(pairs)

    def _save_progress(self) -> dict[str, Any]:
        rounds = [
            {"pairs": [list(pair) for pair in each.pairs], "winners": list(each.winners)}
            for each in self.rounds
        ]
        return {"asked": self._asked, "rounds": rounds}

    def _load_progress(self, progress: Mapping[str, Any]) -> None:
        self._started = True
        self._asked = progress["asked"]
        for saved in progress["rounds"]:
            pairs = [(first, second) for first, second in saved["pairs"]]
            self._rounds.append(Round(self._planned(), pairs, list(saved["winners"])))
            self._unanswered = saved["winners"].count(None)
