"""Local guidance: each agent plans its next few steps in space and time, around the others' plans.

After Arita and Okumura, "Local Guidance for Configuration-Based Multi-Agent Pathfinding". A
conflict is only a cost, so every agent has a path, and PIBT settles the conflicts that are left. A
move's own cost is its *regret*: what it loses against the best move of the agent's guide.
"""

from typing import NamedTuple, Self

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.grid.moves import has, offset, opposite
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.jit.heap import pop, push
from gym_gridnav.core.jit.intrinsics import unsigned
from gym_gridnav.core.jit.random import draw_bits
from gym_gridnav.planners.mapf.board import NOWHERE, WAIT, Board, after
from gym_gridnav.planners.mapf.guidance import STEP, Guides, climb, is_guided

WINDOW = 7
USUAL_URGENCY = 16

# These were found by trial. Conflicts are cheap in the first round, which lets agents claim their
# best ways, and dear in the last, which makes one of each pair yield.
_CONFLICT_COSTS = (30, 60, 110)
_NEXT_STEP_TENTHS, _SWAP_TENTHS = 24, 15  # how much more such conflicts cost
_WAITING, _RETREATING, _HOLDING = 25, 2 * STEP, 2 * STEP  # the least regret of each
_TOLL_SHARE = 4  # A regret counts 1/4 of a move's toll; within the window, conflicts say the rest.
_HASTE = 3  # A search counts this for each step that is left, which makes it a little greedy.
_MOST_EXPANSIONS = 50

_IMPOSSIBLE = 1 << 20
_SIDE = 2 * WINDOW + 1
# An entry of the heap packs a node's number under its reasons, so that smaller is better.
_NODE_BITS, _LOT_BITS, _DEPTH_BITS = 10, 7, 3
_NODE = record_type(
    cell=np.int32, place=np.int32, time=np.int32, parent=np.int32, move=np.int32, cost=np.int32
)
_PLAN = record_type(
    start=np.int64,
    length=np.int64,
    cost=np.int64,
    urgency=np.int64,  # scales its regrets, and so how many conflicts it accepts
    attachment=np.int64,  # the regret of leaving its goal; 0 if it does not stay there
    holds=np.bool_,  # It would rather wait than go on.
    insists=np.bool_,  # PIBT follows its guide, whatever its path says.
    moves=(np.uint8, WINDOW),
)


class Windows(NamedTuple):
    plans: Record  # (agents,)
    visits: Array  # (cells, times) how many paths are on a cell
    leaving: Array  # (cells, times, directions) and how many take each move that ends then
    nodes: Record  # the rest is scratch space
    heap: Array
    cheapest: Array  # for each place near the agent and each time; impossible between searches
    regrets: Array  # (moves,)

    @classmethod
    def of(cls, board: Board) -> Self:
        cells, nodes = len(board.exits), _MOST_EXPANSIONS * (WAIT + 1) + 1
        return cls(
            np.zeros(len(board.goals), _PLAN),
            np.zeros((cells, WINDOW + 1), np.uint8),
            np.zeros((cells, WINDOW + 1, board.directions), np.uint8),
            np.zeros(nodes, _NODE),
            np.zeros(nodes + 1, np.int64),
            np.full((_SIDE * _SIDE, WINDOW + 1), _IMPOSSIBLE, np.int32),
            np.zeros(WAIT + 1, np.int64),
        )


@kernel
def advise(guides: Guides, windows: Windows, order: Array, ranks: Array, rng: Array) -> None:
    """Plan for the agents in ``order`` from the guides' starts, and rank their moves for PIBT."""
    for agent in range(len(windows.plans)):
        _go_on(guides, windows, agent)
    for turn in range(len(_CONFLICT_COSTS)):
        for agent in order:
            plan = windows.plans[agent]
            conflicts = _mark(guides.board, windows, plan, -1)
            if turn == 0 or conflicts or plan.cost:
                _search(guides, windows, agent, _CONFLICT_COSTS[turn], rng)
            _mark(guides.board, windows, plan, 1)
    for agent in order:
        plan = windows.plans[agent]
        _fill_regrets(guides, agent, plan.start, plan, windows.regrets)
        for move in range(WAIT + 1):
            ranks[agent, move] = 4 * STEP + min(windows.regrets[move], 64 * STEP)
        if plan.length and not plan.insists:
            ranks[agent, plan.moves[0]] = 0


@helper
def _go_on(guides: Guides, windows: Windows, agent: int) -> None:
    """An agent that took its path's first move keeps the rest."""
    plan = windows.plans[agent]
    _mark(guides.board, windows, plan, -1)
    kept = plan.length and after(guides.board, plan.start, plan.moves[0]) == guides.starts[agent]
    plan.start, plan.length = guides.starts[agent], plan.length - 1 if kept else 0
    for time in range(plan.length):
        plan.moves[time] = plan.moves[time + 1]
    _mark(guides.board, windows, plan, 1)


@helper
def _mark(board: Board, windows: Windows, plan: Record, change: int) -> int:
    """Add a path to the counts, or take it out; return how much it then conflicts with."""
    cell, conflicts = plan.start, 0
    for time in range(1, plan.length + 1):
        move = plan.moves[unsigned(time - 1)]
        target = after(board, cell, move)
        windows.visits[unsigned(target), unsigned(time)] += change
        conflicts += windows.visits[unsigned(target), unsigned(time)]
        if move != WAIT:
            windows.leaving[unsigned(cell), unsigned(time), move] += change
            conflicts += windows.leaving[unsigned(target), unsigned(time), unsigned(opposite(move))]
        cell = target
    return conflicts


@helper
def _fill_regrets(guides: Guides, agent: int, cell: int, plan: Record, regrets: Array) -> None:
    board, best, retreats = guides.board, _IMPOSSIBLE, 0
    for move in range(board.directions):
        target, regrets[move] = cell + offset(move, board.stride), _IMPOSSIBLE
        if has(board.exits[unsigned(cell)], move) and is_guided(guides, agent, target):
            rise = climb(guides, agent, cell, target)
            toll = guides.prices[unsigned(target), unsigned(opposite(move))] - STEP
            regrets[move] = price = rise + toll // _TOLL_SHARE
            best = min(best, price + (rise >= 0) * _IMPOSSIBLE)
            retreats |= (rise >= 0) << move
    for move in range(board.directions):
        least = max(has(retreats, move) * _RETREATING, plan.holds * _HOLDING)
        is_possible = regrets[move] != _IMPOSSIBLE
        regrets[move] = max(regrets[move] - best, least) if is_possible else _IMPOSSIBLE
    regrets[WAIT] = _WAITING
    if plan.attachment and cell == board.goals[agent]:
        for move in range(board.directions):
            regrets[move] = max(plan.attachment, regrets[move] // _IMPOSSIBLE * _IMPOSSIBLE)
        regrets[WAIT] = 0


@helper
def _search(guides: Guides, windows: Windows, agent: int, conflict_cost: int, rng: Array) -> None:
    """Best first, until a path fills the window or arrives. Else the longest one will do."""
    board, nodes, plan = guides.board, windows.nodes, windows.plans[agent]
    goal, root = board.goals[agent], nodes[0]
    end = NOWHERE if plan.attachment else goal
    root.cell, root.place, root.time, root.cost = plan.start, _SIDE * _SIDE // 2, 0, 0
    count, waiting, last, expansions = 1, push(windows.heap, 0, 0), 0, 0
    while waiting and expansions < _MOST_EXPANSIONS:
        index = pop(windows.heap, waiting) & (1 << _NODE_BITS) - 1
        node, waiting = nodes[unsigned(index)], waiting - 1
        if node.cost > windows.cheapest[unsigned(node.place), unsigned(node.time)]:
            continue
        last = index if node.time > nodes[unsigned(last)].time or node.cell == end else last
        if node.time == WINDOW or node.cell == end:
            break
        _fill_regrets(guides, agent, node.cell, plan, windows.regrets)
        time, lots, expansions = node.time + 1, int(np.int64(draw_bits(rng))), expansions + 1
        vertex_cost = conflict_cost * _NEXT_STEP_TENTHS // 10 if time == 1 else conflict_cost
        for choice in range(board.directions + 1):
            move = WAIT if choice == board.directions else choice
            if windows.regrets[unsigned(move)] == _IMPOSSIBLE:
                continue
            cell, place = after(board, node.cell, move), node.place
            cost = node.cost + windows.regrets[unsigned(move)] * plan.urgency // USUAL_URGENCY
            cost += vertex_cost * windows.visits[unsigned(cell), unsigned(time)]
            if move != WAIT:
                swaps = windows.leaving[unsigned(cell), unsigned(time), unsigned(opposite(move))]
                cost, place = (
                    cost + vertex_cost * _SWAP_TENTHS // 10 * swaps,
                    place + offset(move, _SIDE),
                )
            if cost < windows.cheapest[unsigned(place), unsigned(time)]:
                windows.cheapest[unsigned(place), unsigned(time)] = cost
                child = nodes[unsigned(count)]
                child.cell, child.place, child.time = cell, place, time
                child.parent, child.move, child.cost = index, move, cost
                rank = (
                    cost + _HASTE * (WINDOW - time) * (cell != goal)
                ) << _DEPTH_BITS | WINDOW - time
                lot = lots >> _LOT_BITS * move & (1 << _LOT_BITS) - 1
                waiting = push(
                    windows.heap, waiting, (rank << _LOT_BITS | lot) << _NODE_BITS | count
                )
                count += 1
    for node in nodes[:count]:
        windows.cheapest[unsigned(node.place), unsigned(node.time)] = _IMPOSSIBLE
    plan.length, plan.cost = nodes[last].time, nodes[last].cost
    while last:
        plan.moves[nodes[last].time - 1], last = nodes[last].move, nodes[last].parent
