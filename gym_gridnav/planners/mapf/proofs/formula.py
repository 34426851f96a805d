"""A MAPF instance as a SAT formula that grows with the delays that have to be considered.

A *node* is a variable that says "this agent is on this cell at this time", up to its last arrival.
It lies in *layer* k if the agent is then at least k steps late. ``late(agent, k)`` says that it
arrives at least k steps late. An agent that is later than its layers reach may leave them, and
then collides with nobody.

Every plan satisfies the formula, whatever layers it has. So what the formula rules out, no plan
can do. And a model in which every agent keeps to its layers holds a plan.
"""

import itertools
from typing import NamedTuple

import numpy as np
from pysat.solvers import Solver

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.distances import distances_from
from gym_gridnav.core.grid.moves import COL_STEP, ROW_STEP, has, is_diagonal, offset
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.planners.mapf.board import Board

MOST_AGENT_CELLS = 40_000_000

_MOST_LAYERS, _MOST_LITERALS = 1000, 50_000_000
_UNRANKED = 2**31 - 1
_ABSENT = 0
# Work, in nanoseconds on a usual processor:
_PER_CELL, _PER_LITERAL, _PER_PROPAGATION, _PER_CALL = 15, 200, 100, 30_000


class TooLargeError(Exception):
    """The formula would outgrow its memory."""


class _Nodes(NamedTuple):
    distances: Array  # (agents,) from start to goal
    to_goal: Array  # (agents, cells)
    ranks: Array  # (cells, agents) in the order in which cells joined an agent's layers
    depths: Array  # (agents,) how many layers each has
    sizes: Array  # (agents, layers) A layer has a node for each cell of a lower rank than its size,
    firsts: Array  # and numbers them from here on.


class Formula:
    def __init__(self, board: Board, starts: Array, distances: Array) -> None:
        agents, cells = len(starts), len(board.exits)
        self.solver, self.variables = Solver(name="minisat22"), 0
        self._board, self._starts, self._literals, self._work = board, starts, 0, 0
        self._nodes = _Nodes(
            distances,
            np.zeros((agents, cells), np.int32),
            np.full((cells, agents), _UNRANKED, np.int32),
            np.zeros(agents, np.int64),
            *np.zeros((2, agents, _MOST_LAYERS), np.int32),
        )
        self._detours = np.empty((agents, cells), np.int16)  # of the best way through each cell
        self._ranked = [np.zeros(0, np.int64)] * agents
        self._late: list[list[int]] = [[] for _ in range(agents)]
        self._counts: dict[tuple[tuple[int, ...], int], int] = {}
        self._buffer = np.empty(1 << 12, np.int32)

    @property
    def work(self) -> int:
        propagations = self.solver.accum_stats()["propagations"]
        return self._work + _PER_LITERAL * self._literals + _PER_PROPAGATION * propagations

    def depth(self, agent: int) -> int:
        """The least delay that an agent's layers do not cover."""
        return int(self._nodes.depths[agent])

    def late(self, agent: int, steps: int) -> int:
        chain = self._late[agent]
        while len(chain) < steps:
            self.variables += 1
            chain.append(self.variables)
            if len(chain) > 1:
                self.add([[-chain[-1], chain[-2]]])
        return chain[steps - 1]

    def at_least(self, variables: tuple[int, ...], count: int) -> int:
        """A variable that is true if so many of these are: a totalizer, built as far as needed."""
        if len(variables) == 1:
            return variables[0]
        if (variables, count) not in self._counts:
            self.variables += 1
            self._counts[variables, count] = total = self.variables
            left, right = variables[: len(variables) // 2], variables[len(variables) // 2 :]
            for some in range(max(0, count - len(right)), min(count, len(left)) + 1):
                shares = (left, some), (right, count - some)
                self.add([[total, *(-self.at_least(half, x) for half, x in shares if x)]])
        return self._counts[variables, count]

    def add(self, clauses: list[list[int]]) -> None:
        self._literals += sum(map(len, clauses))
        if self._literals > _MOST_LITERALS:
            raise TooLargeError
        self.solver.append_formula(clauses)

    def allows(self, forbidden: list[int], work: int) -> bool | None:
        """Whether some model has none of these variables true; None if that takes more work."""
        self._work += _PER_CALL + _PER_LITERAL * len(forbidden)
        self.solver.prop_budget(work // _PER_PROPAGATION)
        # Otherwise the solver would take over Ctrl-C.
        return self.solver.solve_limited([-x for x in forbidden], expect_interrupt=True)

    def core(self) -> list[int]:
        """After a no: some of the forbidden variables, of which one must be true."""
        return [-x for x in self.solver.get_core() or ()]

    def deepen(self, agent: int) -> None:
        """Add an agent's next layer."""
        nodes, layer = self._nodes, self.depth(agent)
        if layer == _MOST_LAYERS:
            raise TooLargeError
        if layer == 0:
            self._measure(agent)
        joining = np.flatnonzero(self._detours[agent] == layer)
        nodes.ranks[joining, agent] = len(self._ranked[agent]) + np.arange(len(joining))
        cells = self._ranked[agent] = np.concatenate([self._ranked[agent], joining])
        nodes.sizes[agent, layer], nodes.firsts[agent, layer] = len(cells), self.variables + 1
        nodes.depths[agent] += 1
        self.variables += len(cells)
        late = np.array([_ABSENT, *(self.late(agent, k) for k in range(1, layer + 2))])
        while (size := _write(self._board, nodes, agent, cells, late, self._buffer)) > len(
            self._buffer
        ):
            self._buffer = np.empty(2 * size, np.int32)
        literals, ends = self._buffer[:size].tolist(), np.flatnonzero(self._buffer[:size] == 0)
        self.add([literals[x + 1 : y] for x, y in itertools.pairwise([-1, *ends.tolist()])])
        self._keep_off_goals(agent, layer)
        self._work += _PER_CALL + len(cells) * len(self._starts) * 5

    def plan(self) -> Array:
        """After a yes that kept every agent to its layers: cells, of shape (T, agents)."""
        is_true, model = np.zeros(self.variables + 1, np.bool_), np.array(self.solver.get_model())
        is_true[model[model > 0]] = True
        costs = self._nodes.distances + [is_true[chain].sum() for chain in self._late]
        plan = np.tile(self._board.goals, (int(costs.max()) + 1, 1))
        plan[0] = self._starts
        _trace(self._board, self._nodes, is_true, costs, plan)
        return plan

    def _measure(self, agent: int) -> None:
        board, nodes = self._board, self._nodes
        there = distances_from(board.exits, board.stride, int(self._starts[agent]))
        nodes.to_goal[agent] = distances_from(board.exits, board.stride, int(board.goals[agent]))
        detours = there + nodes.to_goal[agent] - nodes.distances[agent]
        self._detours[agent] = detours.clip(-1, _MOST_LAYERS)  # Walls come out negative.
        self._work += _PER_CELL * len(there)

    def _keep_off_goals(self, agent: int, layer: int) -> None:
        """Whoever's goal a new node is on must arrive after it."""
        nodes, goals = self._nodes, self._board.goals
        ranks = nodes.ranks[goals, agent]
        times = nodes.distances[agent] + layer - nodes.to_goal[agent, goals]
        for owner in np.flatnonzero((ranks != _UNRANKED) & (times >= nodes.distances)).tolist():
            if owner != agent:
                late = self.late(owner, times[owner] - nodes.distances[owner] + 1)
                self.add([[-int(nodes.firsts[agent, layer] + ranks[owner]), late]])


@helper
def _node(nodes: _Nodes, agent: int, cell: int, t: int) -> int:
    rank = nodes.ranks[cell, agent]
    if rank == _UNRANKED:
        return _ABSENT
    layer = t + nodes.to_goal[agent, cell] - nodes.distances[agent]
    if not 0 <= layer < nodes.depths[agent] or rank >= nodes.sizes[agent, layer]:
        return _ABSENT
    return nodes.firsts[agent, layer] + rank


@helper
def _near(board: Board, cell: int, move: int) -> int:
    """The last move, and any into a wall, stays."""
    is_step = move < board.directions and has(board.exits[cell], move)
    return cell + offset(move, board.stride) if is_step else cell


@kernel
def _write(board: Board, nodes: _Nodes, agent: int, cells: Array, late: Array, out: Array) -> int:
    """The clauses for an agent's newest layer, each ended by 0; returns the room that they need."""
    size, top = 0, nodes.depths[agent] - 1
    # A step goes up at most two layers, so those below the newest have gained ways on.
    for layer in range(max(0, top - 2), top + 1):
        for cell in cells[: nodes.sizes[agent, layer]]:
            t = nodes.distances[agent] + layer - nodes.to_goal[agent, cell]
            here, is_goal = _node(nodes, agent, cell, t), cell == board.goals[agent]
            if not (is_goal and layer == top):
                size = _put(out, _put(out, size, -here), -late[layer + 1] * is_goal)
                size = _put_neighbours(board, nodes, agent, cell, t + 1, out, size)
                size = _end(out, _put(out, size, late[top + 1] * (layer > top - 2)))
            if layer < top:
                continue
            if t == 0:
                size = _end(out, _put(out, size, here))
            else:
                size = _put(out, size, -here)
                size = _end(out, _put_neighbours(board, nodes, agent, cell, t - 1, out, size))
            if layer:
                size = _end(out, _put(out, _put(out, size, -here), late[layer]))
            size = _put_collisions(board, nodes, agent, cell, t, out, size)
    return size


@helper
def _put_neighbours(
    board: Board, nodes: _Nodes, agent: int, cell: int, t: int, out: Array, size: int
) -> int:
    for move in range(board.directions + 1):
        other = _near(board, cell, move)
        if other != cell or move == board.directions:
            size = _put(out, size, _node(nodes, agent, other, t))
    return size


@helper
def _put_collisions(
    board: Board, nodes: _Nodes, agent: int, cell: int, t: int, out: Array, size: int
) -> int:
    """Of a node in the newest layer, and of the steps that it completes."""
    here = _node(nodes, agent, cell, t)
    for other in range(len(nodes.depths)):
        rival = _node(nodes, other, cell, t)
        if rival and other != agent:
            size = _end(out, _put(out, _put(out, size, -here), -rival))
    for move in range(board.directions):
        near = _near(board, cell, move)
        if near == cell:
            continue
        # A step within the layer is written from its start, and one into it from its end.
        for then in range(t - 1, t + 2, 2):
            there = _node(nodes, agent, near, then)
            is_within = then < t and nodes.to_goal[agent, near] > nodes.to_goal[agent, cell]
            if there == _ABSENT or is_within:
                continue
            crosses = board.forbids_crossing and is_diagonal(move)
            beside, across = cell + COL_STEP[move], cell + ROW_STEP[move] * board.stride
            for way in range(1 + 2 * crosses):
                one, two = (near, beside, across)[way], (cell, across, beside)[way]
                for other in range(len(nodes.depths)):
                    first = _node(nodes, other, one, t)
                    second = _node(nodes, other, two, then) if first else _ABSENT
                    if second and other != agent:
                        size = _put(out, _put(out, size, -here), -there)
                        size = _end(out, _put(out, _put(out, size, -first), -second))
    return size


@helper
def _put(out: Array, size: int, literal: int) -> int:
    """An absent literal is overwritten by the next."""
    out[min(size, len(out) - 1)] = literal
    return size + (literal != _ABSENT)


@helper
def _end(out: Array, size: int) -> int:
    out[min(size, len(out) - 1)] = 0
    return size + 1


@kernel
def _trace(board: Board, nodes: _Nodes, is_true: Array, costs: Array, plan: Array) -> None:
    for agent in range(len(costs)):
        for t in range(1, costs[agent] + 1):
            for move in range(board.directions + 1):
                cell = _near(board, plan[t - 1, agent], move)
                if is_true[_node(nodes, agent, cell, t)]:
                    plan[t, agent] = cell
