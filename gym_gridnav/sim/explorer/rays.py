"""Exact ray casting."""

import math

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.jit.compiler import helper


@helper
def distance_to_wall(walls: Array, x: float, y: float, dx: float, dy: float, limit: float) -> float:
    """Along a unit vector, in cells, up to ``limit`` (Amanatides and Woo, 1987).

    ``walls[floor(y), floor(x)]`` is the cell of a point. The ray starts in a free one, and walls
    enclose it.
    """
    row, col = int(y), int(x)
    row_step, col_step = 1 if dy > 0 else -1, 1 if dx > 0 else -1
    per_row, per_col = 1 / max(abs(dy), 1e-300), 1 / max(abs(dx), 1e-300)
    next_row = (row + 1 - y if dy > 0 else y - row) * per_row if dy else math.inf
    next_col = (col + 1 - x if dx > 0 else x - col) * per_col if dx else math.inf
    while True:
        distance, sideways = min(next_row, next_col), next_col < next_row
        row, col = row + row_step * (not sideways), col + col_step * sideways
        next_row, next_col = (
            (next_row, next_col + per_col) if sideways else (next_row + per_row, next_col)
        )
        if (distance >= limit) | (walls[row, col] != 0):
            return min(distance, limit)


@helper
def distance_to_disc(x: float, y: float, radius: float, dx: float, dy: float) -> float:
    """From the origin along a unit vector, to a disc centred on (x, y); infinite for a miss."""
    along, across = x * dx + y * dy, x * dy - y * dx
    if along <= 0 or abs(across) > radius:
        return math.inf
    return max(0.0, along - math.sqrt(radius * radius - across * across))
