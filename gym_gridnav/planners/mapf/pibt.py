"""One collision-free step for all agents: priority inheritance with backtracking.

Okumura, Machida, Défago and Tamura, Artificial Intelligence 310, 2022. In order of priority each
agent takes its best cell; whoever stands there must then move, or the agent tries its next best.
"""

from typing import NamedTuple, Self

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.grid.moves import (
    COL_STEP,
    ROW_STEP,
    has,
    is_diagonal,
    offset,
    pop_direction,
)
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.jit.random import draw_bits
from gym_gridnav.planners.mapf.board import (
    NOBODY,
    NOWHERE,
    WAIT,
    Board,
    after,
    distance_change,
    flow_at,
    move_between,
)
from gym_gridnav.planners.mapf.swap import swap_partner

# A *choice* packs a move under its rank and a random lot, so that smaller numbers are better.
_MOVE_BITS, _LOT_BITS = 4, 7
_LOT_AT, _RANK_AT = _MOVE_BITS, _MOVE_BITS + _LOT_BITS

# One level of the recursion, which compiled code must keep on a stack of its own.
_FRAME = record_type(agent=np.int32, partner=np.int32, count=np.int32, tried=np.int32)


class Advice(NamedTuple):
    """Ranks in place of PIBT's own, which also turn off its swap."""

    ranks: Array  # (agents, moves) from 0 for the best
    hindrance: int  # added where an agent would be pushed on along its pusher's way


class Traffic(NamedTuple):
    """PIBT's working memory. Between steps, nobody stands on or has claimed any cell."""

    standing: Array  # (cells,) who is on each cell now
    claimant: Array  # (cells,) who will be
    frames: Record  # (agents,)
    choices: Array  # (agents, 9) each frame's choices, best first

    @classmethod
    def of(cls, board: Board) -> Self:
        standing, claimant = np.full((2, len(board.exits)), NOBODY, np.int32)
        agents = len(board.goals)
        return cls(standing, claimant, np.zeros(agents, _FRAME), np.zeros((agents, 9), np.int32))


@kernel
def plan_step(
    board: Board,
    traffic: Traffic,
    cells: Array,
    following: Array,
    order: Array,
    forced: Array,
    rng: Array,
    advice: Advice | None,
) -> bool:
    """Fill in ``following``, the next cells of the agents in ``order``. Others are absent.

    The first agents must make the ``forced`` moves. Without those, it cannot fail.
    """
    for agent in order:
        traffic.standing[cells[agent]] = agent
        following[agent] = NOWHERE
    possible = True
    for rank in range(len(order)):
        agent = order[rank]
        cell = cells[agent]
        if rank < len(forced):
            possible = claim(board, traffic, following, agent, cell, forced[rank])
        elif following[agent] == NOWHERE:
            if cell == board.goals[agent] and traffic.claimant[cell] == NOBODY:
                following[agent], traffic.claimant[cell] = cell, agent
            elif not _move_agent(board, traffic, cells, following, agent, rng, advice):
                possible = len(forced) == 0
        if not possible:
            break
    for agent in order:
        traffic.standing[cells[agent]] = NOBODY
        traffic.claimant[max(0, following[agent])] = NOBODY
    return possible


@helper
def _move_agent(
    board: Board,
    traffic: Traffic,
    cells: Array,
    following: Array,
    first: int,
    rng: Array,
    advice: Advice | None,
) -> bool:
    """Decide the next cell of ``first`` and of all it pushes; false if it had no legal choice."""
    depth = 0
    _open_frame(board, traffic, cells, following, depth, first, rng, advice)
    while True:
        frame = traffic.frames[depth]
        agent, cell = frame.agent, cells[frame.agent]
        if frame.tried == frame.count:  # Stuck: it stays, and whoever pushed it tries elsewhere.
            following[agent], traffic.claimant[cell] = cell, agent
            if depth == 0:
                return False
            depth -= 1
            continue
        move = _move_of(traffic.choices[depth, frame.tried])
        frame.tried += 1
        if not claim(board, traffic, following, agent, cell, move):
            continue
        pushed = traffic.standing[following[agent]]
        if pushed == NOBODY or move == WAIT or following[pushed] != NOWHERE:
            break
        depth += 1
        _open_frame(board, traffic, cells, following, depth, pushed, rng, advice)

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
    target = after(board, cell, move)
    if traffic.claimant[target] != NOBODY:
        return False
    if move != WAIT:
        if _goes(traffic, following, target, cell):
            return False
        if board.forbids_crossing and is_diagonal(move):
            beside, across = cell + COL_STEP[move], cell + ROW_STEP[move] * board.stride
            one_way = _goes(traffic, following, beside, across)
            if one_way or _goes(traffic, following, across, beside):
                return False
    following[agent], traffic.claimant[target] = target, agent
    return True


@helper
def _goes(traffic: Traffic, following: Array, source: int, target: int) -> bool:
    agent = traffic.standing[source]
    return agent != NOBODY and following[agent] == target


@helper
def _open_frame(
    board: Board,
    traffic: Traffic,
    cells: Array,
    following: Array,
    depth: int,
    agent: int,
    rng: Array,
    advice: Advice | None,
) -> None:
    """Rank an agent's moves: as advised, or by distance and then hindrance. Ties go by lot."""
    frame, choices, cell = traffic.frames[depth], traffic.choices[depth], cells[agent]
    flow = flow_at(board, agent, cell)
    lots = draw_bits(rng)
    choices[0] = _choice(2 if advice is None else advice.ranks[agent, WAIT], WAIT, lots)
    count = 1
    remaining = board.exits[cell]
    while remaining:
        direction, remaining = pop_direction(remaining)
        target = cell + offset(direction, board.stride)
        hinders = traffic.standing[target] != NOBODY
        if depth > 0:  # Stepping aside beats being pushed along the pusher's way.
            hinders = has(flow_at(board, traffic.frames[depth - 1].agent, cell), direction)
        if advice is None:
            rank = 2 + 2 * distance_change(board, agent, flow, target, direction) + hinders
        else:
            rank = advice.ranks[agent, direction] + advice.hindrance * (hinders & (depth > 0))
        choice = _choice(rank, direction, lots)
        place = count
        while place > 0 and choices[place - 1] > choice:
            choices[place] = choices[place - 1]
            place -= 1
        choices[place] = choice
        count += 1

    frame.agent, frame.count, frame.tried, frame.partner = agent, count, 0, NOBODY
    if advice is None:  # noqa: SIM102 - numba drops only a whole branch on None
        if flow:
            best = _move_of(choices[0])
            frame.partner = swap_partner(board, traffic.standing, following, agent, cell, best)
    if frame.partner != NOBODY:  # Retreat: worst move first.
        for low in range(count // 2):
            choices[low], choices[count - 1 - low] = choices[count - 1 - low], choices[low]


@helper
def _choice(rank: int, move: int, lots: np.uint64) -> int:
    """Each of the nine moves breaks ties with its own share of the random ``lots``."""
    lot = int(np.int64(lots)) >> _LOT_BITS * move & (1 << _LOT_BITS) - 1
    return rank << _RANK_AT | lot << _LOT_AT | move


@helper
def _move_of(choice: int) -> int:
    return choice & (1 << _MOVE_BITS) - 1
