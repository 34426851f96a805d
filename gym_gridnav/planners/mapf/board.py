"""The map as the planners see it, with each agent's way to its goal."""

from typing import NamedTuple, Self

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.compiler import helper, kernel
from gym_gridnav.core.distances import UNSEEN, flood, nearer_exits
from gym_gridnav.core.limits import check_memory
from gym_gridnav.core.terrain import Terrain

NOBODY = NOWHERE = -1


class Board(NamedTuple):
    """In place of a table of distances, each agent has a *flow*: for every free cell, the exits
    that lead nearer to its goal. That is one byte per cell however long the way, and one look-up.
    """

    exits: Array  # (cells,)
    stride: int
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
            forbids_crossing=bool(facts["directions"] == 8 and not facts["cut_corners"]),
            free_index=(np.cumsum(terrain.blocked[0] == 0) - 1).astype(np.uint32),
            goals=np.full(agents, NOWHERE, np.int32),
            flows=np.zeros((agents, free), np.uint8),
        )

    def aim(self, goals: Array) -> None:
        """Fill in the flows of the agents whose goal has changed."""
        changed = np.flatnonzero(self.goals != goals).tolist()
        if changed:
            distance = np.full(len(self.exits), UNSEEN, np.int32)
            queue = np.empty(len(self.exits), np.uint32)
            for agent in changed:
                _fill_flow(self, agent, int(goals[agent]), distance, queue)


@kernel
def _fill_flow(board: Board, agent: int, goal: int, distance: Array, queue: Array) -> None:
    board.goals[agent] = goal
    reached = queue[: flood(board.exits, board.stride, goal, distance, queue)]
    for cell in reached:
        nearer = nearer_exits(board.exits, board.stride, cell, distance)
        board.flows[agent, board.free_index[cell]] = nearer
    for cell in reached:
        distance[cell] = UNSEEN


@helper
def flow_at(board: Board, agent: int, cell: int) -> int:
    return board.flows[np.uint32(agent), board.free_index[np.uint32(cell)]]
