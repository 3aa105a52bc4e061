"""The contract that every selector keeps, in live campaigns and simulations alike."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

from bandits.parameters import Parameter
from evaluation import InputError


class Duel(NamedTuple):
    """One wanted judgment of two items. A pair that is wanted twice makes two duels."""

    id: int
    first: int
    second: int
    round: int


class Forecast(NamedTuple):
    """How many duels a selector will still ask for: on average, and with bad luck."""

    expected: float
    high: float


class Selector(ABC):
    """Finds the best `top` of `n_items` items, which are numbered from 0.

    `ask` for duels, and `tell` their outcomes at any time and in any order until it is `done`.
    """

    name: ClassVar[str]
    summary: ClassVar[str]
    parameters: ClassVar[tuple[Parameter, ...]] = ()
    state_version: ClassVar[int] = 1
    #: It learns nothing until all the duels that it asked for are told.
    has_rounds: ClassVar[bool] = False
    #: When a pair can get no new judgment, it takes an earlier one again instead of `skip`.
    repeats_at_cap: ClassVar[bool] = False
    #: It never stops by itself.
    needs_budget: ClassVar[bool] = False

    def __init__(
        self,
        n_items: int,
        *,
        seed: int,
        top: int = 1,
        params: Mapping[str, object] | None = None,
    ) -> None:
        if n_items < 0 or seed < 0 or top < 1:
            raise InputError("n_items and seed must be at least 0, and top at least 1.")
        self.n_items = n_items
        self.seed = seed
        self.top = top
        self.params = self.parse_params(params or {})

    @classmethod
    def parse_params(cls, given: Mapping[str, object]) -> dict[str, int | float]:
        """Every parameter, typed and checked, with defaults for those not given."""
        known = {parameter.name: parameter for parameter in cls.parameters}
        for name in given:
            if name not in known:
                listed = ", ".join(known) or "none"
                raise InputError(f"{cls.name} has no parameter {name!r}. It has: {listed}.")
        return {name: p.parse(given.get(name, p.default)) for name, p in known.items()}

    @abstractmethod
    def ask(self, limit: int | None = None) -> list[Duel]:
        """Duels that can be judged now, at most `limit`. Each is handed out once."""

    @abstractmethod
    def tell(self, duel_id: int, winner: int) -> None:
        """Record the winning item of a duel that has no outcome yet."""

    @abstractmethod
    def withdraw(self, duel_id: int) -> None:
        """Forget an outcome; the duel then waits for a new one.

        If its round had closed, that round reopens and all later duels are void.
        """

    def skip(self, duel_id: int) -> None:
        """Give up on a duel, and ask no more for its pair. Not for `repeats_at_cap` selectors."""
        raise ValueError(f"{self.name} needs an outcome for every duel.")

    @abstractmethod
    def outcome(self, duel_id: int) -> int | None:
        """The winner that it was told, if any."""

    @property
    @abstractmethod
    def done(self) -> bool: ...

    @property
    def round(self) -> int:
        """The latest round, counted from 1. A selector without rounds stays in the first."""
        return 1

    @abstractmethod
    def standings(self) -> list[list[int]]:
        """All items by what is known so far, in tiers of equals, best first."""

    def best(self) -> list[int]:
        """The `top` items so far, and any that tie with them."""
        items: list[int] = []
        for tier in self.standings():
            if len(items) < self.top:
                items += tier
        return items

    def finalists(self) -> list[list[int]]:
        """The leading tiers of `standings` whose order it has taken pains over."""
        best = set(self.best())
        return [tier for tier in self.standings() if tier[0] in best]

    @abstractmethod
    def forecast(self) -> Forecast: ...

    def state(self) -> dict[str, Any]:
        """Plain data, fit for JSON, from which `restore_selector` goes on."""
        return {
            "selector": self.name,
            "version": self.state_version,
            "n_items": self.n_items,
            "seed": self.seed,
            "top": self.top,
            "params": dict(self.params),
            "progress": self._save_progress(),
        }

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> Self:
        if state["version"] > cls.state_version:
            raise InputError(f"A later prefbest saved this {cls.name} state. Upgrade to go on.")
        selector = cls(
            state["n_items"], seed=state["seed"], top=state["top"], params=state["params"]
        )
        selector._load_progress(state["progress"])
        return selector

    @abstractmethod
    def _save_progress(self) -> dict[str, Any]: ...

    @abstractmethod
    def _load_progress(self, progress: Mapping[str, Any]) -> None: ...
