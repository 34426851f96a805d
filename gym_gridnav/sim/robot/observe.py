"""The fixed-size observations, in the robot's frame, and the whole one that planners take."""

import math

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.parts import Part
from gym_gridnav.core.geometry import clip, wrap
from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.core.jit.intrinsics import flat, unsigned
from gym_gridnav.sim.robot.config import RobotConfig
from gym_gridnav.sim.robot.costmap import Costmap
from gym_gridnav.sim.robot.motion import OMEGA, THETA, WHEEL, V, X, Y
from gym_gridnav.sim.robot.observation import Observation
from gym_gridnav.sim.robot.robots import RobotState
from gym_gridnav.sim.robot.rules import due_row
from gym_gridnav.sim.robot.sites import GivenSite
from gym_gridnav.sim.robot.state import PlanState, World

# The crop's columns run forward from behind the axle, and its rows from right to left.
_ROWS, _COLS, _PIXEL, _BEHIND, _ASIDE = 133, 117, 0.03, 0.5, 2.0
_WAYPOINTS, _SPACING = 8, 0.4  # about that many metres apart
_FIXED_POINT = 2**32


def observation_parts(kind: str, farthest: float, fastest: float) -> tuple[Part, ...]:
    """``farthest`` bounds x and y, and ``fastest`` both velocities."""
    ahead = np.array([1, 1, math.pi])
    state = np.array([*ahead, farthest, farthest, math.pi, fastest, fastest, math.pi / 2])
    parts = (
        Part("costmap", (_ROWS, _COLS, 1), np.uint8, 255),
        Part("path", (_WAYPOINTS, 3), np.float32, ahead, -ahead),
        Part("state", state.shape, np.float32, state, -state),
    )
    return parts if kind == "egocentric" else parts[1:]


@helper
def observe_state(world: World, observation: tuple[Array, Array]) -> None:
    ahead, vector = observation
    settings, t = world.settings, world.episode.t
    pose = world.history[due_row(world.history, t, settings.pose_delay)]
    state = world.history[due_row(world.history, t, settings.state_delay)]
    path, index = world.ground.path[: world.progress.waypoints], world.episode.target_index
    if index == len(path):
        flat(ahead)[:] = vector[:] = 0.0
        return
    cos, sin = math.cos(pose[THETA]), math.sin(pose[THETA])
    stride = max(1, round(_SPACING / settings.path_delta))
    for row in range(_WAYPOINTS):
        waypoint = path[min(index + row * stride, len(path) - 1)]
        x, y = waypoint[X] - pose[X], waypoint[Y] - pose[Y]
        ahead[row, 0] = clip((x * cos + y * sin) / (_COLS * _PIXEL), 1.0)
        ahead[row, 1] = clip((y * cos - x * sin) / (_ROWS * _PIXEL), 1.0)
        ahead[row, 2] = wrap(waypoint[THETA] - pose[THETA])
    vector[0], vector[1], vector[2] = ahead[0, 0], ahead[0, 1], ahead[0, 2]
    vector[3], vector[4], vector[5] = state[X], state[Y], wrap(state[THETA])
    vector[6], vector[7] = clip(state[V], settings.fastest), clip(state[OMEGA], settings.fastest)
    vector[8] = state[WHEEL]


@helper
def observe_egocentric(world: World, observation: tuple[Array, Array, Array]) -> None:
    observe_state(world, observation[1:])
    frame, data = world.ground.frame, world.ground.data
    pose = world.history[due_row(world.history, world.episode.t, world.settings.pose_delay)]
    cos, sin = math.cos(pose[THETA]), math.sin(pose[THETA])
    scale = _FIXED_POINT / frame.resolution
    row_step, col_step = round(_PIXEL * sin * scale), round(_PIXEL * cos * scale)
    rows, cols = unsigned(frame.rows), unsigned(frame.cols)
    for line in range(_ROWS):
        pixels, left = flat(observation[0][line]), line * _PIXEL - _ASIDE
        # Fixed point, half a cell on, so that shifting rounds to the nearest cell.
        row = round((pose[Y] - frame.y - _BEHIND * sin + left * cos) * scale) + _FIXED_POINT // 2
        col = round((pose[X] - frame.x - _BEHIND * cos - left * sin) * scale) + _FIXED_POINT // 2
        for pixel in range(_COLS):
            down, across = unsigned(row >> 32), unsigned(col >> 32)
            pixels[pixel] = data[down * cols + across] if (down < rows) & (across < cols) else 0
            row, col = row + row_step, col + col_step


def observation_of(state: PlanState, config: RobotConfig) -> Observation:
    """What a planner may know of a state."""
    site, params = config.site, config.params
    pose = state.history[due_row(state.history, state.t, params.pose_delay)]
    robot = state.history[due_row(state.history, state.t, params.state_delay)]
    target = state.target_index
    path = state.path[: target + 1] if params.is_pursuit else state.path[target:]
    if isinstance(site, GivenSite):
        costmap = site.costmap
    else:
        costmap = Costmap(state.costmap, params.resolution, state.origin)
    time = state.t * params.dt
    return Observation(
        pose[:3], path, costmap, RobotState(*robot), time, params.dt, config.in_order
    )
