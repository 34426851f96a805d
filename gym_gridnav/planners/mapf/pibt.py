"""One collision-free step for all agents: priority inheritance with backtracking.

Okumura, Machida, Défago and Tamura, Artificial Intelligence 310, 2022. In order of priority each
agent takes its best cell; whoever stands there must then move, or the agent tries its next best.
"""

from typing import NamedTuple, Self

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.compiler import helper, kernel
from gym_gridnav.core.moves import (
    COL_STEP,
    ROW_STEP,
    has,
    is_diagonal,
    offset,
    opposite,
    pop_direction,
)
from gym_gridnav.core.random import draw_below
from gym_gridnav.planners.mapf.board import NOBODY, NOWHERE, Board, flow_at
from gym_gridnav.planners.mapf.swap import swap_partner

WAIT = 8  # after the eight directions
_NEARER, _LEVEL, _FARTHER = range(3)

# One level of the recursion, which compiled code must keep on a stack of its own.
_FRAME = record_type(agent=np.int32, partner=np.int32, count=np.int32, tried=np.int32)


class Traffic(NamedTuple):
    """PIBT's working memory. Between steps, nobody stands on or has claimed any cell."""

    standing: Array  # (cells,) who is on each cell now
    claimant: Array  # (cells,) who will be
    frames: Record  # (agents,)
    choices: Array  # (agents, 9) each frame's moves, best first, in their low four bits

    @classmethod
    def of(cls, board: Board) -> Self:
        standing, claimant = np.full((2, len(board.exits)), NOBODY, np.int32)
        agents = len(board.goals)
        return cls(standing, claimant, np.zeros(agents, _FRAME), np.zeros((agents, 9), np.int32))


@kernel
def plan_step(
    board: Board, traffic: Traffic, cells: Array, following: Array, order: Array, rng: Array
) -> None:
    """Fill in ``following``, the next cells of the agents in ``order``. Others are absent."""
    for agent in order:
        traffic.standing[cells[agent]] = agent
        following[agent] = NOWHERE
    for agent in order:
        if following[agent] == NOWHERE:
            _move_agent(board, traffic, cells, following, agent, rng)
    for agent in order:
        traffic.standing[cells[agent]] = traffic.claimant[following[agent]] = NOBODY


@helper
def _move_agent(
    board: Board, traffic: Traffic, cells: Array, following: Array, first: int, rng: Array
) -> bool:
    """Decide the next cell of ``first`` and of all it pushes; false if it had no legal choice."""
    depth = 0
    _open_frame(board, traffic, cells, following, depth, first, rng)
    while True:
        frame = traffic.frames[depth]
        agent, cell = frame.agent, cells[frame.agent]
        if frame.tried == frame.count:  # Stuck: it stays, and whoever pushed it tries elsewhere.
            following[agent], traffic.claimant[cell] = cell, agent
            if depth == 0:
                return False
            depth -= 1
            continue
        move = traffic.choices[depth, frame.tried] & 15
        frame.tried += 1
        if not claim(board, traffic, following, agent, cell, move):
            continue
        pushed = traffic.standing[following[agent]]
        if pushed == NOBODY or move == WAIT or following[pushed] != NOWHERE:
            break
        depth += 1
        _open_frame(board, traffic, cells, following, depth, pushed, rng)

    for level in range(depth, -1, -1):
        frame = traffic.frames[level]
        if frame.partner != NOBODY and frame.tried == 1 and following[frame.partner] == NOWHERE:
            behind = cells[frame.partner]
            pull = move_between(board, behind, cells[frame.agent])
            claim(board, traffic, following, frame.partner, behind, pull)
    return True


@helper
def claim(
    board: Board, traffic: Traffic, following: Array, agent: int, cell: int, move: int
) -> bool:
    """Reserve a move for an agent on ``cell``, unless it collides with one already reserved."""
    target = cell if move == WAIT else cell + offset(move, board.stride)
    if traffic.claimant[target] != NOBODY:
        return False
    if move != WAIT:
        if _goes(traffic, following, target, cell):
            return False
        if board.forbids_crossing and is_diagonal(move):
            beside, across = cell + COL_STEP[move], cell + ROW_STEP[move] * board.stride
            if _goes(traffic, following, beside, across) or _goes(
                traffic, following, across, beside
            ):
                return False
    following[agent], traffic.claimant[target] = target, agent
    return True


@helper
def _goes(traffic: Traffic, following: Array, source: int, target: int) -> bool:
    agent = traffic.standing[source]
    return agent != NOBODY and following[agent] == target


@helper
def move_between(board: Board, source: int, target: int) -> int:
    """The move from a cell to itself or a neighbour."""
    for direction in range(8):
        if source + offset(direction, board.stride) == target:
            return direction
    return WAIT


@helper
def _open_frame(
    board: Board,
    traffic: Traffic,
    cells: Array,
    following: Array,
    depth: int,
    agent: int,
    rng: Array,
) -> None:
    """Rank an agent's moves: by distance to its goal, then free cells first, then at random."""
    frame, choices, cell = traffic.frames[depth], traffic.choices[depth], cells[agent]
    flow = flow_at(board, agent, cell)
    choices[0] = _choice(_LEVEL, False, WAIT, rng)
    count = 1
    remaining = board.exits[cell]
    while remaining:
        direction, remaining = pop_direction(remaining)
        target = cell + offset(direction, board.stride)
        if has(flow, direction):
            rank = _NEARER
        else:
            rank = _FARTHER if has(flow_at(board, agent, target), opposite(direction)) else _LEVEL
        choice = _choice(rank, traffic.standing[target] != NOBODY, direction, rng)
        place = count
        while place > 0 and choices[place - 1] > choice:
            choices[place] = choices[place - 1]
            place -= 1
        choices[place] = choice
        count += 1

    frame.agent, frame.count, frame.tried, frame.partner = agent, count, 0, NOBODY
    if flow:
        best = choices[0] & 15
        frame.partner = swap_partner(board, traffic.standing, following, agent, cell, best)
    if frame.partner != NOBODY:  # Retreat: worst move first.
        for low in range(count // 2):
            choices[low], choices[count - 1 - low] = choices[count - 1 - low], choices[low]


@helper
def _choice(rank: int, occupied: bool, move: int, rng: Array) -> int:
    return rank << 17 | occupied << 16 | draw_below(rng, 1 << 12) << 4 | move
