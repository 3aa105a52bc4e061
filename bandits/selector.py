"""The contract that every selector keeps, in live campaigns and in simulations.

A selector chooses which pairs of items are judged, and names the best items. Items are numbered
from 0. A duel is one request to judge one pair.

To add a selector:

1. Write a module in `bandits/selectors/`, with a subclass of one of the three classes below.
2. Set its `name`, `summary` and `parameters`. If it can run a campaign, also set `live`,
   `suits_people` and `fitness`.
3. List the class in `bandits/registry.py`. The commands, the forms and the tests of this contract
   find it there.

Choose the base class by how the algorithm asks for duels:

- One duel at a time: subclass `base.steps.StepSelector`. Provide `_new_state` and the compiled
  functions `choose` and `update`. The shortest example is `selectors/random_pairs.py`.
- In rounds that must each be answered in full: subclass `base.rounds.RoundSelector`. Provide
  `_plan`, `standings` and `forecast`. See `selectors/clarke.py`.
- In any other way: subclass `Selector`. Provide `ask`, `tell`, `withdraw`, `outcome`, `done`,
  `standings`, `forecast`, `_save_progress` and `_load_progress`. To run a campaign, it also needs
  `skip`, and `add_items` and `remove_items` for edits of the pool. See `selectors/adaptive.py`.

An algorithm that compares more than two items at once has another contract, in `base/sets.py`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

from bandits.parameters import Parameter, check_whole, parse_parameters
from evaluation import InputError
from evaluation.wins import Tie, WinOrTie

#: Stands in for the winner of a duel that neither item won. Saved states hold this number.
TIE = -1


class Duel(NamedTuple):
    """A request for one judgment of two items. A pair that is wanted twice makes two duels.

    Attributes:
        id: The duel's number within its selector, which `Selector.tell` takes.
        first: One of the two items.
        second: The other item.
        round: The round that the duel belongs to, counted from 1.

    Example:
        >>> from bandits import create_selector
        >>> create_selector("clarke", 2, seed=0).ask(1)
        [Duel(id=0, first=0, second=1, round=1)]
    """

    id: int
    first: int
    second: int
    round: int


class Forecast(NamedTuple):
    """How many more duels a selector will ask for: on average, and in a nearly worst case."""

    expected: float
    high: float


def tiers(items: Iterable[int], scores: Mapping[int, Any] | Sequence[Any]) -> list[list[int]]:
    """Return the items in tiers, which are groups of equal score, with the highest score first."""
    groups: dict[Any, list[int]] = {}
    for item in items:
        groups.setdefault(scores[item], []).append(item)
    return [groups[score] for score in sorted(groups, reverse=True)]


def renumbering(n_items: int, removed: Collection[int]) -> dict[int, int]:
    """Map each item that is not `removed` to its new number. The items keep their order."""
    return {old: new for new, old in enumerate(i for i in range(n_items) if i not in removed)}


def win_or_tie(first: int, second: int, winner: int) -> WinOrTie:
    """Return the result of a duel, given its items and its winner or `TIE`."""
    return Tie((first, second)) if winner == TIE else (winner, first + second - winner)


def merge_tiers(
    standings: list[list[int]], tied_with: Callable[[int], Iterable[int]]
) -> list[list[int]]:
    """Move up into each tier the lower items that are `tied_with` one of its items."""
    merged, placed = [], set[int]()
    for tier in standings:
        if own := set(tier) - placed:
            own = own.union(*map(tied_with, own)) - placed
            merged.append(sorted(own))
            placed |= own
    return merged


def leading(standings: list[list[int]], top: int) -> list[list[int]]:
    """Return the first tiers of `standings`, as few as together hold at least `top` items."""
    places = 0
    for count, tier in enumerate(standings):
        if places >= top:
            return standings[:count]
        places += len(tier)
    return standings


class Selector(ABC):
    """One search for the best `top` of `n_items` items.

    Call `ask` for duels, and `tell` the winner of each, at any time and in any order, until the
    selector is `done`. Make a selector with `create_selector`, which describes the arguments.

    Attributes:
        name: The name that users choose the selector by.
        summary: One sentence for users on how the selector works. It begins with a verb, as in
            "Compares every pair once.", because the report puts "It" before it.
        parameters: The settings that the selector takes in `params`.
        live: Whether it can run a campaign, where answers come late, are withdrawn or never come.
        suits_people: Whether it needs few judgments, in total and of any one pair, even if items
            tie.
        fitness: One sentence for users on why it does or does not suit human assessors.
        state_version: The version of the format of `state`. Raise it when that format changes.
        has_rounds: Whether it learns nothing until every duel that it asked for has a winner.
        repeats_at_cap: What happens when a pair reaches the per-pair limit. If true, the selector
            may still ask for the pair, and the caller tells it an earlier answer again. If false,
            the selector keeps the limit itself, and accepts `skip`.
        needs_budget: Whether it might never stop without a budget. A live selector without
            `has_rounds` sets it in any case, unless its schedule has a default budget.

    Example:
        >>> from bandits import create_selector
        >>> selector = create_selector("clarke", 30, seed=1)
        >>> while not selector.done:
        ...     for duel in selector.ask():
        ...         selector.tell(duel.id, winner=min(duel.first, duel.second))
        >>> selector.best()
        [0]
    """

    name: ClassVar[str]
    summary: ClassVar[str]
    live: ClassVar[bool] = False
    suits_people: ClassVar[bool] = False
    fitness: ClassVar[str] = "It needs hundreds of judgments of one pair."
    parameters: ClassVar[tuple[Parameter, ...]] = ()
    state_version: ClassVar[int] = 1
    has_rounds: ClassVar[bool] = False
    repeats_at_cap: ClassVar[bool] = False
    needs_budget: ClassVar[bool] = False

    def __init__(
        self,
        n_items: int,
        *,
        seed: int,
        top: int = 1,
        params: Mapping[str, object] | None = None,
        budget: int | None = None,
        max_per_pair: int | None = None,
        self_duels: bool = False,
    ) -> None:
        self.n_items = check_whole(n_items, "number of items", 0)
        self.seed = check_whole(seed, "seed", 0)
        self.top = check_whole(top, "number of top items", 1)
        self.params = self.parse_params(params or {})
        self.budget = self._checked_budget(budget)
        self.max_per_pair = (
            None if max_per_pair is None else check_whole(max_per_pair, "per-pair limit", 1)
        )
        self.self_duels = bool(self_duels)

    def set_budget(self, budget: int | None) -> None:
        """Raise or lower the budget.

        Duels that were already asked for stay valid. A selector that was `done` may continue.

        Args:
            budget: The most duels to ask for in total, or None for no limit.

        Raises:
            InputError: If the budget is not a whole number, or is None and the selector needs one.

        Example:
            >>> from bandits import create_selector
            >>> selector = create_selector("clarke", 3, seed=0, budget=2)
            >>> len(selector.ask())
            2
            >>> selector.set_budget(5)
            >>> len(selector.ask())
            3
        """
        self.budget = self._checked_budget(budget)

    def _checked_budget(self, budget: int | None) -> int | None:
        if budget is None and self.needs_budget:
            raise InputError(f"{self.name} might never stop by itself, so it needs a budget.")
        return None if budget is None else check_whole(budget, "budget", 0)

    @classmethod
    def parse_params(cls, given: Mapping[str, object]) -> dict[str, int | float]:
        """Check the selector's parameters, and fill in their defaults.

        Args:
            given: Values by parameter name, as numbers or as text.

        Returns:
            A number for every parameter of the selector.

        Raises:
            InputError: If a name is unknown or a value is out of range.

        Example:
            >>> from bandits.registry import selector_class
            >>> selector_class("clarke").parse_params({"n": "5"})
            {'n': 5, 'm': 9, 'finals': 2}
        """
        return parse_parameters(cls.name, cls.parameters, given)

    @abstractmethod
    def ask(self, limit: int | None = None) -> list[Duel]:
        """Return new duels that can be judged now. No duel is returned twice.

        Args:
            limit: The most duels to return. With None, the selector decides.

        Returns:
            The duels. The list is empty if the selector is done or must wait for answers.

        Example:
            >>> from bandits import create_selector
            >>> selector = create_selector("clarke", 3, seed=0, params={"finals": 1})
            >>> [(duel.first, duel.second) for duel in selector.ask()]
            [(0, 1), (0, 2), (1, 2)]
            >>> selector.ask()
            []
        """

    @abstractmethod
    def tell(self, duel_id: int, winner: int) -> None:
        """Record which item won a duel, or that the duel was a tie.

        Args:
            duel_id: The `id` of a duel that `ask` returned.
            winner: The duel's `first` or `second` item. A `live` selector also takes `TIE`.

        Raises:
            ValueError: If the duel is unknown, already has a winner, or lacks that item.

        Example:
            >>> from bandits import create_selector
            >>> selector = create_selector("clarke", 2, seed=0)
            >>> for duel in selector.ask():
            ...     selector.tell(duel.id, winner=1)
            >>> selector.best()
            [1]
        """

    @abstractmethod
    def withdraw(self, duel_id: int) -> None:
        """Forget the winner of a duel, which then awaits a new answer.

        In a selector with `has_rounds`, the duel's round reopens if it was complete, and the duels
        of all later rounds are cancelled.

        Args:
            duel_id: The `id` of a duel that `ask` returned.

        Example:
            >>> from bandits import create_selector
            >>> selector = create_selector("clarke", 2, seed=0, params={"finals": 1})
            >>> [duel] = selector.ask()
            >>> selector.tell(duel.id, winner=1)
            >>> selector.withdraw(duel.id)
            >>> selector.done
            False
        """

    def skip(self, duel_id: int) -> None:
        """Give up on a duel that nobody can judge, and never ask for its pair again.

        A skipped duel does not count against the budget.

        Args:
            duel_id: The `id` of a duel that has no winner.

        Raises:
            ValueError: If the selector needs a winner for every duel, because it has
                `repeats_at_cap` or is not `live`.

        Example:
            >>> from bandits import create_selector
            >>> selector = create_selector("random", 2, seed=0, budget=10)
            >>> [duel] = selector.ask()
            >>> selector.skip(duel.id)
            >>> selector.done
            True
        """
        raise ValueError(f"{self.name} needs an outcome for every duel.")

    @abstractmethod
    def outcome(self, duel_id: int) -> int | None:
        """Return the recorded winner of a duel.

        Args:
            duel_id: The `id` of a duel that `ask` returned.

        Returns:
            The item that won, `TIE` for a tie, or None if the duel has no answer.

        Example:
            >>> from bandits import create_selector
            >>> selector = create_selector("clarke", 2, seed=0)
            >>> answered, unanswered = selector.ask()
            >>> selector.tell(answered.id, winner=1)
            >>> selector.outcome(answered.id), selector.outcome(unanswered.id)
            (1, None)
        """

    @property
    @abstractmethod
    def done(self) -> bool:
        """Whether no duel awaits an answer, and the selector wants or can afford no more.

        Example:
            >>> from bandits import create_selector
            >>> [create_selector("clarke", size, seed=0).done for size in (1, 2)]
            [True, False]
        """

    @property
    def cut_short(self) -> bool:
        """Whether a limit stopped the search before its natural end.

        `best` then names the leaders among the items that were still in the running. This is never
        true of a selector that has no natural end.

        Example:
            >>> from bandits import create_selector
            >>> selector = create_selector("clarke", 30, seed=0, budget=1)
            >>> [duel] = selector.ask()
            >>> selector.tell(duel.id, duel.first)
            >>> selector.done, selector.cut_short
            (True, True)
        """
        return False

    @property
    def round(self) -> int:
        """The latest round, counted from 1. It is always 1 for a selector without rounds.

        Example:
            >>> from bandits import create_selector
            >>> selector = create_selector("clarke", 30, seed=0)
            >>> for duel in selector.ask():
            ...     selector.tell(duel.id, duel.first)
            >>> selector.round
            2
        """
        return 1

    @abstractmethod
    def standings(self) -> list[list[int]]:
        """Rank all items by the answers so far.

        Returns:
            Tiers, best first. A tier is a list of items that are tied.

        Example:
            >>> from bandits import create_selector
            >>> selector = create_selector("clarke", 3, seed=0)
            >>> for duel in selector.ask():
            ...     selector.tell(duel.id, max(duel.first, duel.second))
            >>> selector.standings()
            [[2], [1], [0]]
        """

    def best(self) -> list[int]:
        """Name the best items by the answers so far.

        Returns:
            The `top` best items and any that tie with them, best first.

        Example:
            >>> from bandits import create_selector
            >>> selector = create_selector("clarke", 3, seed=0, top=2)
            >>> for duel in selector.ask():
            ...     selector.tell(duel.id, max(duel.first, duel.second))
            >>> selector.best()
            [2, 1]
        """
        return [item for tier in leading(self.standings(), self.top) for item in tier]

    def finalists(self) -> list[list[int]]:
        """Return the items that the selector has compared closely enough to put in order.

        Returns:
            The first tiers of `standings`. They hold at least the items of `best`.

        Example:
            >>> from bandits import create_selector
            >>> selector = create_selector("clarke", 3, seed=0)
            >>> for duel in selector.ask():
            ...     selector.tell(duel.id, max(duel.first, duel.second))
            >>> selector.best(), selector.finalists()
            ([2], [[2], [1], [0]])
        """
        return leading(self.standings(), self.top)

    @abstractmethod
    def forecast(self) -> Forecast:
        """Estimate how many more duels the selector will ask for.

        Returns:
            The `expected` number, and a `high` number that is seldom exceeded.

        Example:
            >>> from bandits import create_selector
            >>> create_selector("select", 5, seed=0, params={"m": 3}).forecast()
            Forecast(expected=12, high=12)
        """

    def state(self) -> dict[str, Any]:
        """Save the selector, so that this release or a later one can continue the search.

        Returns:
            Plain data that can be stored as JSON and given to `restore_selector`.

        Example:
            >>> from bandits import create_selector
            >>> state = create_selector("clarke", 30, seed=0).state()
            >>> state["selector"], state["n_items"]
            ('clarke', 30)
        """
        return {
            "selector": self.name,
            "version": self.state_version,
            "n_items": self.n_items,
            "seed": self.seed,
            "top": self.top,
            "params": dict(self.params),
            "budget": self.budget,
            "max_per_pair": self.max_per_pair,
            "self_duels": self.self_duels,
            "progress": self._save_progress(),
        }

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> Self:
        """Rebuild a selector of this class. `restore_selector` also finds the class for you.

        Args:
            state: What `state` returned.

        Returns:
            A selector that continues where the saved one stopped.

        Raises:
            InputError: If a later release of prefbest saved the state.

        Example:
            >>> from bandits import create_selector
            >>> selector = create_selector("clarke", 30, seed=0)
            >>> type(selector).restore(selector.state()).n_items
            30
        """
        if state["version"] > cls.state_version:
            raise InputError(f"A later prefbest saved this {cls.name} state. Upgrade to continue.")
        selector = cls(
            state["n_items"],
            seed=state["seed"],
            top=state["top"],
            params=state["params"],
            budget=state.get("budget"),
            max_per_pair=state.get("max_per_pair"),
            self_duels=state.get("self_duels", False),
        )
        selector._load_progress(state["progress"])
        return selector

    @abstractmethod
    def _save_progress(self) -> dict[str, Any]:
        """Return the duels and answers so far as plain data, whose keys must never change."""

    @abstractmethod
    def _load_progress(self, progress: Mapping[str, Any]) -> None:
        """Take over the duels and answers that `_save_progress` returned."""
