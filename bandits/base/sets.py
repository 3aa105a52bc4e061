"""The contract of selectors that compare a whole set of arms at each step.

Such a selector learns from one score per arm, such as the credit that a ranker earns from clicks.
An algorithm consists of a named tuple of arrays and two compiled functions:

- `choose(arrays, contest, rng, t)` writes the arms for step `t`, counted from 1, to the start of
  `contest.arms`, and returns how many there are.
- `update(arrays, contest, rng, count)` learns from the scores of those arms.

The names of the tuple's fields are keys of the saved state, so they must never change.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from bandits.jit.arrays import Floats, Ints
from bandits.jit.compiling import Compiled, compiled
from bandits.jit.draws import Rng, new_rng, uniform
from bandits.parameters import Parameter, check_whole, parse_parameters
from evaluation import InputError

# Scores that are closer than this count as equal, since they differ only by rounding.
_TOLERANCE = 1e-12


class Contest(NamedTuple):
    """One step's set of arms, and their scores."""

    arms: Ints
    #: The scores, in the order of `arms`.
    scores: Floats
    #: Usually empty. A simulation that has no scores puts here the probability that each arm beats
    #: each other arm, and duels are then drawn from this matrix.
    matrix: Floats


def new_contest(n_arms: int, matrix: Floats | None = None) -> Contest:
    matrix = np.zeros((0, 0)) if matrix is None else np.ascontiguousarray(matrix)
    return Contest(np.zeros(n_arms, np.int64), np.zeros(n_arms), matrix)


@compiled
def share_won(score: float, other: float) -> float:
    """Return 1 if `score` is higher than `other`, 0 if it is lower, and 1/2 if they are equal."""
    return 0.5 * (1 + (score > other + _TOLERANCE) - (other > score + _TOLERANCE))


@compiled
def beats(contest: Contest, rng: Rng, first: int, second: int) -> bool:
    """Return whether the set's arm at index `first` beats the arm at index `second`.

    A tie is broken at random.
    """
    if len(contest.matrix):
        return bool(uniform(rng) < contest.matrix[contest.arms[first], contest.arms[second]])
    share = share_won(contest.scores[first], contest.scores[second])
    return uniform(rng) < 0.5 if share == 0.5 else share == 1.0


class SetSelector(ABC):
    """One search for the best of `n_arms` arms, which tries to play poor arms seldom.

    Call `ask` for a set of arms, and `tell` their scores at any time and in any order. The search
    never ends by itself. A subclass provides `choose`, `update`, `_new_arrays` and `_merits`, and
    sets `name`, `summary`, `parameters` and `needs_absolute_scores`.
    """

    name: ClassVar[str]
    summary: ClassVar[str]
    parameters: ClassVar[tuple[Parameter, ...]]
    #: Whether the algorithm compares an arm's scores across sets. An arm's score must then not
    #: depend on which other arms are in the set.
    needs_absolute_scores: ClassVar[bool]
    state_version: ClassVar[int] = 1
    choose: ClassVar[Compiled[[Any, Contest, Rng, int], int]]
    update: ClassVar[Compiled[[Any, Contest, Rng, int], None]]

    def __init__(
        self, n_arms: int, *, seed: int, params: Mapping[str, object] | None = None
    ) -> None:
        self.n_arms = check_whole(n_arms, "number of arms", 1)
        self.params = parse_parameters(self.name, self.parameters, params or {})
        self.arrays = self._new_arrays()
        self.rng = new_rng(check_whole(seed, "seed", 0))
        self.steps = 0

    @abstractmethod
    def _new_arrays(self) -> Any:
        """Return the algorithm's named tuple of arrays, as it is before the first step."""

    @abstractmethod
    def _merits(self) -> Floats:
        """Return a number for each arm that is higher for a better arm."""

    def ask(self) -> list[int]:
        """Choose the arms to compare next.

        Returns:
            The numbers of the arms. A single arm is to be played alone, with no comparison.

        Example:
            >>> from bandits.online import MDB
            >>> MDB(3, seed=0).ask()
            [0, 1, 2]
        """
        contest = new_contest(self.n_arms)
        self.steps += 1
        count = type(self).choose(self.arrays, contest, self.rng, self.steps)
        return [int(arm) for arm in contest.arms[:count]]

    def tell(self, arms: Sequence[int], scores: Sequence[float]) -> None:
        """Learn from one comparison of a set of arms.

        Args:
            arms: The arms that were compared, usually as `ask` returned them.
            scores: A finite score for each arm, in the same order. Higher is better.

        Raises:
            InputError: If the arms or scores are not valid. Nothing is learned then.

        Example:
            >>> from bandits.online import MDB
            >>> selector = MDB(3, seed=0)
            >>> selector.tell([0, 1, 2], [0.0, 2.0, 1.0])
            >>> selector.best()
            [1]
        """
        if not all(isinstance(each, Sequence | np.ndarray) for each in (arms, scores)):
            raise InputError("Give the arms and their scores as two lists in the same order.")
        if len(set(arms)) != len(arms) or not set(arms) <= set(range(self.n_arms)):
            raise InputError(f"The arms must be different numbers from 0 to {self.n_arms - 1}.")
        if len(scores) != len(arms) or not all(map(_is_finite, scores)):
            raise InputError("Each arm needs one finite score.")
        contest = new_contest(len(arms))
        contest.arms[:], contest.scores[:] = arms, scores
        type(self).update(self.arrays, contest, self.rng, len(arms))

    def best(self) -> list[int]:
        """Name the best arm by the scores so far.

        Returns:
            The best arm and any that tie with it.

        Example:
            >>> from bandits.online import BMP
            >>> selector = BMP(3, seed=0)
            >>> selector.tell([0, 1, 2], [1.0, 0.0, 1.0])
            >>> selector.best()
            [0, 2]
        """
        merits = self._merits()
        return [int(arm) for arm in np.flatnonzero(merits == merits.max())]

    def state(self) -> dict[str, Any]:
        """Save the selector, so that this release or a later one can continue the search.

        Returns:
            Plain data that can be stored as JSON and given to `restore`.

        Example:
            >>> from bandits.online import MDB
            >>> MDB(3, seed=0).state()["n_arms"]
            3
        """
        return {
            "selector": self.name,
            "version": self.state_version,
            "n_arms": self.n_arms,
            "params": dict(self.params),
            "steps": self.steps,
            # Saved as text, because many JSON readers round a number this large.
            "rng": str(self.rng[0]),
            "arrays": {name: array.tolist() for name, array in self.arrays._asdict().items()},
        }

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> Self:
        """Rebuild a selector from its saved state.

        Args:
            state: What `state` returned for a selector of the same class.

        Returns:
            A selector that continues where the saved one stopped.

        Raises:
            InputError: If the state is damaged, is of another class, or is from a later release.

        Example:
            >>> from bandits.online import MDB
            >>> selector = MDB(2, seed=0)
            >>> selector.tell([0, 1], [0.0, 1.0])
            >>> MDB.restore(selector.state()).best()
            [1]
        """
        try:
            return cls._restored(state)
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise InputError(
                f"This state of {cls.name} is incomplete or damaged ({error!r})."
            ) from error

    @classmethod
    def _restored(cls, state: Mapping[str, Any]) -> Self:
        if state["selector"] != cls.name:
            raise InputError(f"This is the state of {state['selector']}, not of {cls.name}.")
        if state["version"] > cls.state_version:
            raise InputError(f"A later prefbest saved this {cls.name} state. Upgrade to continue.")
        selector = cls(state["n_arms"], seed=0, params=state["params"])
        selector.steps, selector.rng[0] = int(state["steps"]), int(state["rng"])
        for name, array in selector.arrays._asdict().items():
            array[...] = np.asarray_chkfinite(state["arrays"][name], float).reshape(array.shape)
        return selector


def _is_finite(score: object) -> bool:
    return isinstance(score, Real) and math.isfinite(score)
