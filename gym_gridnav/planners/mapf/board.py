"""The map as the planners see it, with each agent's way to its goal."""

from typing import NamedTuple, Self

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.distances import fill_flow
from gym_gridnav.core.grid.moves import has, offset, opposite, pop_direction
from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.limits import check_memory
from gym_gridnav.planners.mapf.budget import Budget

NOBODY = NOWHERE = -1
WAIT = 8  # the move after the eight directions

_CELLS_PER_CALL = 4_000_000


class Board(NamedTuple):
    """In place of a table of distances, each agent has a *flow*: for every free cell, the exits
    that lead nearer to its goal. That is one byte per cell however long the way, and one look-up.
    """

    exits: Array  # (cells,)
    stride: int
    directions: int
    forbids_crossing: bool
    free_index: Array  # (cells,) a free cell's column in flows
    goals: Array  # (agents,) NOWHERE until the agent's flow is filled in
    flows: Array  # (agents, free cells)

    @classmethod
    def of(cls, terrain: Terrain, agents: int) -> Self:
        facts = terrain.facts[0]
        free = int(facts["free"])
        check_memory(agents * free, f"planning for {agents:,} agents on {free:,} free cells")
        return cls(
            exits=terrain.exits[0],
            stride=terrain.stride,
            directions=int(facts["directions"]),
            forbids_crossing=bool(facts["directions"] == 8 and not facts["cut_corners"]),
            free_index=(np.cumsum(terrain.blocked[0] == 0) - 1).astype(np.uint32),
            goals=np.full(agents, NOWHERE, np.int32),
            flows=np.zeros((agents, free), np.uint8),
        )

    def aim(self, goals: Array, budget: Budget) -> bool:
        """Fill in the flows of the agents whose goal has changed; false if time runs out."""
        changed = np.flatnonzero(self.goals != goals)
        marks, queue = (
            np.empty((2, len(self.exits)), np.uint8),
            np.empty(len(self.exits), np.uint32),
        )
        batch = max(1, _CELLS_PER_CALL // len(self.exits))
        for first in range(0, len(changed), batch):
            if not budget.in_time():
                return False
            agents = changed[first : first + batch]
            self.goals[agents] = goals[agents]
            _fill_flows(self, agents, marks, queue)
        return True

    def distances(self, cells: Array) -> Array:
        """Each agent's distance to its goal, from its cell."""
        distances = np.empty(len(cells), np.int64)
        _measure(self, cells, distances)
        return distances

    def follow(self, before: Array, now: Array, distances: Array) -> None:
        """Bring the agents' distances up to date, after one step."""
        _follow(self, before, now, distances)


@kernel
def _fill_flows(board: Board, agents: Array, marks: Array, queue: Array) -> None:
    for agent in agents:
        flow, goal = board.flows[agent], board.goals[agent]
        fill_flow(
            flow, board.free_index, board.exits, board.stride, board.directions, goal, marks, queue
        )


@kernel
def _measure(board: Board, cells: Array, distances: Array) -> None:
    for agent in range(len(cells)):
        cell, distances[agent] = cells[agent], 0
        while cell != board.goals[agent]:
            cell += offset(pop_direction(flow_at(board, agent, cell))[0], board.stride)
            distances[agent] += 1


@kernel
def _follow(board: Board, before: Array, now: Array, distances: Array) -> None:
    for agent in range(len(distances)):
        distances[agent] += step_change(board, agent, before[agent], now[agent])


@helper
def after(board: Board, cell: int, move: int) -> int:
    return cell + (move != WAIT) * offset(move & 7, board.stride)


@helper
def move_between(board: Board, source: int, target: int) -> int:
    """The move from a cell to itself or a neighbour."""
    for direction in range(board.directions):
        if source + offset(direction, board.stride) == target:
            return direction
    return WAIT


@helper
def step_change(board: Board, agent: int, source: int, target: int) -> int:
    """What waiting, or a step to a neighbour, adds to an agent's distance."""
    return delay_of(board, agent, source, move_between(board, source, target)) - 1


@helper
def delay_of(board: Board, agent: int, cell: int, move: int) -> int:
    """How much later an agent arrives for making this move, and not a best one."""
    if move == WAIT:
        return 1
    flow, target = flow_at(board, agent, cell), after(board, cell, move)
    return 1 + distance_change(board, agent, flow, target, move)


@helper
def flow_at(board: Board, agent: int, cell: int) -> int:
    return int(np.int64(board.flows[np.uint32(agent), board.free_index[np.uint32(cell)]]))


@helper
def distance_change(board: Board, agent: int, flow: int, target: int, direction: int) -> int:
    """What a move to ``target``, from a cell with this ``flow``, adds to an agent's distance."""
    if board.directions == 4:  # On a chequerboard, no neighbour is as far as the cell itself.
        return 1 - 2 * has(flow, direction)
    return has(flow_at(board, agent, target), opposite(direction)) - has(flow, direction)
