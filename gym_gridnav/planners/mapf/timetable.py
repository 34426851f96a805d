"""Who is where when: the agents' paths, indexed so that one agent can be planned among them."""

from typing import NamedTuple, Self

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.core.jit.intrinsics import lowest_bit
from gym_gridnav.planners.mapf.board import NOBODY, Board

NEVER = 2**31 - 1

_EMPTY = -1
_AGENT_BITS = 20


class Timetable(NamedTuple):
    """An agent travels until its cost, the time of its last arrival, and is then parked."""

    paths: Array  # (agents, horizon) cells up to each agent's cost
    costs: Array  # (agents,)
    busy: Array  # (free cells, horizon / 64) a bit for each time at which a traveller is there
    parked_from: Array  # (free cells,) a time, or NEVER
    owner: Array  # (free cells,) whose goal it is
    visits: Array  # a hash table of (cell, time, agent), with linear probing

    @classmethod
    def blank(cls, board: Board, horizon: int, visits: int) -> Self:
        agents, free = board.flows.shape
        owner = np.full(free, NOBODY, np.int32)
        owner[board.free_index[board.goals]] = np.arange(agents)
        return cls(
            paths=np.empty((agents, horizon), np.int32),
            costs=np.zeros(agents, np.int64),
            busy=np.zeros((free, horizon // 64 + 1), np.int64),
            parked_from=np.full(free, NEVER, np.int32),
            owner=owner,
            visits=np.full(1 << (2 * visits + 64).bit_length(), _EMPTY, np.int64),
        )


@helper
def book(board: Board, table: Timetable, agent: int) -> None:
    """Enter the path that ``paths`` and ``costs`` give for an agent."""
    path, mask = table.paths[agent], len(table.visits) - 1
    for t in range(table.costs[agent]):
        place = board.free_index[np.uint32(path[t])]
        table.busy[place, t >> 6] |= 1 << (t & 63)
        key = _key(table, place, t)
        slot = _home(table, key)
        while table.visits[slot] != _EMPTY:
            slot = (slot + 1) & mask
        table.visits[slot] = key << _AGENT_BITS | agent
    table.parked_from[board.free_index[board.goals[agent]]] = table.costs[agent]


@helper
def cancel(board: Board, table: Timetable, agent: int) -> None:
    path, visits, mask = table.paths[agent], table.visits, len(table.visits) - 1
    for t in range(table.costs[agent]):
        place = board.free_index[np.uint32(path[t])]
        table.busy[place, t >> 6] &= ~(1 << (t & 63))
        # Close the gap with any later entry that would otherwise no longer be found.
        gap = _find(table, place, t)
        slot = (gap + 1) & mask
        while visits[slot] != _EMPTY:
            if (slot - _home(table, visits[slot] >> _AGENT_BITS)) & mask >= (slot - gap) & mask:
                visits[gap], gap = visits[slot], slot
            slot = (slot + 1) & mask
        visits[gap] = _EMPTY
    table.parked_from[board.free_index[board.goals[agent]]] = NEVER


@helper
def occupant(table: Timetable, place: int, t: int) -> int:
    """Who is on a free cell, given by its index, at a time."""
    if t >= table.parked_from[place]:
        return table.owner[place]
    if t >= table.paths.shape[1] or not table.busy[place, t >> 6] >> (t & 63) & 1:
        return NOBODY
    return table.visits[_find(table, place, t)] & (1 << _AGENT_BITS) - 1


@helper
def travels(board: Board, table: Timetable, source: int, target: int, arrival: int) -> bool:
    """Whether someone moves from one cell to another, arriving at that time."""
    agent = occupant(table, board.free_index[source], arrival - 1)
    return (
        agent != NOBODY and arrival <= table.costs[agent] and table.paths[agent, arrival] == target
    )


@helper
def next_busy(table: Timetable, place: int, t: int) -> int:
    """The first time from ``t`` on at which a cell is taken, or ``NEVER``."""
    word = t >> 6
    bits = table.busy[place, np.uint32(word)] & -1 << (t & 63)
    while bits == 0:
        word += 1
        if word == table.busy.shape[1]:
            return max(t, table.parked_from[place])
        bits = table.busy[place, np.uint32(word)]
    return 64 * word + lowest_bit(bits)


@helper
def next_free(table: Timetable, place: int, t: int) -> int:
    """The first time from ``t`` on without a traveller on a cell. The last bit is never set."""
    word = t >> 6
    bits = ~table.busy[place, np.uint32(word)] & -1 << (t & 63)
    while bits == 0:
        word += 1
        bits = ~table.busy[place, np.uint32(word)]
    return 64 * word + lowest_bit(bits)


@helper
def free_for_good(table: Timetable, place: int) -> int:
    """The time after the last traveller has left a cell."""
    for word in range(table.busy.shape[1] - 1, -1, -1):
        bits = table.busy[place, word]
        if bits:
            while bits & (bits - 1):
                bits &= bits - 1
            return 64 * word + lowest_bit(bits) + 1
    return 0


@helper
def _key(table: Timetable, place: int, t: int) -> int:
    return place * table.paths.shape[1] + t


@helper
def _home(table: Timetable, key: int) -> int:
    return (key * 0x2545F4914F6CDD1D) >> 30 & (len(table.visits) - 1)


@helper
def _find(table: Timetable, place: int, t: int) -> int:
    """The slot of a visit that is known to be booked."""
    key = _key(table, place, t)
    slot = _home(table, key)
    while table.visits[slot] >> _AGENT_BITS != key:
        slot = (slot + 1) & (len(table.visits) - 1)
    return slot
