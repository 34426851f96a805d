"""Level sets: a reset copies a stored start into the world, in place of drawing one.

A level is kept as the bytes that restoring its snapshot leaves in one environment's arrays, so
nothing here knows a family.
"""

import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.loop import OBSERVE, RESET, Stepper
from gym_gridnav.core.batch.snapshot import NO_LEVEL, Snapshot
from gym_gridnav.core.errors import GridnavError, SettingError, StateError
from gym_gridnav.core.grid.windows import copy_bytes
from gym_gridnav.core.immutable import Immutable
from gym_gridnav.core.jit.compiler import helper, kernel, specialised
from gym_gridnav.core.jit.random import draw_uniform
from gym_gridnav.core.limits import MAX_LEVELS, check_memory

ORDERS = ("random", "cycle")


def checked_levels[State: Snapshot](
    levels: object, kind: type[State], convert: Callable[[Any], Any] = lambda level: level
) -> tuple[State, ...]:
    """What a user gave as ``levels``. ``convert`` turns a family's other forms into snapshots."""
    if isinstance(levels, str | Mapping) or not isinstance(levels, Iterable):
        raise SettingError(f"levels must be a list of levels, not {reprlib.repr(levels)}")
    given, states = list(levels), []
    checks.integer("the number of levels", len(given), 1, MAX_LEVELS)
    for index, level in enumerate(given):
        with blaming(index):
            if isinstance(level, Mapping):
                level = kind.deserialize(level)
            elif not isinstance(level, Snapshot):
                level = convert(level)
            if not isinstance(level, kind):
                raise StateError(f"expected a {kind.__name__}, not a {type(level).__name__}")
            states.append(level.checked())
    return tuple(states)


@contextmanager
def blaming(index: int) -> Iterator[None]:
    """An error within the block is about this level."""
    try:
        yield
    except GridnavError as error:
        error.args = (f"levels[{index}]: {error}",)
        raise


def largest(shapes: Iterable[Sequence[int]]) -> tuple[int, int]:
    """The first two axes of an array that could hold any of these."""
    rows, cols = np.max([shape[:2] for shape in shapes], axis=0).tolist()
    return rows, cols


@dataclass(frozen=True, eq=False)
class LevelBank(Immutable):
    memory: Array  # (levels, bytes)
    filled: tuple[int, ...]  # which of the simulation's ``level_arrays`` those bytes go to
    cycles: bool

    @classmethod
    def of(cls, simulation: Any, states: Sequence[Snapshot], cycles: bool) -> LevelBank:
        """Checks that each of these starts fits the simulation."""
        loader = simulation.resized(2)  # Only in a batch do shared arrays look unlike the others.
        arrays = loader.level_arrays()
        filled = tuple(i for i, array in enumerate(arrays) if len(array) == 2 and array.size)
        rows = [_as_rows(arrays[index])[0] for index in filled]
        size = sum(map(len, rows))
        check_memory(len(states) * size, f"{len(states):,} levels of this size")
        memory = np.empty((len(states), size), np.uint8)
        for index, state in enumerate(states):
            with blaming(index):
                loader.restore(0, state)
                if state.terminated or state.t >= loader.max_steps:
                    raise StateError("its episode has already ended")
            loader.settle(0)
            np.concatenate(rows, out=memory[index])
        return cls(memory, filled, cycles)


def _as_rows(array: Array) -> Array:
    return array.reshape(len(array), -1).view(np.uint8)


class Levels:
    """A bank, and where each environment of a batch is in it."""

    def __init__(self, bank: LevelBank, num_envs: int) -> None:
        self.bank, self.count = bank, len(bank.memory)
        self.current = np.full(num_envs, NO_LEVEL)
        self.wanted = np.full(num_envs, NO_LEVEL)  # by a reset option
        self.ceilings = np.arange(1.0, self.count + 1)  # the running sum of the weights

    def resized(self, num_envs: int) -> Levels:
        """For another batch, with the same weights now and later."""
        other = Levels(self.bank, num_envs)
        other.ceilings = self.ceilings
        return other

    def set_weights(self, weights: object) -> None:
        if self.bank.cycles:
            raise SettingError("weights cannot be used with level_order='cycle'")
        given = checks.numeric_array("weights", weights).astype(np.float64)
        if given.shape != (self.count,):
            raise SettingError(f"weights must have shape ({self.count},), not {given.shape}")
        if not (np.isfinite(given).all() and given.min() >= 0 and given.max() > 0):
            raise SettingError("weights must be finite, none negative, and not all 0")
        self.ceilings[:] = np.cumsum(given / given.max())

    def checked_option(self, value: Any) -> int | list[int]:
        """A level's number, or one for each environment."""
        if np.ndim(value) == 1 and len(value) == len(self.current):
            return [checks.integer("level", each, 0, self.count - 1) for each in value]
        return checks.integer("level", value, 0, self.count - 1)

    def rewind(self, env: int, seed: int) -> None:
        """The environments of a batch have seeds in a row, and so start a cycle side by side."""
        self.current[env] = (seed - 1) % self.count

    def before(self, advance: Stepper, commands: Array, rng: Array, arrays: list[Array]) -> Stepper:
        """``advance``, with the resets taken from it."""
        rows = tuple(_as_rows(arrays[index]) for index in self.bank.filled)
        memory, cycles = self.bank.memory, self.bank.cycles
        fixed = (commands, rng, rows, memory, cycles, self.ceilings, self.wanted, self.current)
        start = specialised(_start_levels, *fixed, 0, 0)

        def stepper(observations: tuple[Array, ...], first: int, last: int) -> None:
            start(*fixed, first, last)
            advance(observations, first, last)

        return stepper


@kernel
def _start_levels(
    commands: Array,
    rngs: Array,
    rows: tuple[Array, ...],
    memory: Array,
    cycles: bool,
    ceilings: Array,
    wanted: Array,
    current: Array,
    first: int,
    last: int,
) -> None:
    for env in range(first, last):
        if commands[env] != RESET:
            continue
        if wanted[env] != NO_LEVEL:
            current[env] = wanted[env]
        elif cycles:
            current[env] = (current[env] + 1) % len(memory)
        else:
            current[env] = _first_above(ceilings, draw_uniform(rngs[env]) * ceilings[-1])
        level, at, stream = memory[current[env]], 0, rngs[env, 0]
        for array in rows:
            copy_bytes(array[env], level[at : at + array.shape[1]])
            at += array.shape[1]
        rngs[env, 0], commands[env] = stream, OBSERVE  # A user's game keeps its stream in a row.


@helper
def _first_above(ascending: Array, value: float) -> int:
    """A binary search without branches, which random values would make unpredictable."""
    guess = min(int(value), len(ascending) - 1)
    if ascending[guess] > value and (guess == 0 or ascending[guess - 1] <= value):
        return guess  # It is always right if the weights are equal.
    first, length = 0, len(ascending)
    while length > 1:
        half = length >> 1
        first += half * (ascending[first + half - 1] <= value)
        length -= half
    return first
