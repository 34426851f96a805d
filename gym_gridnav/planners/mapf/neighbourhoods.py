"""Which agents to replan together (after Li et al., IJCAI 2021)."""

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.moves import has, offset
from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.core.jit.random import draw_below, draw_between
from gym_gridnav.planners.mapf.board import NOBODY, Board, flow_at, step_change
from gym_gridnav.planners.mapf.reservations import occupant
from gym_gridnav.planners.mapf.timetable import Timetable

IN_THE_WAY, NEARBY, AT_RANDOM = KINDS = range(3)

_WALKS = 4


@helper
def choose_group(
    board: Board,
    table: Timetable,
    distances: Array,
    first: int,
    kind: int,
    group: Array,
    rng: Array,
) -> int:
    """Fill ``group`` with ``first`` and then others, as far as possible; return how many."""
    group[0], count = first, 1
    for attempt in range(_WALKS * len(group)):
        if count == len(group):
            break
        if kind == IN_THE_WAY:
            agent = group[draw_below(rng, count) if attempt else 0]
            count = _add_blockers(board, table, distances, agent, group, count, rng)
        elif kind == NEARBY:
            count = _add_bystanders(board, table, first, group, count, rng)
        else:
            count = add_member(group, count, draw_below(rng, len(distances)))
    return count


@helper
def _add_blockers(
    board: Board,
    table: Timetable,
    distances: Array,
    agent: int,
    group: Array,
    count: int,
    rng: Array,
) -> int:
    """Leave an agent's path for a shortest way to its goal, and add whoever that runs into."""
    path, cost = table.paths[agent], table.costs[agent]
    distance, departure = distances[agent], draw_below(rng, cost + 1)
    t = 0
    # Follow the path while there is still time to be gained.
    while t < departure:
        change = step_change(board, agent, path[t], path[t + 1])
        if t + 1 + distance + change >= cost:
            break
        t, distance = t + 1, distance + change
    cell = path[t]
    while count < len(group) and t < cost:
        flow = flow_at(board, agent, cell)
        if flow:
            cell += offset(draw_direction(flow, rng), board.stride)
            count = add_member(group, count, occupant(table.reserved, board.free_index[cell], t))
        t += 1
        count = add_member(group, count, occupant(table.reserved, board.free_index[cell], t))
    return count


@helper
def _add_bystanders(
    board: Board, table: Timetable, agent: int, group: Array, count: int, rng: Array
) -> int:
    """Wander about from one moment of an agent's path, and add whoever is met."""
    t = draw_below(rng, table.costs[agent] + 1)
    cell = table.paths[agent, t]
    for _ in range(8 * len(group)):
        cell += offset(draw_direction(board.exits[cell], rng), board.stride)
        t = max(0, t + draw_between(rng, -2, 2))
        count = add_member(group, count, occupant(table.reserved, board.free_index[cell], t))
    return count


@helper
def draw_direction(exits: int, rng: Array) -> int:
    while True:
        direction = draw_below(rng, 8 if np.int64(exits) > 15 else 4)
        if has(exits, direction):
            return direction


@helper
def add_member(group: Array, count: int, agent: int) -> int:
    if agent == NOBODY or count == len(group):
        return count
    for member in group[:count]:
        if member == agent:
            return count
    group[count] = agent
    return count + 1
