"""Who goes first in lifelong traffic, and who holds back. The numbers were found by trial.

Nearest to its goal goes first, but three things count for more:

- Being in a dead end, by the rules of ``dead_ends``.
- Being part of a stream. A door passes most if one direction keeps it until its queue is empty.
- Having waited long.

A packed crowd can hardly move at all. So when the team is much delayed, an agent holds back where
it is if its route leads into a crowd. Those who have waited longest are let in first, and the
very oldest always, so that nobody starves.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.moves import offset, opposite
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.jit.intrinsics import flat, unsigned
from gym_gridnav.planners.mapf.board import Board
from gym_gridnav.planners.mapf.dead_ends import (
    LEAVING,
    USUAL,
    DeadEnds,
    note_the_trapped,
    standing_of,
)
from gym_gridnav.planners.mapf.guidance import STEP, Guides, way_from
from gym_gridnav.planners.mapf.local_guidance import USUAL_URGENCY, Windows

# In steps of distance to the goal:
_FOR_A_STEP_WAITED, _FOR_A_STREAM, _FOR_A_DEAD_END = 0.3, 500.0, 1e12
_STREAM_URGENCY = 0.8  # the logarithm of how much more urgent an agent in a full stream is
_STREAM_RATE, _DENSITY_RATE = np.float32(0.4), np.float32(0.05)  # the latest step's share of each
_FAINTEST = np.float32(1e-6)  # Arithmetic on numbers that fade on towards zero gets very slow.
# A crowd is a density above a limit, which falls from 1 as the team's delay grows.
_LIMIT_FALL, _LOWEST_LIMIT, _LIMIT_FOR_THE_OLDEST = 0.22, 0.22, 0.2
# It must also be denser than where the agent is, so that a crowd's own members do not hold back:
# by this much, and by less under a very low limit.
_DENSER_BY, _DENSER_BY_FOR_THE_LIMIT = 0.18, 0.65
# An agent never holds back after waiting for this many trips, and this share of the longest wait.
_STARVING_TRIPS, _STARVING_SHARE = 8, 0.8
_LOOK_AHEAD, _LOOK_EVERY = 100, 4


class Streets(NamedTuple):
    streams: Array  # (cells, directions) how steadily agents have made progress by each move
    density: Array  # (2, cells) of agents, smoothed over space and time; and scratch space
    ends: DeadEnds

    @classmethod
    def of(cls, board: Board) -> Self:
        cells = len(board.exits)
        streams = np.zeros((cells, board.directions), np.float32)
        return cls(streams, np.zeros((2, cells), np.float32), DeadEnds.of(board))


@helper
def note_progress(streets: Streets, cell: int, direction: int) -> None:
    streets.streams[cell, direction] += _STREAM_RATE


@kernel
def prioritise(
    guides: Guides,
    streets: Streets,
    windows: Windows,
    present: Array,
    to_go: Array,
    waited: Array,
    trip: float,
    t: int,
    keys: Array,
) -> None:
    """Give each of the agents ``present`` a key, lowest first, and set the terms of its window.

    ``to_go`` is the price of its way, ``waited`` the time since its last goal, and ``trip`` the
    usual distance between goals.
    """
    board, total, oldest = guides.board, 0, 1
    for agent in present:
        total, oldest = total + waited[agent], max(oldest, waited[agent])
    limit = max(_LOWEST_LIMIT, 1 - _LIMIT_FALL * total / len(present) / trip)
    denser_by = min(_DENSER_BY, _DENSER_BY_FOR_THE_LIMIT * limit)
    is_any_crowd = _update_density(guides, streets, present) > limit
    note_the_trapped(guides, streets.ends, present, waited)
    for index in range(len(present)):
        agent = present[index]
        plan, cell, stream = windows.plans[agent], guides.starts[agent], 0.0
        standing = USUAL if plan.attachment else standing_of(guides, streets.ends, agent)
        plan.insists, plan.holds = standing != USUAL, plan.holds and is_any_crowd
        if cell != board.goals[agent]:
            way = way_from(guides, agent, cell)
            ahead = cell + offset(way, board.stride)
            stream = streets.streams[cell, way] - streets.streams[ahead, opposite(way)]
        keys[index] = (
            to_go[agent] / STEP - _FOR_A_STEP_WAITED * waited[agent] - _FOR_A_STREAM * stream
        )
        if plan.insists:
            among_equals = streets.ends.size[cell] if standing == LEAVING else -waited[agent]
            keys[index] = among_equals - _FOR_A_DEAD_END * standing
        if plan.insists or waited[agent] > max(_STARVING_TRIPS * trip, _STARVING_SHARE * oldest):
            plan.holds = False
        elif is_any_crowd and (agent + t) % _LOOK_EVERY == 0:
            own_limit = limit + _LIMIT_FOR_THE_OLDEST * waited[agent] / oldest
            own_limit = max(own_limit, streets.density[0, cell] + denser_by)
            plan.holds = _meets_a_crowd(guides, streets, agent, own_limit)
        plan.urgency = int(USUAL_URGENCY * math.exp(_STREAM_URGENCY * stream))
    streams = flat(streets.streams)
    for index in range(len(streams)):
        streams[index] *= (np.float32(1) - _STREAM_RATE) * np.float32(streams[index] > _FAINTEST)


@helper
def _update_density(guides: Guides, streets: Streets, present: Array) -> float:
    """One step of diffusion along the grid's sides; returns the highest value under an agent."""
    exits, stride = guides.board.exits, guides.board.stride
    density, spread = streets.density[0], streets.density[1]
    here, sums, open_ways = density[stride:-stride], spread[stride:-stride], exits[stride:-stride]
    sums[:] = 0
    for direction in range(4):
        there = density[stride + offset(direction, stride) :]
        for i in range(len(here)):
            sums[i] += np.float32(open_ways[i] >> direction & 1) * (there[i] - here[i])
    for i in range(len(here)):
        kept = (np.float32(1) - _DENSITY_RATE) * np.float32(here[i] > _FAINTEST)
        here[i] = kept * here[i] + (np.float32(1) - _DENSITY_RATE) * np.float32(0.2) * sums[i]
    highest = 0.0
    for agent in present:
        density[guides.starts[agent]] += _DENSITY_RATE
        highest = max(highest, density[guides.starts[agent]])
    return highest


@helper
def _meets_a_crowd(guides: Guides, streets: Streets, agent: int, limit: float) -> bool:
    cell = guides.starts[agent]
    for _ in range(_LOOK_AHEAD):
        if cell == guides.board.goals[agent]:
            break
        cell += offset(way_from(guides, agent, cell), guides.board.stride)
        if streets.density[0, unsigned(cell)] > limit:
            return True
    return False
