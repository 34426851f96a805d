"""How far along its path the robot is, and what that pays.

On most paths any waypoint but the last may be skipped. On one that comes back to itself, such as a
lap or a patrol, that would end the episode early, so its waypoints count only *in order*.
"""

import math

import numpy as np

from gym_gridnav.core.arrays import Array, Record
from gym_gridnav.core.geometry import wrap
from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.sim.robot.motion import THETA, X, Y
from gym_gridnav.sim.robot.state import World

PURSUIT_DISTANCE, PURSUIT_STEP_COST = 2.0, 0.05

# A stretch of path comes back if it is this many times as long as the gap between its ends,
_DETOUR = 4
_SHORTEST_LOOP = 3  # and this many times as long as the goal's tolerance.


def distances_along(path: Array) -> Array:
    """The metres from the first waypoint to each."""
    return np.concatenate([[0], np.hypot(*np.diff(path[:, :2], axis=0).T).cumsum()])


def comes_back(path: Array, reach: float) -> bool:
    along, starts = distances_along(path), np.arange(len(path))
    beyond = along + _SHORTEST_LOOP * reach
    while len(starts):
        ends = np.searchsorted(along, beyond, "right")
        starts, ends = starts[ends < len(path)], ends[ends < len(path)]
        gaps = np.hypot(*(path[ends, :2] - path[starts, :2]).T)
        margins = _DETOUR * gaps - (along[ends] - along[starts])
        if (margins < 0).any():
            return True
        beyond = along[ends] + margins / (_DETOUR + 1)  # The margin cannot be used up sooner.
    return False


@helper
def start(world: World, path: Array) -> None:
    settings, episode, robot = world.settings, world.episode, world.robot
    if settings.pursuit:
        episode.target_index = 1
        world.progress.best = _distance_to_go(settings, path, 1, robot)
    else:
        episode.target_index = next_target(settings, path, 0, robot)
        world.progress.best = _distance(robot, path[min(episode.target_index, len(path) - 1)])


@helper
def follow(world: World, path: Array, pose: Array) -> tuple[float, bool]:
    """The waypoint reward, and whether the robot has arrived."""
    episode, progress = world.episode, world.progress
    target = next_target(world.settings, path, episode.target_index, pose)
    distance = _distance(pose, path[min(target, len(path) - 1)])
    reward = 0.0
    if target > episode.target_index:
        reward, progress.best = 1.0, distance
    elif distance < progress.best and target < len(path):
        reward = (progress.best - distance) * world.settings.spatial_progress_multiplier
        progress.best = distance
    episode.target_index = target
    return reward, target == len(path)


@helper
def next_target(settings: Record, path: Array, target: int, pose: Array) -> int:
    """The waypoint after the last that counts as reached; past the end once the robot arrives."""
    if settings.in_order:
        return _next_in_order(settings, path, target, pose)
    for index in range(len(path) - 1, target - 1, -1):
        if _reaches(settings, pose, path[index]):
            return index + 1
    return target


@helper
def _next_in_order(settings: Record, path: Array, target: int, pose: Array) -> int:
    """Waypoints may be skipped only where that saves no more than the tolerance.

    Headings matter only at the end, since refined waypoints need not point along the path.
    """
    reach, along = settings.goal_spat_dist, 0.0
    for index in range(target, len(path)):
        along += _distance(path[max(0, index - 1)], path[index])
        if along - _distance(path[max(0, target - 1)], path[index]) > reach:
            break
        is_last = index == len(path) - 1
        if _reaches(settings, pose, path[-1]) if is_last else _distance(pose, path[index]) < reach:
            target, along = index + 1, 0.0
    return target


@helper
def _reaches(settings: Record, pose: Array, waypoint: Array) -> bool:
    reach, heading = settings.goal_spat_dist, waypoint[THETA]
    x, y = pose[X] - waypoint[X], pose[Y] - waypoint[Y]
    return (
        x * x + y * y < reach * reach
        and abs(wrap(pose[THETA] - heading)) < settings.goal_ang_dist
        and x * math.cos(heading) + y * math.sin(heading) >= -reach / 9
    )


@helper
def pursue(world: World, path: Array, pose: Array) -> tuple[float, bool]:
    """The pursuit reward, and whether the robot has arrived."""
    episode, settings, last = world.episode, world.settings, len(path) - 1
    target = episode.target_index
    while target < last and _distance(pose, path[target]) <= PURSUIT_DISTANCE:
        target += 1
    to_go = _distance_to_go(settings, path, target, pose)
    reward = world.progress.best - to_go - PURSUIT_STEP_COST
    world.progress.best, episode.target_index = to_go, target
    is_near = _distance(pose, path[last]) < settings.goal_spat_dist
    aligned = abs(wrap(pose[THETA] - path[last, THETA])) < settings.goal_ang_dist
    return reward, is_near and aligned and (target == last or not settings.in_order)


@helper
def _distance_to_go(settings: Record, path: Array, target: int, pose: Array) -> float:
    first = target if settings.in_order else len(path) - 1
    total = _distance(pose, path[first])
    for index in range(first + 1, len(path)):
        total += _distance(path[index - 1], path[index])
    return total


@helper
def _distance(pose: Array, waypoint: Array) -> float:
    return math.sqrt((pose[X] - waypoint[X]) ** 2 + (pose[Y] - waypoint[Y]) ** 2)
