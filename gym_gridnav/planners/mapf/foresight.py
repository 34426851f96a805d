"""The lifelong planner for a small team whose goals to come are known.

As in rolling-horizon collision resolution (Li et al., AAAI 2021), paths run through several goals
and are collision-free within a window. Ours outlast the window: every few steps they are extended
by waiting, and then improved a few agents at a time. A path's cost is its *delay*: the steps that
it loses against an agent that is alone on the map.
"""

from typing import NamedTuple

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.grid.moves import pop_direction
from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.jit.random import draw_below
from gym_gridnav.planners.mapf.board import (
    NOBODY,
    WAIT,
    Board,
    after,
    delay_of,
    flow_at,
    move_between,
)
from gym_gridnav.planners.mapf.budget import Budget
from gym_gridnav.planners.mapf.neighbourhoods import add_member, draw_direction

MOST_AGENTS, MOST_CELLS = 64, 2**20
GOALS_AHEAD = 8

# Found by trial, on random maps of 5×5 and 20×20 cells.
_WINDOW, _STEPS_TAKEN = 24, 4
_GROUPS_PER_AGENT, _MORE_GROUPS, _LARGEST_GROUP = 2, 80, 5
_MOST_NODES = 4096
_NONE = -1
_NODE = record_type(cell=np.int32, time=np.int32, leg=np.int32, parent=np.int32, below=np.int32)


class _Window(NamedTuple):
    board: Board  # with a row for each agent and each of its goals ahead, in a ring
    reached: Array  # (agents,) goals so far
    paths: Array  # (agents, times) cells
    delays: Array  # (agents,)
    occupant: Array  # (free cells, times)
    nodes: Record  # the rest is scratch space
    buckets: Array  # for each delay, the top of a stack of open nodes
    least_delay: Array  # (free cells, times) plus 1; 0 between searches
    group: Array
    old_paths: Array
    old_delays: Array


class ForesightPlanner:
    """What it does depends on the steps that it has seen, and on nothing else."""

    def __init__(self, terrain: Terrain, agents: int) -> None:
        board, times = Board.of(terrain, agents * GOALS_AHEAD), _WINDOW + 1
        places, self._t = (board.flows.shape[1], times), -_WINDOW
        self._window = _Window(
            board,
            np.zeros(agents, np.int64),
            np.zeros((agents, times), np.int64),
            np.zeros(agents, np.int64),
            np.full(places, NOBODY, np.int8),
            np.zeros(_MOST_NODES, _NODE),
            np.zeros(2 * times, np.int32),
            np.zeros(places, np.int8),
            np.zeros(_LARGEST_GROUP, np.int64),
            np.zeros((_LARGEST_GROUP, times), np.int64),
            np.zeros(_LARGEST_GROUP, np.int64),
        )

    def plan(self, t: int, cells: Array, reached: Array, goals: Array, rng: Array) -> Array:
        """The distinct ``cells`` and the next few. ``goals`` has shape (agents, goals ahead)."""
        window, elapsed = self._window, min(t - self._t, _WINDOW)
        paths, ring, self._t = window.paths, np.empty_like(goals), t
        if np.array_equal(paths[:, elapsed], cells):
            paths[:] = paths[:, np.minimum(np.arange(_WINDOW + 1) + elapsed, _WINDOW)]
        else:
            paths[:] = cells[:, None]
        np.put_along_axis(ring, (reached[:, None] + np.arange(GOALS_AHEAD)) % GOALS_AHEAD, goals, 1)
        window.reached[:] = reached
        window.board.aim(ring.ravel(), Budget())
        _improve(window, _GROUPS_PER_AGENT * len(cells) + _MORE_GROUPS, rng)
        return paths[:, : _STEPS_TAKEN + 1].T.astype(np.int32)


@kernel
def _improve(window: _Window, groups: int, rng: Array) -> None:
    agents = len(window.paths)
    for agent in range(agents):
        _mark(window, agent, agent)
        window.delays[agent] = _delay_until(window, agent, _WINDOW)[0]
    for turn in range(agents + groups):
        window.group[0], size = turn, 1
        if turn >= agents:
            size = _choose_group(window, rng)
        _replan(window, size, rng)
    for agent in range(agents):
        _mark(window, agent, NOBODY)


@helper
def _mark(window: _Window, agent: int, mark: int) -> None:
    for time in range(_WINDOW + 1):
        window.occupant[window.board.free_index[window.paths[agent, time]], time] = mark


@helper
def _row(window: _Window, agent: int, leg: int) -> int:
    """The board's row for the goal that an agent has after reaching ``leg`` more."""
    return agent * GOALS_AHEAD + (window.reached[agent] + leg) % GOALS_AHEAD


@helper
def _loss(window: _Window, agent: int, leg: int, cell: int, move: int) -> tuple[int, int, int]:
    """What a move adds to the delay; and the cell and the leg that it leads to."""
    board, row = window.board, _row(window, agent, leg)
    target = after(board, cell, move)
    if leg == GOALS_AHEAD or target == board.goals[row]:
        return 0, target, min(leg + 1, GOALS_AHEAD)
    return delay_of(board, row, cell, move), target, leg


@helper
def _delay_until(window: _Window, agent: int, end: int) -> tuple[int, int]:
    """Of an agent's path up to a time; and its leg then."""
    path, delay, leg = window.paths[agent], 0, 0
    for time in range(end):
        move = move_between(window.board, path[time], path[time + 1])
        loss, _, leg = _loss(window, agent, leg, path[time], move)
        delay += loss
    return delay, leg


@helper
def _choose_group(window: _Window, rng: Array) -> int:
    """A delayed agent, and those who would be in the way if its members went straight on."""
    board, group, total = window.board, window.group, 0
    for agent in range(len(window.delays)):
        total += window.delays[agent]
        if window.delays[agent] and draw_below(rng, total) < window.delays[agent]:
            group[0] = agent
    size, room = min(total, 1), group[: 2 + draw_below(rng, _LARGEST_GROUP - 1)]
    for walk in range(2 * len(room) * size):
        agent, start = group[draw_below(rng, size) if walk else 0], draw_below(rng, _WINDOW)
        start = draw_below(rng, start + 1)
        cell, leg = window.paths[agent, start], _delay_until(window, agent, start)[1]
        for time in range(start, _WINDOW):
            flow = flow_at(board, _row(window, agent, leg), cell)
            _, cell, leg = _loss(
                window, agent, leg, cell, draw_direction(flow, rng) if flow else WAIT
            )
            size = add_member(room, size, window.occupant[board.free_index[cell], time])
            size = add_member(room, size, window.occupant[board.free_index[cell], time + 1])
        if size == len(room):
            break
    return size


@helper
def _replan(window: _Window, size: int, rng: Array) -> None:
    """Plan the group's members one after another, and keep that unless it delays them more."""
    group, slack, planned = window.group, 0, 0
    for index in range(size):
        other = index + draw_below(rng, size - index)
        agent = group[other]
        group[index], group[other] = agent, group[index]
        _mark(window, agent, NOBODY)
        for time in range(_WINDOW + 1):
            window.old_paths[index, time] = window.paths[agent, time]
        window.old_delays[index] = window.delays[agent]
        slack += window.delays[agent]
    while planned < size and _search(window, group[planned], min(slack, 2 * _WINDOW), rng):
        _mark(window, group[planned], group[planned])
        slack, planned = slack - window.delays[group[planned]], planned + 1
    if planned == size:
        return
    for agent in group[:planned]:
        _mark(window, agent, NOBODY)
    for index in range(size):
        agent = group[index]
        for time in range(_WINDOW + 1):
            window.paths[agent, time] = window.old_paths[index, time]
        window.delays[agent] = window.old_delays[index]
        _mark(window, agent, agent)


@helper
def _search(window: _Window, agent: int, most_delay: int, rng: Array) -> bool:
    """A* to the window's end. If it gets there, the agent has a new path and delay."""
    board, nodes, buckets, root = window.board, window.nodes, window.buckets, window.nodes[0]
    root.cell, root.time, root.leg, root.below = window.paths[agent, 0], 0, 0, _NONE
    buckets[: most_delay + 1] = _NONE
    buckets[0], count, delay, last = 0, 1, 0, _NONE
    while delay <= most_delay and last == _NONE and count + WAIT < len(nodes):
        index = buckets[delay]
        if index == _NONE:
            delay += 1
            continue
        node = nodes[index]
        buckets[delay], here, time = node.below, board.free_index[node.cell], node.time + 1
        if index and window.least_delay[here, node.time] <= delay:  # It was reached better since.
            continue
        if node.time == _WINDOW:
            last = index
            continue
        moves, lots = board.exits[node.cell] | 1 << WAIT, draw_below(rng, 512)
        for remaining in (moves & lots, moves & ~lots):  # The order decides among equal paths.
            while remaining:
                move, remaining = pop_direction(remaining)
                loss, cell, leg = _loss(window, agent, node.leg, node.cell, move)
                there, total = board.free_index[cell], delay + loss
                oncoming, known = window.occupant[there, time - 1], window.least_delay[there, time]
                is_swap = oncoming != NOBODY and oncoming == window.occupant[here, time]
                is_blocked = is_swap or window.occupant[there, time] != NOBODY
                if is_blocked or total > most_delay or 0 < known <= total + 1:
                    continue
                child = nodes[count]
                child.cell, child.time, child.leg, child.parent = cell, time, leg, index
                child.below, buckets[total] = buckets[total], count
                window.least_delay[there, time], count = total + 1, count + 1
    for node in nodes[:count]:
        window.least_delay[board.free_index[node.cell], node.time] = 0
    if last == _NONE:
        return False
    window.delays[agent] = delay
    while last:
        window.paths[agent, nodes[last].time], last = nodes[last].cell, nodes[last].parent
    return True
