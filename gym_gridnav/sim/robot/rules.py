"""One step of the robot: delay the command, move, collide, delay the outputs, pay."""

import math

from gym_gridnav.core.arrays import Array, Record
from gym_gridnav.core.compiler import helper, inlined
from gym_gridnav.core.geometry import wrap
from gym_gridnav.core.intrinsics import flat
from gym_gridnav.sim.robot.collision import find_contact, is_on_map
from gym_gridnav.sim.robot.generate import draw_site
from gym_gridnav.sim.robot.motion import OMEGA, THETA, WHEEL, V, X, Y, drive
from gym_gridnav.sim.robot.sites import GIVEN
from gym_gridnav.sim.robot.state import TRAIL_INTERVAL, TRAIL_LENGTH, World

PURSUIT_DISTANCE, _PURSUIT_STEP_COST, _PURSUIT_COLLISION_COST = 2.0, 0.05, 100.0


@inlined
def reset(world: World) -> None:
    if world.settings.site != GIVEN:
        draw_site(world)
    _start(world)


@helper
def _start(world: World) -> None:
    robot, episode, progress = world.robot, world.episode, world.progress
    path = world.ground.path[: progress.waypoints]
    robot[:] = 0.0
    robot[X], robot[Y], robot[THETA] = path[0, 0], path[0, 1], path[0, 2]
    robot[WHEEL] = world.settings.initial_wheel_angle
    # Nothing of the last episode may show in a snapshot.
    flat(world.commands)[:] = flat(world.history)[:] = flat(world.trail)[:] = 0.0
    progress.contact[:] = 0.0
    _remember(world.history[0], robot)
    world.trail[0, 0], world.trail[0, 1] = robot[X], robot[Y]
    episode.is_success = episode.collided = episode.off_map = episode.timed_out = False
    if world.settings.pursuit:
        episode.target_index = 1
        progress.best = _distance(robot, path[-1])
    else:
        episode.target_index = last_reached(world.settings, path, 0, robot) + 1
        progress.best = _distance(robot, path[min(episode.target_index, len(path) - 1)])


@helper
def step(world: World, command: Array) -> tuple[float, bool]:
    robot, episode, settings = world.robot, world.episode, world.settings
    _remember(world.commands[(episode.t - 1) % len(world.commands)], command)
    due = world.commands[due_row(world.commands, episode.t, len(world.commands) - 1)]
    x, y, theta = robot[X], robot[Y], robot[THETA]
    drive(world.model, robot, due[0], due[1], world.rng)
    if _hits_something(world):
        robot[X], robot[Y], robot[THETA], robot[V], robot[OMEGA] = x, y, theta, 0.0, 0.0
        episode.collided = True
    _remember(world.history[(episode.t - 1) % len(world.history)], robot)
    if episode.t % TRAIL_INTERVAL == 0:
        mark = world.trail[episode.t // TRAIL_INTERVAL % TRAIL_LENGTH]
        mark[0], mark[1] = robot[X], robot[Y]

    pose = world.history[due_row(world.history, episode.t, settings.pose_delay)]
    path = world.ground.path[: world.progress.waypoints]
    reward, arrived = _pursue(world, path, pose) if settings.pursuit else _follow(world, path, pose)
    episode.is_success = arrived and not episode.collided
    ended = arrived or episode.collided
    episode.timed_out = not ended and episode.t >= settings.max_steps
    return reward, ended


@helper
def due_row(ring: Array, t: int, delay: int) -> int:
    """The row of a ring that is due after ``t`` steps. The first stands in for older ones."""
    return max(0, t - 1 - delay) % len(ring)


@helper
def _remember(row: Array, values: Array) -> None:
    for index in range(len(row)):
        row[index] = values[index]


@helper
def _hits_something(world: World) -> bool:
    """The footprint may overhang the map, but the axle may not leave it."""
    frame, contact = world.ground.frame, world.progress.contact
    x, y, theta = world.robot[X], world.robot[Y], world.robot[THETA]
    world.episode.off_map = not is_on_map(frame, x, y)
    if not world.episode.off_map:
        row, col = find_contact(
            frame, world.ground.bits, world.footprint, world.scratch.corners, x, y, theta
        )
        if row < 0:
            return False
        x, y = frame.x + col * frame.resolution, frame.y + row * frame.resolution
    contact[0], contact[1] = x, y
    return True


@helper
def _distance(pose: Array, waypoint: Array) -> float:
    return math.sqrt((pose[X] - waypoint[X]) ** 2 + (pose[Y] - waypoint[Y]) ** 2)


@helper
def last_reached(settings: Record, path: Array, first: int, pose: Array) -> int:
    """The highest waypoint from ``first`` on that a pose reaches, or else ``first - 1``."""
    reach, index = settings.goal_spat_dist, len(path) - 1
    while index >= first:
        x, y, heading = pose[X] - path[index, X], pose[Y] - path[index, Y], path[index, THETA]
        if (
            x * x + y * y < reach * reach
            and abs(wrap(pose[THETA] - heading)) < settings.goal_ang_dist
            and x * math.cos(heading) + y * math.sin(heading) >= -reach / 9
        ):
            break
        index -= 1
    return index


@helper
def _follow(world: World, path: Array, pose: Array) -> tuple[float, bool]:
    episode, progress = world.episode, world.progress
    target = last_reached(world.settings, path, episode.target_index, pose) + 1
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
def _pursue(world: World, path: Array, pose: Array) -> tuple[float, bool]:
    episode, settings = world.episode, world.settings
    while (
        episode.target_index < len(path) - 1
        and _distance(pose, path[episode.target_index]) <= PURSUIT_DISTANCE
    ):
        episode.target_index += 1
    distance = _distance(pose, path[-1])
    gain = world.progress.best - distance
    reward = gain - _PURSUIT_STEP_COST - _PURSUIT_COLLISION_COST * episode.collided
    world.progress.best = distance
    aligned = abs(wrap(pose[THETA] - path[-1, THETA])) < settings.goal_ang_dist
    return reward, distance < settings.goal_spat_dist and aligned
