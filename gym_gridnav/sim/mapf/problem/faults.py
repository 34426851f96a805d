"""Finds what is wrong with a plan.

This is the independent check on the environment and the planners, so it shares none of their
rules: it compares coordinates, and knows nothing of exits or directions.
"""

from typing import NamedTuple

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.jit.compiler import helper, kernel

# Where several faults share a time, the earlier kind is reported.
KINDS = ("out_of_bounds", "on_obstacle", "illegal_move", "vertex_collision", "edge_collision")
OUT_OF_BOUNDS, ON_OBSTACLE, ILLEGAL_MOVE, VERTEX_COLLISION, EDGE_COLLISION = range(len(KINDS))
MOST_IN_A_STEP = 6  # faults that one agent can meet
NEVER = np.iinfo(np.int64).max

# A hash table of (time, from cell, to cell) that need not be cleared between steps.
_TIME, _KEY, _COUNT, _FIRST = range(4)


class Faults(NamedTuple):
    counts: Array  # (kinds,) agents per step, or pairs of agents per step
    flags: Array  # (T, N) bit k: a fault of kind k; of agents that move alike, perhaps only one
    log: Array  # (room, 4) the first faults that were met: the time, the kind, and both agents
    met: Array  # (1,) how many were met. Where several collide, each meets only the first of them.


def find_faults(
    grid: Array, paths: Array, diagonal: bool, strict: bool, last_seen: Array, room: int
) -> Faults:
    """Check every position of checked ``paths``, each agent up to its time in ``last_seen``.

    A move's fault belongs to the time at which the move ends.
    """
    faults = Faults(
        np.zeros(len(KINDS), np.int64),
        np.zeros(paths.shape[:2], np.uint8),
        np.empty((room, 4), np.int64),
        np.zeros(1, np.int64),
    )
    table = np.full((1 << (8 * paths.shape[1]).bit_length(), 4), -1, np.int64)
    # Read-only views, so that one compilation serves writable and read-only input.
    grid, paths = grid.view(), paths.view()
    grid.flags.writeable = paths.flags.writeable = False
    _scan(grid, paths, diagonal, strict, last_seen, table, faults)
    return faults


@kernel
def _scan(
    grid: Array,
    paths: Array,
    diagonal: bool,
    strict: bool,
    last_seen: Array,
    table: Array,
    faults: Faults,
) -> None:
    rows, cols = grid.shape
    for t in range(paths.shape[0]):
        now, before = paths[t], paths[max(t - 1, 0)]
        for agent in range(paths.shape[1]):
            if t > last_seen[agent]:
                continue
            row, col = now[agent, 0], now[agent, 1]
            old_row, old_col = before[agent, 0], before[agent, 1]
            # In floating point, coordinates far off the map cannot overflow.
            down, across = abs(float(row) - old_row), abs(float(col) - old_col)
            illegal = max(down, across) > 1 if diagonal else down + across > 1
            inside = 0 <= row < rows and 0 <= col < cols
            here = row * cols + col
            if not inside:
                _report(faults, OUT_OF_BOUNDS, t, agent)
            else:
                if grid[row, col]:
                    _report(faults, ON_OBSTACLE, t, agent)
                _collide(faults, VERTEX_COLLISION, table, t, agent, here, here)
                _enter(table, t, agent, here, here)
            if inside and 0 <= old_row < rows and 0 <= old_col < cols and down + across > 0:
                there = old_row * cols + old_col
                _collide(faults, EDGE_COLLISION, table, t, agent, here, there)
                if diagonal and strict and down == 1 and across == 1:
                    illegal = grid[old_row, col] != 0 or grid[row, old_col] != 0
                    flank, other_flank = old_row * cols + col, row * cols + old_col
                    _collide(faults, EDGE_COLLISION, table, t, agent, flank, other_flank)
                    _collide(faults, EDGE_COLLISION, table, t, agent, other_flank, flank)
                _enter(table, t, agent, there, here)
            if illegal:
                _report(faults, ILLEGAL_MOVE, t, agent)


@helper
def _report(faults: Faults, kind: int, t: int, agent: int) -> None:
    faults.counts[kind] += 1
    _note(faults, kind, t, agent, agent)


@helper
def _note(faults: Faults, kind: int, t: int, first: int, second: int) -> None:
    faults.flags[t, first] |= 1 << kind
    faults.flags[t, second] |= 1 << kind
    if faults.met[0] < len(faults.log):
        row = faults.log[faults.met[0]]
        row[0], row[1], row[2], row[3] = t, kind, first, second
    faults.met[0] += 1


@helper
def _slot(table: Array, t: int, source: int, target: int) -> int:
    """The table's row for this move at this time, or the unused row where it would go."""
    key = source << 32 | target
    mask = len(table) - 1
    slot = (source * 0x9E3779B1 + target * 0x85EBCA77) >> 9 & mask
    while table[slot, _TIME] == t and table[slot, _KEY] != key:
        slot = (slot + 1) & mask
    return slot


@helper
def _enter(table: Array, t: int, agent: int, source: int, target: int) -> None:
    entry = table[_slot(table, t, source, target)]
    if entry[_TIME] != t:
        entry[_TIME], entry[_KEY], entry[_COUNT], entry[_FIRST] = t, source << 32 | target, 0, agent
    entry[_COUNT] += 1


@helper
def _collide(
    faults: Faults, kind: int, table: Array, t: int, agent: int, source: int, target: int
) -> None:
    """Report a collision with every earlier agent that went from ``source`` to ``target``."""
    entry = table[_slot(table, t, source, target)]
    if entry[_TIME] != t:
        return
    faults.counts[kind] += entry[_COUNT]
    _note(faults, kind, t, entry[_FIRST], agent)
