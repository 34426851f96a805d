"""One step of the robot: delay the command, move, collide, delay the outputs, pay."""

import math

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.jit.compiler import helper, inlined
from gym_gridnav.core.jit.intrinsics import flat
from gym_gridnav.sim.robot.collision import find_contact, is_on_map
from gym_gridnav.sim.robot.generate import draw_site
from gym_gridnav.sim.robot.motion import OMEGA, THETA, WHEEL, V, X, Y, arc_end, drive
from gym_gridnav.sim.robot.progress import follow, pursue, start
from gym_gridnav.sim.robot.sites import GIVEN
from gym_gridnav.sim.robot.state import TRAIL_INTERVAL, TRAIL_LENGTH, World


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
    start(world, path)


@helper
def step(world: World, command: Array) -> tuple[float, bool]:
    robot, episode, settings = world.robot, world.episode, world.settings
    _remember(world.commands[(episode.t - 1) % len(world.commands)], command)
    due = world.commands[due_row(world.commands, episode.t, len(world.commands) - 1)]
    x, y, theta = robot[X], robot[Y], robot[THETA]
    length, turn = drive(world.model, robot, due[0], due[1], world.rng)
    if _hits_on_the_way(world, x, y, theta, length, turn):
        robot[X], robot[Y], robot[THETA], robot[V], robot[OMEGA] = x, y, theta, 0.0, 0.0
        episode.collided = True
    _remember(world.history[(episode.t - 1) % len(world.history)], robot)
    if episode.t % TRAIL_INTERVAL == 0:
        mark = world.trail[episode.t // TRAIL_INTERVAL % TRAIL_LENGTH]
        mark[0], mark[1] = robot[X], robot[Y]

    pose = world.history[due_row(world.history, episode.t, settings.pose_delay)]
    path = world.ground.path[: world.progress.waypoints]
    reward, arrived = pursue(world, path, pose) if settings.pursuit else follow(world, path, pose)
    episode.is_success = arrived and not episode.collided
    reward += (
        episode.is_success * _goal_reward(world) + episode.collided * settings.collision_reward
    )
    ended = arrived or episode.collided
    episode.timed_out = not ended and episode.t >= settings.max_steps
    return reward, ended


@helper
def _goal_reward(world: World) -> float:
    given = world.settings.goal_reward
    return world.progress.waypoints if math.isnan(given) else given


@helper
def due_row(ring: Array, t: int, delay: int) -> int:
    """The row of a ring that is due after ``t`` steps. The first stands in for older ones."""
    return max(0, t - 1 - delay) % len(ring)


@helper
def _remember(row: Array, values: Array) -> None:
    for index in range(len(row)):
        row[index] = values[index]


@helper
def _hits_on_the_way(
    world: World, x: float, y: float, theta: float, length: float, turn: float
) -> bool:
    """Test poses along the step's arc, so close together that no wall fits between two."""
    settings, robot = world.settings, world.robot
    share = math.tau / max(abs(turn), math.tau)  # Past a full circle there is no new ground.
    travel = share * (abs(length) + abs(turn) * settings.radius)
    parts, last_y = 1 + int(travel / settings.sweep), y
    # A robot that fits in one cell could slip between two that touch at a corner.
    is_speck = settings.radius < world.ground.frame.resolution
    for part in range(1, parts + 1):
        way, pose = share * part / parts, (robot[X], robot[Y], robot[THETA])
        if part < parts:
            pose = arc_end(x, y, theta, way * length, way * turn)
        if is_speck and _hits_something(world, pose[X], last_y, pose[THETA]):
            return True
        if _hits_something(world, pose[X], pose[Y], pose[THETA]):
            return True
        last_y = pose[Y]
    return False


@helper
def _hits_something(world: World, x: float, y: float, theta: float) -> bool:
    """The footprint may overhang the map, but the axle may not leave it."""
    frame, contact = world.ground.frame, world.progress.contact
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
