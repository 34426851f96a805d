"""A* over the cells of all agents together, for a few agents in little room.

That is where the formula does worst, since delays are long. A state's *delay* is the least by which
a plan through it exceeds the sum of distances. As in enhanced partial expansion A* (Goldenberg et
al., JAIR 50, 2014), all states of one delay are made before any of the next, so each is first
reached at its best.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.grid.moves import has, offset
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.planners.mapf.board import NOBODY, NOWHERE, Board, distance_change, flow_at
from gym_gridnav.planners.mapf.incumbent import Finding
from gym_gridnav.planners.mapf.pibt import WAIT, Traffic, claim

_MOST_STATES = 1 << 24
_TRIES_PER_CALL, _WORK_PER_TRY = 300_000, 10
_SETTLE = WAIT + 1  # Stay on the goal for good, and so pay no more.
_MOST_DELAY = 2  # that one agent's move can add

# A key has a digit for each agent: its free cell's index, or one more than any if it has settled.
_STATE = record_type(key=np.int64, delay=np.int32, parent=np.int32)
_PROGRESS = record_type(count=np.int64, cursor=np.int64, goal=np.int64)


class _Search(NamedTuple):
    progress: Record  # (1,)
    states: Record  # by delay, from index 1 on
    table: Array  # states by key; 0 for none
    free_cells: Array  # by index
    weights: Array  # (agents,) of the digits
    cells: Array  # (agents,) these are scratch space: where each one is,
    following: Array  # where it goes,
    movers: Array  # those that have not settled,
    moves: Array  # the move that each of those is trying,
    spare: Array  # and the delay that it and the later ones must add


def is_small_enough(board: Board) -> bool:
    agents, free = board.flows.shape
    return agents < 64 and (free + 1) ** agents < 2**63


def search_jointly(board: Board, starts: Array, distances: Array) -> Iterator[Finding]:
    """Ever higher bounds on the sum of costs, and in the end an optimal plan. One must exist."""
    (agents, free), traffic = board.flows.shape, Traffic.of(board)
    room = 1 << min((free + 1) ** agents, _MOST_STATES - 1).bit_length()
    search = _Search(
        np.array([(2, 1, 0)], _PROGRESS),
        np.empty(room + 1, _STATE),
        np.zeros(2 * room, np.int32),
        np.flatnonzero(np.diff(board.free_index.view(np.int32), prepend=-1)),
        (free + 1) ** np.arange(agents),
        *np.zeros((5, agents + 1), np.int32),
    )
    progress, states, delay, oldest = search.progress[0], search.states, 0, 1
    states[1] = board.free_index[starts] @ search.weights, 0, 0
    ends = []  # of each delay's states
    while not progress["goal"] and progress["count"] < len(states):
        tries = _expand_some(board, traffic, search, delay)
        if progress["cursor"] == progress["count"] < len(states) and not progress["goal"]:
            ends.append(progress["count"])
            delay += 1
            oldest = ends[-_MOST_DELAY * agents - 1] if delay > _MOST_DELAY * agents else oldest
            progress["cursor"] = oldest
        yield Finding(_WORK_PER_TRY * tries + 10_000, int(distances.sum()) + delay)
    if progress["goal"]:
        chain = [progress["goal"]]
        while chain[-1] != 1:
            chain.append(states["parent"][chain[-1]])
        digits = states["key"][chain[::-1], None] // search.weights % (free + 1)
        cells = np.where(digits == free, board.goals, search.free_cells[digits % free])
        yield Finding(plan=cells.astype(np.int32))


@kernel
def _expand_some(board: Board, traffic: Traffic, search: _Search, delay: int) -> int:
    """Make successors with just this delay, for a short while; return how many moves were tried."""
    progress, tries, settled = search.progress[0], 0, len(search.free_cells)
    while progress.cursor < progress.count and tries < _TRIES_PER_CALL and not progress.goal:
        key, movers = search.states[progress.cursor].key, 0
        for agent in range(len(board.goals)):
            key, digit = divmod(key, settled + 1)
            cell = board.goals[agent] if digit == settled else search.free_cells[digit]
            search.cells[agent], search.following[agent] = cell, NOWHERE
            traffic.standing[cell], search.movers[movers] = agent, agent
            if digit == settled:
                traffic.claimant[cell] = agent
            movers += digit != settled
        tries += 10 + _try_moves(board, traffic, search, movers, delay)
        for cell in search.cells[: len(board.goals)]:
            traffic.standing[cell] = traffic.claimant[cell] = NOBODY
        progress.cursor += 1
    return tries


@helper
def _try_moves(board: Board, traffic: Traffic, search: _Search, movers: int, delay: int) -> int:
    """Depth first through the movers of the state at the cursor."""
    moves, spare, following = search.moves, search.spare, search.following
    depth, tries = 0, 0
    moves[0], spare[0] = -1, delay - search.states[search.progress[0].cursor].delay
    while depth >= 0:
        agent = search.movers[depth]
        cell, move = search.cells[agent], moves[depth] + 1
        if following[agent] != NOWHERE:
            traffic.claimant[following[agent]], following[agent] = NOBODY, NOWHERE
        move = max(move, WAIT) if move >= board.directions else move
        moves[depth], tries = move, tries + 1
        if move > WAIT + (cell == board.goals[agent]):
            depth -= 1
            continue
        left = spare[depth] - (move != _SETTLE)
        if move < WAIT:
            if not has(board.exits[cell], move):
                continue
            target = cell + offset(move, board.stride)
            left -= distance_change(board, agent, flow_at(board, agent, cell), target, move)
        if 0 <= left <= _MOST_DELAY * (movers - depth - 1) and claim(
            board, traffic, following, agent, cell, min(move, WAIT)
        ):
            if depth + 1 == movers:
                tries += 5
                _add(board, search, movers, delay)
            else:
                depth += 1
                moves[depth], spare[depth] = -1, left
    return tries


@helper
def _add(board: Board, search: _Search, movers: int, delay: int) -> None:
    """The state that the movers' moves lead to, unless it is known."""
    progress, settled, away = search.progress[0], len(search.free_cells), 0
    key = search.states[progress.cursor].key
    for depth in range(movers):
        agent = search.movers[depth]
        cell = search.following[agent]
        digit = settled if search.moves[depth] == _SETTLE else np.int64(board.free_index[cell])
        key += (digit - board.free_index[search.cells[agent]]) * search.weights[agent]
        away += cell != board.goals[agent]
    mask = len(search.table) - 1
    slot = key * 0x2545F4914F6CDD1D >> 32 & mask
    while search.table[slot] and search.states[search.table[slot]].key != key:
        slot = slot + 1 & mask
    if not search.table[slot] and progress.count < len(search.states):
        state = search.states[progress.count]
        state.key, state.delay, state.parent = key, delay, progress.cursor
        search.table[slot] = progress.count
        progress.goal = progress.goal if away else progress.count
        progress.count += 1
