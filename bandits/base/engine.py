"""The compiled steps of a selector that chooses one duel at a time.

`StepSelector` and the simulation's compiled loop both call these steps, so an algorithm has one
implementation. An algorithm consists of a named tuple of arrays (its state) and two compiled
functions:

- `choose(state, board, rng, t)` returns the pair for duel number `t`, or NOBODY twice if it wants
  no duel. A pair that is `board.closed` counts as no duel. It may refresh values that it has
  cached, but must change nothing else.
- `update(state, board, rng, t, first, second, outcome)` is called after every duel, when the
  scoreboard already includes that duel. `scoreboard` lists the four outcomes.

The state therefore depends only on the list of duels, and can be rebuilt from that list.
"""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bandits.base.scoreboard import NOBODY, Scoreboard, record
from bandits.jit.arrays import Ints
from bandits.jit.compiling import Compiled, compiled
from bandits.jit.draws import Rng, jump


class Engine(NamedTuple):
    """Everything that an algorithm's steps work on."""

    state: Any
    board: Scoreboard
    #: The generator of the selector's seed. It never changes: each step derives `rng` from it.
    origin: Rng
    rng: Rng


def choose(state: Any, board: Scoreboard, rng: Rng, t: int) -> tuple[int, int]:
    raise NotImplementedError("This is a placeholder. `Compiled.using` replaces it.")


def update(
    state: Any, board: Scoreboard, rng: Rng, t: int, first: int, second: int, outcome: int
) -> None:
    raise NotImplementedError("This is a placeholder. `Compiled.using` replaces it.")


@compiled
def choose_step(engine: Engine, t: int) -> tuple[int, int]:
    """Return the pair for duel `t`, or NOBODY twice if the algorithm wants no pair that is open."""
    jump(engine.rng, engine.origin, 2 * t)
    first, second = choose(engine.state, engine.board, engine.rng, t)
    if (
        first == NOBODY
        or second == NOBODY
        or (first != second and engine.board.closed[first, second])
    ):
        return NOBODY, NOBODY
    return first, second


@compiled
def update_step(engine: Engine, t: int, first: int, second: int, outcome: int) -> None:
    """Record the outcome of duel `t`, and let the algorithm learn from it."""
    jump(engine.rng, engine.origin, 2 * t + 1)
    record(engine.board, first, second, outcome)
    update(engine.state, engine.board, engine.rng, t, first, second, outcome)


@compiled
def _catch_up(engine: Engine, t: int, duels: Ints) -> tuple[int, int]:
    for row in range(len(duels)):
        update_step(engine, t + row + 1, duels[row, 0], duels[row, 1], duels[row, 2])
    return choose_step(engine, t + len(duels) + 1)


@dataclass
class Replay:
    """An engine that has processed the first `count` duels of a list."""

    engine: Engine
    steps: dict[str, Compiled[..., Any]]
    count: int = 0

    def catch_up(self, duels: list[list[int]], stop: int) -> tuple[int, int]:
        """Process the remaining duels before index `stop`, and return the pair to ask for next."""
        unprocessed = np.array(duels[self.count : stop], np.int64).reshape(-1, 3)
        choice = _catch_up.using(**self.steps)(self.engine, self.count, unprocessed)
        self.count = stop
        return choice

    def fork(self) -> "Replay":
        """Return a copy that advances independently, but shares the record of open pairs."""
        state, board, origin, rng = self.engine
        engine = Engine(deepcopy(state), board._replace(wins=board.wins.copy()), origin, rng)
        return Replay(engine, self.steps, self.count)
