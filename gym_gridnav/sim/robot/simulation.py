"""The robot as a batch simulation: builds the world and connects it to the compiled rules."""

import math
from typing import Any, cast

import numpy as np

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import frozen
from gym_gridnav.core.batch.actions import ContinuousActions
from gym_gridnav.core.batch.loop import Rules, common_arrays
from gym_gridnav.core.batch.simulation import Simulation
from gym_gridnav.core.errors import StateError
from gym_gridnav.core.scene import Scene
from gym_gridnav.sim.robot.collision import LETHAL, is_on_map, lethal_bits
from gym_gridnav.sim.robot.config import RobotConfig
from gym_gridnav.sim.robot.costmap import Costmap
from gym_gridnav.sim.robot.generate import MOST_WALLS
from gym_gridnav.sim.robot.ground import blank_ground, given_ground, room_for
from gym_gridnav.sim.robot.motion import MAX_WHEEL_ANGLE, STATE_SIZE, WHEEL
from gym_gridnav.sim.robot.observe import observation_parts, observe_egocentric, observe_state
from gym_gridnav.sim.robot.rules import reset, step
from gym_gridnav.sim.robot.scene import state_scene
from gym_gridnav.sim.robot.sites import (
    MOST_RANGES,
    POSES_PER_ARM,
    AnySite,
    DrawnSite,
    GivenSite,
    JunctionSite,
    route_number,
)
from gym_gridnav.sim.robot.state import (
    ANY,
    EPISODE,
    PROGRESS,
    TRAIL_LENGTH,
    Ground,
    PlanState,
    Scratch,
    World,
)

_COPIED = ("robot", "commands", "history", "trail")
_OBSERVERS: dict[str, Any] = {"egocentric": observe_egocentric, "state": observe_state}


class RobotSimulation(Simulation[RobotConfig, PlanState]):
    state_type = PlanState
    world: World

    def __init__(self, config: RobotConfig, num_envs: int) -> None:
        site, params = config.site, config.params
        self._given = site.costmap if isinstance(site, GivenSite) else None
        if isinstance(site, GivenSite):
            ground, (rows, cols) = given_ground(site, config), site.costmap.data.shape
        else:
            room = room_for(site, params) if isinstance(site, DrawnSite) else cast(AnySite, site)
            ground, rows, cols = blank_ground(room, params, num_envs), room.rows, room.cols
        if isinstance(site, JunctionSite):
            self.reset_options = {"route": route_number}
        world = _build_world(config, ground, num_envs)
        origin = np.abs([ground.frame["x"], ground.frame["y"]]).max()
        self._largest = rows, cols
        self._farthest = origin + max(rows, cols) * params.resolution + 1
        super().__init__(
            config,
            world,
            Rules(reset, step, _OBSERVERS[config.observation]),
            observation_parts(config.observation, self._farthest, world.settings["fastest"][0]),
            ContinuousActions(*params.robot.command_range),
        )

    def snapshot(self, env: int) -> PlanState:
        world, index = self.world, 0 if self._given else env
        rows, cols, x, y, _ = world.ground.frame.item(index)
        cells = world.ground.data[index, : rows * cols].reshape(rows, cols)
        progress, episode = world.progress[env], world.episode[env]
        return self._snapshot_with(
            env,
            **{name: getattr(world, name)[env].copy() for name in _COPIED},
            costmap=self._given.data if self._given else frozen(cells),
            origin=np.array([x, y]),
            path=world.ground.path[index, : progress["waypoints"]].copy(),
            target_index=int(episode["target_index"]),
            best=float(progress["best"]),
            collided=bool(episode["collided"]),
            contact=progress["contact"].copy(),
        )

    def _restore(self, env: int, state: PlanState) -> PlanState:
        world = self.world
        state = state.checked(commands=world.commands.shape[1], history=world.history.shape[1])
        self._check_motion(state)
        if self._given:
            self._check_given_ground(state, self._given)
        else:
            self._load_ground(env, state)
        for name in _COPIED:
            getattr(world, name)[env] = getattr(state, name)
        world.progress[env] = (len(state.path), state.best, state.contact)
        episode = world.episode[env]
        episode["target_index"], episode["collided"] = state.target_index, state.collided
        if state.terminated:
            frame = world.ground.frame.view(np.recarray)[0 if self._given else env]
            episode["is_success"], episode["timed_out"] = not state.collided, False
            episode["off_map"] = state.collided and not is_on_map(frame, *state.contact)
        return state

    def _check_motion(self, state: PlanState) -> None:
        params = self.config.params
        if len(state.path) < 2 or state.target_index > len(state.path) - params.is_pursuit:
            raise StateError("the state's target_index is past the end of its path")
        low, high = params.robot.command_range
        in_range = ((low <= state.commands) & (state.commands <= high)).all()
        extremes = np.maximum(np.abs(state.robot), np.abs(state.history).max(axis=0))
        if not in_range or extremes[WHEEL] > MAX_WHEEL_ANGLE:
            raise StateError("the state's commands or wheel angle are outside the robot's range")
        if max(*extremes[:2], *np.abs(state.origin)) > self._farthest:
            raise StateError("the state's robot or costmap is outside this environment's world")

    def _check_given_ground(self, state: PlanState, given: Costmap) -> None:
        same_cells = state.costmap is given.data or np.array_equal(state.costmap, given.data)
        same_path = np.array_equal(state.path, self.world.ground.path[0])
        if not (same_cells and same_path and np.array_equal(state.origin, given.origin)):
            raise StateError("the state is from another costmap or path than this environment's")

    def _load_ground(self, env: int, state: PlanState) -> None:
        ground, (rows, cols) = self.world.ground, state.costmap.shape
        fits = 0 < rows <= self._largest[0] and 0 < cols <= self._largest[1]
        if not fits or len(state.path) > ground.path.shape[1]:
            raise StateError("the state's costmap or path does not fit this environment")
        bits = lethal_bits(state.costmap == LETHAL)
        ground.frame[env] = (rows, cols, *state.origin, self.config.params.resolution)
        ground.data[env, : rows * cols] = state.costmap.ravel()
        ground.bits[env, : len(bits)] = bits
        ground.path[env, : len(state.path)] = state.path

    def scene(self, env: int) -> Scene:
        return state_scene(self.config.params, self.snapshot(env), self._largest)


def _build_world(config: RobotConfig, ground: Ground, num_envs: int) -> World:
    site, params = config.site, config.params
    robot, route = params.robot, getattr(site, "route", None)
    turning = robot.command_range[1, 0] / getattr(robot, "wheelbase", math.inf)
    settings = {
        **params.ending_rewards,
        "in_order": config.in_order,
        "radius": np.hypot(*robot.outline.T).max(),  # about the axle
        # The most that the footprint moves between two tests for a collision.
        "sweep": np.clip(robot.half_thickness, params.resolution / 2, 2 * params.resolution),
        "max_steps": params.iteration_timeout,
        "site": site.KIND,
        "world_seed": checks.given_or(getattr(site, "world_seed", None), ANY),
        "route": ANY if route is None else route_number(route),
        "ranges": site.ranges() if isinstance(site, DrawnSite) else np.zeros((MOST_RANGES, 2)),
        "path_delta": params.longest_segment,
        "fastest": 2 * max(robot.command_range.max(), turning),
        "pursuit": params.is_pursuit,
        "spatial_progress_multiplier": getattr(params.reward, "spatial_progress_multiplier", 0.0),
    }
    progress = np.zeros(num_envs, PROGRESS)
    progress["waypoints"] = ground.path.shape[1]
    return World(
        *common_arrays(num_envs, EPISODE, params, **settings),
        model=np.array([robot.model(params.dt, params.noise)]),
        footprint=robot.outline[None],
        ground=ground,
        progress=progress,
        robot=np.zeros((num_envs, STATE_SIZE)),
        commands=np.zeros((num_envs, params.control_delay + 1, 2)),
        history=np.zeros((num_envs, max(params.pose_delay, params.state_delay) + 1, STATE_SIZE)),
        trail=np.zeros((num_envs, TRAIL_LENGTH, 2)),
        scratch=Scratch(
            corners=np.zeros((1, *robot.outline.shape), np.int64),
            points=np.zeros((1, 2 * POSES_PER_ARM, 3)),
            walls=np.zeros((1, MOST_WALLS, 4)),
            rng=np.zeros((1, 1), np.uint64),
        ),
    )
