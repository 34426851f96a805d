"""A first solution: lazy constraints addition search (Okumura, AAAI 2023 and IJCAI 2023).

It searches depth first through configurations, with PIBT proposing each successor. When it returns
to a configuration, it forces the moves of one agent, then of two, and so on, so in the end it tries
every successor: it is complete, and running out of configurations proves that there is no plan.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.grid.moves import count_exits, pop_direction
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.jit.random import draw_below
from gym_gridnav.planners.mapf.board import WAIT, Board
from gym_gridnav.planners.mapf.budget import Budget
from gym_gridnav.planners.mapf.pibt import Traffic, plan_step

STEPS_PER_ITERATION = 64
SOLVED, UNSOLVABLE, UNDECIDED = "solved", "unsolvable", "timeout"

_AGENT_STEPS_PER_CALL = 100_000
_MEMORY_BYTES = 4 * 2**30  # Past this the search gives up, as it does when time runs out.
_RESTART_ODDS = 1000
_NONE = -1
_SHUFFLE_BITS = 16  # of a node's hash, for each agent's order of moves

# The paper gives each node a tree of constraints, whose level d forces the moves of the first d
# agents, and visits it breadth first. Two counters stand for that queue: the level being visited,
# and the number of the next constraint on it.
_NODE = record_type(hash=np.int64, constraint=np.int64, level=np.int32, parent=np.int32)
_PROGRESS = record_type(nodes=np.int64, open=np.int64, current=np.int64, goal=np.int64)


class _Tree(NamedTuple):
    awaited: Array  # the agents of whom one must arrive; none for all
    progress: Record  # (1,)
    nodes: Record  # (capacity,)
    cells: Array  # (capacity, agents)
    orders: Array  # (capacity, agents) by priority
    open: Array  # (capacity,) a stack of the nodes that may have successors left to try
    table: Array  # (2 × capacity,) nodes by hash

    @classmethod
    def with_room(cls, capacity: int, agents: int, awaited: Array) -> Self:
        return cls(
            awaited,
            np.zeros(1, _PROGRESS),
            np.empty(capacity, _NODE),
            np.empty((capacity, agents), np.int32),
            np.empty((capacity, agents), np.int32),
            np.empty(capacity, np.int32),
            np.full(2 * capacity, _NONE, np.int32),
        )

    def enlarged(self) -> _Tree:
        larger = self.with_room(4 * len(self.nodes), self.cells.shape[1], self.awaited)
        for old, new in zip(self[:-1], larger, strict=False):
            new[: len(old)] = old
        _index_all(larger)
        return larger


def first_solution(
    board: Board, starts: Array, distances: Array, rng: Array, budget: Budget, awaited: Any = ()
) -> tuple[str, Array | None]:
    """The status, and if solved each step's cells: an int32 array of shape (T, agents).

    If some agents are ``awaited``, the plan ends as soon as one of them arrives.
    """
    agents, traffic = len(starts), Traffic.of(board)
    tree = _Tree.with_room(
        1 << (2 * int(distances.max()) + 16).bit_length(), agents, np.array(awaited, np.int64)
    )
    farthest_first = np.argsort(-distances, kind="stable").astype(np.int32)
    tree.cells[0], tree.orders[0] = starts, farthest_first
    _plant(board, tree)
    forced = np.empty(agents, np.int64)
    per_call = max(1, _AGENT_STEPS_PER_CALL // (agents + 16))
    while (goal := int(tree.progress["goal"][0])) == _NONE:
        if tree.progress["open"][0] == 0:
            return UNSOLVABLE, None
        if not budget.allows_more():
            return UNDECIDED, None
        if tree.progress["nodes"][0] == len(tree.nodes):
            if 4 * sum(array.nbytes for array in tree) > _MEMORY_BYTES:
                return UNDECIDED, None
            tree = tree.enlarged()
        steps = int(min(per_call, max(1, budget.iterations * STEPS_PER_ITERATION)))
        taken = _search(board, traffic, tree, farthest_first, forced, rng, steps)
        budget.iterations -= taken / STEPS_PER_ITERATION

    chain, parents = [goal], tree.nodes["parent"]
    while chain[-1]:
        chain.append(parents[chain[-1]])
    return SOLVED, tree.cells[chain[::-1]]


@kernel
def _search(
    board: Board,
    traffic: Traffic,
    tree: _Tree,
    farthest_first: Array,
    forced: Array,
    rng: Array,
    steps: int,
) -> int:
    """Try up to ``steps`` successors, while there is room for them; return how many it was."""
    progress, agents = tree.progress[0], len(farthest_first)
    for step in range(steps):
        while tree.nodes[progress.current].level > agents:  # It has no successor left.
            if progress.current == tree.open[progress.open - 1]:
                progress.open -= 1
                if progress.open == 0:
                    return step
            progress.current = tree.open[progress.open - 1]
        if progress.goal != _NONE or progress.nodes == len(tree.nodes):
            return step

        parent, new = progress.current, progress.nodes
        cells, order = tree.cells[parent], tree.orders[parent]
        count = _next_constraint(board, tree.nodes[parent], cells, order, forced)
        if not plan_step(board, traffic, cells, tree.cells[new], order, forced[:count], rng, None):
            continue
        known = _add(board, tree, parent)
        if known == new:
            _prioritise(board, tree.cells[new], order, farthest_first, tree.orders[new])
        # Going on from a known configuration shortens plans; a rare restart escapes bad regions.
        progress.current = 0 if known != new and draw_below(rng, _RESTART_ODDS) == 0 else known
    return steps


@helper
def _next_constraint(board: Board, node: Record, cells: Array, order: Array, forced: Array) -> int:
    """Write out the moves that the node's next constraint forces, and return how many they are.

    A constraint's number has a digit for each forced agent, in the base of that agent's options.
    """
    level, digits, ends_level = node.level, node.constraint, True
    for rank in range(level):
        exits = board.exits[cells[order[rank]]]
        moves, options = exits | 1 << WAIT, count_exits(exits) + 1
        digits, digit = divmod(digits, options)
        ends_level &= digit == options - 1
        # The paper shuffles each agent's options. Starting at a place of the node's own will do.
        first = node.hash >> rank % (64 - _SHUFFLE_BITS) & (1 << _SHUFFLE_BITS) - 1
        forced[rank] = _nth(moves, (first + digit) % options)
    node.level, node.constraint = (level + 1, 0) if ends_level else (level, node.constraint + 1)
    return level


@helper
def _nth(moves: int, index: int) -> int:
    move, later = pop_direction(moves)
    for _ in range(index):
        move, later = pop_direction(later)
    return move


@helper
def _prioritise(
    board: Board, cells: Array, before: Array, farthest_first: Array, order: Array
) -> None:
    """Whoever has been off its goal longest goes first. That needs no sorting."""
    count = 0
    for agent in before:
        if cells[agent] != board.goals[agent]:
            order[count] = agent
            count += 1
    for agent in farthest_first:
        if cells[agent] == board.goals[agent]:
            order[count] = agent
            count += 1


@kernel
def _plant(board: Board, tree: _Tree) -> None:
    tree.progress[0].goal = _NONE
    _add(board, tree, _NONE)


@helper
def _add(board: Board, tree: _Tree, parent: int) -> int:
    """The node of the configuration in the first unused row, which is added if it is new."""
    progress = tree.progress[0]
    new = progress.nodes
    cells, digest, away = tree.cells[new], 0, 0
    for agent in range(len(cells)):
        mixed: Any = np.int64(cells[agent] + (agent << 32)) * 0x2545F4914F6CDD1D
        digest += (mixed ^ mixed >> 29) * 0x1B873593CC9E2D51
        away += cells[agent] != board.goals[agent]
    for agent in tree.awaited:
        away *= cells[agent] != board.goals[agent]
    slot = _first_slot(tree, digest)
    while tree.table[slot] != _NONE:
        other = tree.table[slot]
        if tree.nodes[other].hash == digest and _same(tree.cells[other], cells):
            return other
        slot = (slot + 1) & (len(tree.table) - 1)
    node = tree.nodes[new]
    node.hash, node.parent, node.level, node.constraint = digest, parent, 0, 0
    tree.table[slot] = tree.open[progress.open] = new
    progress.nodes += 1
    progress.open += 1
    if away == 0:
        progress.goal = new
    return new


@helper
def _first_slot(tree: _Tree, digest: int) -> int:
    return digest >> 24 & (len(tree.table) - 1)


@helper
def _same(cells: Array, others: Array) -> bool:
    differences = 0
    for agent in range(len(cells)):
        differences += cells[agent] != others[agent]
    return differences == 0


@kernel
def _index_all(tree: _Tree) -> None:
    for node in range(tree.progress[0].nodes):
        slot = _first_slot(tree, tree.nodes[node].hash)
        while tree.table[slot] != _NONE:
            slot = (slot + 1) & (len(tree.table) - 1)
        tree.table[slot] = node
