"""A search over the cells of all agents together, for a few agents in little room.

That is where the formula does worst, since delays are long. For the sum of costs this is A*, and a
state's *level* is the least by which a plan through it exceeds the sum of distances. For the
makespan it is breadth-first search, and the level is the time.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.grid.moves import has
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.planners.mapf.board import (
    NOBODY,
    NOWHERE,
    WAIT,
    Board,
    delay_of,
)
from gym_gridnav.planners.mapf.incumbent import Aim, Finding
from gym_gridnav.planners.mapf.pibt import Traffic, claim

_MOST_STATES = 1 << 24
_MOST_AGENTS = 10  # With more, a single state could have too many successors.
_TRIES_PER_CALL, _WORK_PER_TRY = 200_000, 10
_SETTLE = WAIT + 1  # Stay on the goal for good, and so pay no more.
_BUCKETS = 2 * _MOST_AGENTS + 1  # A step adds at most two levels for each agent.
_NONE, _START = 0, 1

# A key has a digit for each agent: its free cell's index, or one more than any if it has settled.
_STATE = record_type(key=np.int64, level=np.int32, parent=np.int32, next_in_bucket=np.int32)
_PROGRESS = record_type(count=np.int64, level=np.int64, goal=np.int64)


class _Search(NamedTuple):
    is_makespan: bool
    progress: Record  # (1,)
    states: Record
    table: Array  # for each key, the state that reaches it best
    buckets: Array  # for each level, a stack of open states
    free_cells: Array  # by index
    weights: Array  # (agents,) of the digits
    cells: Array  # (agents,) these are scratch space: where each one is,
    following: Array  # where it goes,
    movers: Array  # those that have not settled,
    moves: Array  # the move that each of those is trying,
    levels: Array  # and the level before that move


def is_small_enough(board: Board) -> bool:
    agents, free = board.flows.shape
    return agents <= _MOST_AGENTS and (free + 1) ** agents < 2**63


def search_jointly(board: Board, starts: Array, distances: Array, aim: Aim) -> Iterator[Finding]:
    """Ever higher bounds, and in the end an optimal plan, unless room runs out. One must exist.

    It ignores the aim's ``max_makespan``, which can only make the optimum worse.
    """
    (agents, free), traffic = board.flows.shape, Traffic.of(board)
    room = 1 << min(16 * (free + 1) ** agents, _MOST_STATES - 1).bit_length()
    search = _Search(
        aim.is_makespan,
        np.array([(_START + 1, 0, _NONE)], _PROGRESS),
        np.empty(room, _STATE),
        np.zeros(2 * room, np.int32),
        np.zeros(_BUCKETS, np.int32),
        np.flatnonzero(np.diff(board.free_index.view(np.int32), prepend=-1)),
        (free + 1) ** np.arange(agents),
        *np.zeros((5, agents), np.int32),
    )
    progress, states = search.progress[0], search.states
    states[_START], search.buckets[0] = (board.free_index[starts] @ search.weights, 0, 0, 0), _START
    base = 0 if aim.is_makespan else int(distances.sum())
    while not progress["goal"] and progress["count"] < room:
        tries = _expand_some(board, traffic, search)
        yield Finding(_WORK_PER_TRY * tries, base + int(progress["level"]))
    if progress["goal"]:
        chain = [progress["goal"]]
        while chain[-1] != _START:
            chain.append(states["parent"][chain[-1]])
        digits = states["key"][chain[::-1], None] // search.weights % (free + 1)
        cells = np.where(digits == free, board.goals, search.free_cells[digits % free])
        yield Finding(plan=cells.astype(np.int32))


@kernel
def _expand_some(board: Board, traffic: Traffic, search: _Search) -> int:
    """For a short while; returns how many moves were tried."""
    progress, tries, settled = search.progress[0], 0, len(search.free_cells)
    while tries < _TRIES_PER_CALL and progress.count < len(search.states) and not progress.goal:
        index, tries = search.buckets[progress.level % _BUCKETS], tries + 10
        if index == _NONE:
            progress.level += 1
            continue
        key, movers, away = search.states[index].key, 0, 0
        search.buckets[progress.level % _BUCKETS] = search.states[index].next_in_bucket
        if index != _START and search.table[_slot(search, key)] != index:
            continue
        for agent in range(len(board.goals)):
            key, digit = divmod(key, settled + 1)
            cell = board.goals[agent] if digit == settled else search.free_cells[digit]
            search.cells[agent], search.following[agent] = cell, NOWHERE
            traffic.standing[cell], search.movers[movers] = agent, agent
            if digit == settled:
                traffic.claimant[cell] = agent
            movers, away = movers + (digit != settled), away + (cell != board.goals[agent])
        if away:
            tries += _try_moves(board, traffic, search, index, movers)
        else:
            progress.goal = index
        for cell in search.cells:
            traffic.standing[cell] = traffic.claimant[cell] = NOBODY
    return tries


@helper
def _try_moves(board: Board, traffic: Traffic, search: _Search, parent: int, movers: int) -> int:
    """Every joint move, depth first through the movers."""
    moves, levels, following = search.moves, search.levels, search.following
    depth, tries = 0, 0
    moves[0], levels[0] = -1, search.states[parent].level + search.is_makespan
    while depth >= 0 and search.progress[0].count < len(search.states):
        agent = search.movers[depth]
        cell, move = search.cells[agent], moves[depth] + 1
        if following[agent] != NOWHERE:
            traffic.claimant[following[agent]], following[agent] = NOBODY, NOWHERE
        while move < WAIT and not has(board.exits[cell], move):
            move += 1
        moves[depth], tries = move, tries + 1
        if move > WAIT + (cell == board.goals[agent] and not search.is_makespan):
            depth -= 1
        elif claim(board, traffic, following, agent, cell, min(move, WAIT)):
            is_free = search.is_makespan or move == _SETTLE
            level = levels[depth] + (0 if is_free else delay_of(board, agent, cell, move))
            if depth + 1 == movers:
                tries += 8
                _add(board, search, parent, movers, level)
            else:
                depth += 1
                moves[depth], levels[depth] = -1, level
    return tries


@helper
def _add(board: Board, search: _Search, parent: int, movers: int, level: int) -> None:
    """The state that the movers' moves lead to, unless it has been reached as well."""
    progress, settled, key = search.progress[0], len(search.free_cells), search.states[parent].key
    for depth in range(movers):
        agent = search.movers[depth]
        place = np.int64(board.free_index[search.following[agent]])
        digit = settled if search.moves[depth] == _SETTLE else place
        key += (digit - board.free_index[search.cells[agent]]) * search.weights[agent]
    slot = _slot(search, key)
    if search.table[slot] == _NONE or search.states[search.table[slot]].level > level:
        state, bucket = search.states[progress.count], level % _BUCKETS
        state.key, state.level, state.parent = key, level, parent
        state.next_in_bucket = search.buckets[bucket]
        search.table[slot] = search.buckets[bucket] = progress.count
        progress.count += 1


@helper
def _slot(search: _Search, key: int) -> int:
    mask = len(search.table) - 1
    slot = key * 0x2545F4914F6CDD1D >> 32 & mask
    while search.table[slot] != _NONE and search.states[search.table[slot]].key != key:
        slot = slot + 1 & mask
    return slot
