"""Who is where when, indexed so that one more agent can be planned among them."""

from typing import NamedTuple, Self

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.core.jit.intrinsics import lowest_bit
from gym_gridnav.planners.mapf.board import NOBODY, Board

NEVER = 2**31 - 1

_EMPTY = -1
_AGENT_BITS = 20


class Reservations(NamedTuple):
    """An agent travels until its cost, the time of its last arrival, and is then parked."""

    horizon: int  # No cost reaches it.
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
            horizon=horizon,
            busy=np.zeros((free, horizon // 64 + 1), np.int64),
            parked_from=np.full(free, NEVER, np.int32),
            owner=owner,
            visits=np.full(1 << (2 * visits + 64).bit_length(), _EMPTY, np.int64),
        )


@helper
def reserve(board: Board, reserved: Reservations, agent: int, path: Array, cost: int) -> None:
    mask = len(reserved.visits) - 1
    for t in range(cost):
        place = board.free_index[np.uint32(path[t])]
        reserved.busy[place, t >> 6] |= 1 << (t & 63)
        key = _key(reserved, place, t)
        slot = _home(reserved, key)
        while reserved.visits[slot] != _EMPTY:
            slot = (slot + 1) & mask
        reserved.visits[slot] = key << _AGENT_BITS | agent
    reserved.parked_from[board.free_index[board.goals[agent]]] = cost


@helper
def release(board: Board, reserved: Reservations, agent: int, path: Array, cost: int) -> None:
    visits, mask = reserved.visits, len(reserved.visits) - 1
    for t in range(cost):
        place = board.free_index[np.uint32(path[t])]
        reserved.busy[place, t >> 6] &= ~(1 << (t & 63))
        # Close the gap with any later entry that would otherwise no longer be found.
        gap = _find(reserved, place, t)
        slot = (gap + 1) & mask
        while visits[slot] != _EMPTY:
            if (slot - _home(reserved, visits[slot] >> _AGENT_BITS)) & mask >= (slot - gap) & mask:
                visits[gap], gap = visits[slot], slot
            slot = (slot + 1) & mask
        visits[gap] = _EMPTY
    reserved.parked_from[board.free_index[board.goals[agent]]] = NEVER


@helper
def occupant(reserved: Reservations, place: int, t: int) -> int:
    """Who is on a free cell, given by its index, at a time."""
    if t >= reserved.parked_from[place]:
        return reserved.owner[place]
    if t >= reserved.horizon or not reserved.busy[place, t >> 6] >> (t & 63) & 1:
        return NOBODY
    return reserved.visits[_find(reserved, place, t)] & (1 << _AGENT_BITS) - 1


@helper
def travels(board: Board, reserved: Reservations, source: int, target: int, arrival: int) -> bool:
    """Whether someone moves from one cell to another, arriving at that time."""
    agent = occupant(reserved, board.free_index[source], arrival - 1)
    return agent != NOBODY and agent == occupant(reserved, board.free_index[target], arrival)


@helper
def next_busy(reserved: Reservations, place: int, t: int) -> int:
    """The first time from ``t`` on at which a cell is taken, or ``NEVER``."""
    word = t >> 6
    bits = reserved.busy[place, np.uint32(word)] & -1 << (t & 63)
    while bits == 0:
        word += 1
        if word == reserved.busy.shape[1]:
            return max(t, reserved.parked_from[place])
        bits = reserved.busy[place, np.uint32(word)]
    return 64 * word + lowest_bit(bits)


@helper
def next_free(reserved: Reservations, place: int, t: int) -> int:
    """The first time from ``t`` on without a traveller on a cell. The last bit is never set."""
    word = t >> 6
    bits = ~reserved.busy[place, np.uint32(word)] & -1 << (t & 63)
    while bits == 0:
        word += 1
        bits = ~reserved.busy[place, np.uint32(word)]
    return 64 * word + lowest_bit(bits)


@helper
def free_for_good(reserved: Reservations, place: int) -> int:
    """The time after the last traveller has left a cell."""
    for word in range(reserved.busy.shape[1] - 1, -1, -1):
        bits = reserved.busy[place, word]
        if bits:
            while bits & (bits - 1):
                bits &= bits - 1
            return 64 * word + lowest_bit(bits) + 1
    return 0


@helper
def _key(reserved: Reservations, place: int, t: int) -> int:
    return int(place) * reserved.horizon + int(t)


@helper
def _home(reserved: Reservations, key: int) -> int:
    return (key * 0x2545F4914F6CDD1D) >> 30 & (len(reserved.visits) - 1)


@helper
def _find(reserved: Reservations, place: int, t: int) -> int:
    """The slot of a visit that is known to be booked."""
    key = _key(reserved, place, t)
    slot = _home(reserved, key)
    while reserved.visits[slot] >> _AGENT_BITS != key:
        slot = (slot + 1) & (len(reserved.visits) - 1)
    return slot
