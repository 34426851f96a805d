"""Single steps of PIBT for an expert: plain, and around moves that are given."""

from collections.abc import Mapping

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.moves import has, offset
from gym_gridnav.core.jit.compiler import kernel
from gym_gridnav.planners.mapf.board import NOBODY, WAIT, Board, distance_change, flow_at
from gym_gridnav.planners.mapf.pibt import Advice, Traffic, plan_step

_NOTHING_FORCED = np.zeros(0, np.int64)


def longest_waiting_first(waited: Array, active: Array) -> Array:
    order = np.argsort(-waited, kind="stable")
    return order[active[order]].astype(np.int32)


def step(
    board: Board, traffic: Traffic, cells: Array, order: Array, advice: Advice | None, rng: Array
) -> Array:
    """The next cells. Agents that are not in ``order`` keep theirs."""
    plan_step(board, traffic, cells, following := cells.copy(), order, _NOTHING_FORCED, rng, advice)
    return following


def plain_advice(board: Board, traffic: Traffic, cells: Array, order: Array) -> Advice:
    """As in PIBT's paper: the nearest cell to the goal first, and of equals a vacant one."""
    advice = Advice(np.zeros((len(cells), WAIT + 1), np.int32), 0)
    _rank_plainly(board, traffic.standing, cells, order, advice.ranks)
    return advice


@kernel
def _rank_plainly(board: Board, standing: Array, cells: Array, order: Array, ranks: Array) -> None:
    for agent in order:
        standing[cells[agent]] = agent
    for agent in order:
        cell, flow = cells[agent], flow_at(board, agent, cells[agent])
        ranks[agent, WAIT] = 5
        for move in range(board.directions):
            if has(board.exits[cell], move):
                target = cell + offset(move, board.stride)
                change = distance_change(board, agent, flow, target, move)
                ranks[agent, move] = 4 + 2 * change + (standing[target] != NOBODY)
    for agent in order:
        standing[cells[agent]] = NOBODY


def step_around(
    board: Board,
    traffic: Traffic,
    cells: Array,
    order: Array,
    usual: Array,
    given: Mapping[int, int],
    rng: Array,
) -> Array:
    """The next cells if some agents make ``given`` moves, and the rest their ``usual`` if they can.

    Where a given move cannot be made room for, those concerned stand still.
    """
    advice = plain_advice(board, traffic, cells, order)
    advice.ranks[np.arange(len(cells)), usual] = 0
    standing = dict(zip(cells[order].tolist(), order.tolist(), strict=True))
    moves = {
        agent: move if has(board.exits[cells[agent]], move % WAIT) else WAIT
        for agent, move in given.items()
        if agent in order
    }
    targets = [cells[x] + offset(move, board.stride) for x, move in moves.items() if move != WAIT]
    in_the_way = [standing[target] for target in targets if target in standing]
    first = np.array(list(dict.fromkeys([*moves, *in_the_way])), np.int32)
    order, following = np.concatenate([first, order[~np.isin(order, first)]]), cells.copy()
    for forced in (list(moves.values()), [WAIT] * len(first)):
        if plan_step(
            board, traffic, cells, following, order, np.array(forced, np.int64), rng, advice
        ):
            return following
    return cells  # Agents that share a cell cannot all stand still by PIBT's rules.
