import numpy as np
import pytest

from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.core.jit.random import new_rng
from gym_gridnav.planners.mapf.board import Board
from gym_gridnav.planners.mapf.budget import Budget
from gym_gridnav.planners.mapf.reservations import Reservations, reserve
from gym_gridnav.planners.mapf.sipp import NO_PATH, OUT_OF_NODES, Frontier, find_path


@pytest.mark.parametrize(
    ("limit", "most_nodes", "expected"), [(9, 99, 7), (6, 99, NO_PATH), (9, 3, OUT_OF_NODES)]
)
def test_a_search_tells_a_path_from_none_and_from_giving_up(limit, most_nodes, expected):
    """The other agent comes down the corridor, and ours must let it by from a niche."""
    terrain = Terrain.of(np.array([[0, 0, 0, 0, 0], [1, 0, 1, 1, 1]], np.uint8))
    corridor, board = (
        terrain.cells_at(np.array([(0, col) for col in range(5)])),
        Board.of(terrain, 2),
    )
    board.aim(corridor[[4, 0]], Budget())
    reserved, path = Reservations.blank(board, 12, 20), np.zeros(12, np.int32)
    reserve(board, reserved, 1, corridor[::-1], 4)
    before = [np.copy(each) for each in reserved]
    frontier = Frontier.of(reserved, most_nodes)
    cost, _ = find_path(board, reserved, frontier, 0, corridor[0], 4, limit, new_rng(0), path)
    assert (cost, path.any()) == (expected, expected > 0)
    assert all(map(np.array_equal, reserved, before, strict=True))
    if cost > 0:
        assert terrain.positions_of(path[3:8]).tolist() == [[1, 1], *([0, x] for x in range(1, 5))]
