"""SplitMix64 (Steele, Lea and Flood, 2014): a generator whose whole state is one word.

``rng`` is always a uint64 array of length 1, which each draw advances.
"""

import math

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.jit.compiler import helper

_STRIDE = np.uint64(0x9E3779B97F4A7C15)


def new_rng(*entropy: int) -> Array:
    return np.random.SeedSequence(entropy).generate_state(1, np.uint64)


@helper
def draw_bits(rng: Array) -> np.uint64:
    rng[0] = bits = np.uint64(rng[0]) + np.uint64(_STRIDE)
    return _mixed(bits)


@helper
def bits_at(seed: np.uint64, index: int) -> np.uint64:
    """The generator's draw of this number from a seed, without those before it."""
    return _mixed(np.uint64(seed) + np.uint64(index + 1) * np.uint64(_STRIDE))


@helper
def _mixed(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@helper
def draw_uniform(rng: Array) -> float:
    """A number in [0, 1)."""
    return float(np.int64(draw_bits(rng) >> np.uint64(11))) * 2.0**-53


@helper
def draw_below(rng: Array, bound: int) -> int:
    """An integer in [0, bound), for 0 < bound < 2**31."""
    return below(draw_bits(rng), bound)


@helper
def below(bits: np.uint64, bound: int) -> int:
    return (int(np.int64(bits >> np.uint64(32))) * bound) >> 32


@helper
def draw_between(rng: Array, low: int, high: int) -> int:
    """An integer in [low, high], both included."""
    return low + draw_below(rng, high - low + 1)


@helper
def draw_in(rng: Array, low: float, high: float) -> float:
    """A float from ``low`` up to ``high``."""
    return low + (high - low) * draw_uniform(rng)


@helper
def draw_normal(rng: Array, variance: float) -> float:
    """Zero-mean, by the Box-Muller method. Without variance, nothing is drawn."""
    if variance == 0:
        return 0.0
    radius = math.sqrt(-2 * variance * math.log(1 - draw_uniform(rng)))
    return radius * math.cos(math.tau * draw_uniform(rng))


@helper
def shuffle_range(rng: Array, out: Array, count: int) -> None:
    """Fill the start of ``out`` with 0 to ``count - 1`` in a random order."""
    for index in range(count):
        other = draw_below(rng, index + 1)
        out[index] = out[other]
        out[other] = index
