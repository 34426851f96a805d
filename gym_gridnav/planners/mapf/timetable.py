"""The plan that refinement works on: every agent's path, and the reservations that follow."""

from typing import NamedTuple, Self

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.planners.mapf.board import Board
from gym_gridnav.planners.mapf.reservations import Reservations, release, reserve


class Timetable(NamedTuple):
    paths: Array  # (agents, horizon) cells up to each agent's cost
    costs: Array  # (agents,) the times of last arrival
    reserved: Reservations

    @classmethod
    def of(cls, board: Board, plan: Array, costs: Array, horizon: int, visits: int) -> Self:
        """With nobody booked yet, and room for a sum of costs of ``visits``."""
        paths = np.empty((len(costs), horizon), np.int32)
        paths[:, : len(plan)] = plan.T
        return cls(paths, costs.astype(np.int64), Reservations.blank(board, horizon, visits))


@helper
def book(board: Board, table: Timetable, agent: int) -> None:
    reserve(board, table.reserved, agent, table.paths[agent], table.costs[agent])


@helper
def cancel(board: Board, table: Timetable, agent: int) -> None:
    release(board, table.reserved, agent, table.paths[agent], table.costs[agent])
