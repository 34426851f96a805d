"""Routes for a path that must be driven in order, where the shortest way to its end is no use."""

import math

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.geometry import clip, wrap
from gym_gridnav.planners.robot.clearance import Surroundings, clearance
from gym_gridnav.planners.robot.search import COMFORT, SHARPEST, STEP, Goal, roll
from gym_gridnav.sim.robot.collision import is_on_map
from gym_gridnav.sim.robot.progress import distances_along

_LOOK_AHEAD = 0.3, 0.6  # the least and most metres; between them, the goal's tolerance
_MOST_MOVES = 200
_LEAST_ROOM = 0.08  # metres
_SPARE_MOVES = 10  # A route stops that far short of trouble, so that a search can get round it.
_LONGEST_LEG = 6.0  # metres
_LEG_SHARE = 0.5  # of the tolerance: how far a leg may bend, and how far its end may be missed


def trace_path(
    near: Surroundings, path: Array, reach: float, wheelbase: float, start: tuple[float, ...]
) -> Array | None:
    """A route like ``find_route``'s, by pure pursuit; None if an obstacle or the end is near."""
    look_ahead = float(np.clip(reach, *_LOOK_AHEAD))
    (x, y, theta, wheel), frame = start, near.frame.view(np.recarray)[0]
    route, carrot = [(*start, max(0.0, clearance(near, x, y, theta, COMFORT)))], 0
    while len(route) < _MOST_MOVES:
        while carrot < len(path) and math.dist((x, y), path[carrot, :2]) < look_ahead:
            carrot += 1
        if carrot == len(path):
            break
        error = wrap(math.atan2(path[carrot, 1] - y, path[carrot, 0] - x) - theta)
        curvature = 2 * math.sin(clip(error, math.pi / 2)) / look_ahead
        wheel = clip(math.atan(curvature * wheelbase), SHARPEST)
        x, y, theta = roll(x, y, theta, wheel, STEP, wheelbase)
        room = clearance(near, x, y, theta, COMFORT)
        if room < _LEAST_ROOM or not is_on_map(frame, x, y):
            break
        route.append((x, y, theta, wheel, room))
    return np.array(route[:-_SPARE_MOVES]) if len(route) > 2 * _SPARE_MOVES else None


def next_leg(near: Surroundings, path: Array, pose: Array, end: Goal) -> Goal:
    """The farthest free pose that the path leads to nearly straight, or else its ``end``."""
    stray = _LEG_SHARE * end.reach
    along, direct = distances_along(path), np.hypot(*(path - path[0]).T[:2])
    # A path of that length between those ends keeps within an ellipse of this half-width.
    bulge = np.sqrt(np.abs(along**2 - direct**2)) / 2
    count = np.count_nonzero((bulge <= stray) & (along <= _LONGEST_LEG))
    if count == len(path):
        return end
    arriving = np.diff(np.vstack([pose, path[:count]]), axis=0)
    poses = np.column_stack([path[:count, :2], np.arctan2(arriving[:, 1], arriving[:, 0])]).tolist()
    free = ((x, y, h) for x, y, h in poses[::-1] if clearance(near, x, y, h, COMFORT) > _LEAST_ROOM)
    return Goal(tuple(next(free, poses[-1])), stray, math.pi)
