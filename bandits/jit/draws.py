"""Random numbers for compiled code, from the generator SplitMix64 (Steele, Lea and Flood, 2014).

A generator is an array of one number. It can jump to a separate stream of numbers for any step at
no cost. So a selector's draws depend only on its seed and the step, and need not be saved.
"""

import math
import random

import numpy as np
from numpy.typing import NDArray

from bandits.jit.arrays import Floats, Ints
from bandits.jit.compiling import compiled

Rng = NDArray[np.uint64]

_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_UNIT = 2.0**-53
_ALL_BUT_SIGN = 2**63 - 1


def new_rng(*seeds: int) -> Rng:
    """Return a new generator for these seeds."""
    return np.asarray(np.random.SeedSequence(seeds).generate_state(1, np.uint64))


def shuffled(count: int, rng: random.Random) -> list[int]:
    """Return the numbers below `count` in an order that a seed reproduces in every Python release.

    Python promises that only for `random()`, not for `shuffle()`.
    """
    return sorted(range(count), key=lambda _: rng.random())


@compiled
def _mix(z: np.uint64) -> np.uint64:
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@compiled
def bits_at(key: np.uint64, index: int) -> np.uint64:
    """Return draw number `index` of the stream `key`. Draws can be read again and in any order."""
    return _mix(key + np.uint64(index) * _GAMMA)


@compiled
def jump(rng: Rng, origin: Rng, index: int) -> None:
    """Move `rng` to the start of the stream that `origin` has for this index."""
    rng[0] = bits_at(origin[0], index)


@compiled
def random_bits(rng: Rng) -> np.uint64:
    """Return 64 random bits."""
    rng[0] += _GAMMA
    return _mix(rng[0])


@compiled
def uniform(rng: Rng) -> float:
    """Return a number from 0 up to but not including 1."""
    return float(np.int64(random_bits(rng) >> np.uint64(11))) * _UNIT


@compiled
def random_below(rng: Rng, count: int) -> int:
    """Return a whole number from 0 to `count` - 1, each equally likely."""
    return int(uniform(rng) * count)


@compiled
def shuffle(rng: Rng, items: Ints) -> None:
    for i in range(len(items) - 1, 0, -1):
        j = random_below(rng, i + 1)
        items[i], items[j] = items[j], items[i]


@compiled
def normal(rng: Rng) -> float:
    """Draw from the standard normal distribution, by Leva's (1992) ratio of uniforms."""
    while True:
        u = 1.0 - uniform(rng)
        v = 1.7156 * (uniform(rng) - 0.5)
        x, y = u - 0.449871, abs(v) + 0.386595
        q = x * x + y * (0.196 * y - 0.25472 * x)
        if q < 0.27597 or (q <= 0.27846 and v * v <= -4.0 * u * u * math.log(u)):
            return v / u


@compiled
def _gamma(rng: Rng, shape: float) -> float:
    """Draw from a gamma distribution with a shape of at least 1 (Marsaglia and Tsang, 2000)."""
    d = shape - 1.0 / 3.0
    c = 1.0 / math.sqrt(9.0 * d)
    while True:
        x = normal(rng)
        v = 1.0 + c * x
        if v > 0.0:
            v = v * v * v
            u, square = 1.0 - uniform(rng), x * x
            if u < 1.0 - 0.0331 * square * square:
                return d * v
            if math.log(u) < 0.5 * square + d * (1.0 - v + math.log(v)):
                return d * v


@compiled
def beta(rng: Rng, a: float, b: float) -> float:
    """Draw from the distribution Beta(a, b), for `a` and `b` of at least 1."""
    if a == 1.0 and b == 1.0:
        return uniform(rng)
    x = _gamma(rng, a)
    return x / (x + _gamma(rng, b))


@compiled
def beta_above_half(rng: Rng, a: float, b: float) -> float:
    """Draw from Beta(a, b) given that the result exceeds 1/2, however unlikely that is."""
    if b - a <= 0.5 * math.sqrt(a + b):
        while True:
            x = beta(rng, a, b)
            if x > 0.5:
                return x
    # Values above 1/2 are too rare to wait for, so use rejection sampling. The log density is
    # concave, so its tangent at 1/2 bounds it by an exponential. `excess` is 2x - 1.
    while True:
        excess = -math.log(1.0 - uniform(rng)) / (b - a)
        if excess < 1.0:
            gap = (a - 1) * math.log1p(excess) + (b - 1) * math.log1p(-excess) + (b - a) * excess
            if math.log(1.0 - uniform(rng)) <= gap:
                return 0.5 + excess / 2


@compiled
def _ordinal(value: float) -> int:
    """Return an integer that sorts as the float does.

    LLVM vectorises a maximum only of integers.
    """
    pattern = np.float64(value + 0.0).view(np.int64)
    return int(pattern ^ ((pattern >> 63) & _ALL_BUT_SIGN))


@compiled
def random_argmax(rng: Rng, values: Floats) -> int:
    """Return the index of the largest value, with ties broken at random.

    Callers rule an index out by giving it minus infinity. If all are ruled out, the result is -1.
    """
    lowest = largest = _ordinal(-math.inf)
    for i in range(len(values)):
        largest = max(largest, _ordinal(values[i]))
    if largest == lowest:
        return -1
    ties = index_sum = 0
    for i in range(len(values)):
        is_largest = _ordinal(values[i]) == largest
        ties += is_largest
        index_sum += i * is_largest
    skip = random_below(rng, ties)
    if ties == 1:
        return index_sum
    index = -1
    while skip >= 0:
        index += 1
        skip -= _ordinal(values[index]) == largest
    return index
