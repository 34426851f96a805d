"""How the agent moves, and where there is room for it."""

import math

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.sim.explorer.config import (
    ACCELERATION,
    BRAKING,
    DT,
    FORWARD,
    LEFT,
    RADIUS,
    RIGHT,
    TILE,
    TOP_SPEED,
    TURN,
)


@helper
def tile_of(coordinate: float) -> int:
    """The row of a y, or the column of an x, in a map with its extra wall."""
    return int(coordinate / TILE + 1)


@helper
def box_hits_wall(walls: Array, x: float, y: float, half: float) -> bool:
    """For a square smaller than a tile, within a tile of the map. Touching is not hitting."""
    bottom, left = tile_of(y - half), tile_of(x - half)
    top, right = math.ceil((y + half) / TILE), math.ceil((x + half) / TILE)
    return (walls[bottom, left] | walls[bottom, right] | walls[top, left] | walls[top, right]) != 0


@helper
def move(
    walls: Array, x: float, y: float, heading: float, speed: float, action: int
) -> tuple[float, float, float, float, bool]:
    """The next x, y, heading and speed, and whether a wall was bumped.

    A step is far shorter than a tile, and the axes are tried in turn, so nothing gets through.
    """
    heading += TURN * ((action > FORWARD) - (action < FORWARD))
    heading += math.tau * ((heading < 0) - (heading >= math.tau))
    pushes = LEFT < action < RIGHT
    speed = min(speed + ACCELERATION, TOP_SPEED) if pushes else max(speed - BRAKING, 0.0)
    vx, vy = speed * math.sin(heading), speed * math.cos(heading)
    x_blocked = box_hits_wall(walls, x + vx * DT, y, RADIUS)
    vx = 0.0 if x_blocked else vx
    y_blocked = box_hits_wall(walls, x + vx * DT, y + vy * DT, RADIUS)
    vy = 0.0 if y_blocked else vy
    bumped = x_blocked or y_blocked
    return x + vx * DT, y + vy * DT, heading, abs(vx + vy) if bumped else speed, bumped
