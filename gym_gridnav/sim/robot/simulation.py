"""The robot as a batch simulation: builds the world and connects it to the compiled rules."""

import math
from types import SimpleNamespace

import numpy as np

from gym_gridnav.core.actions import ContinuousActions
from gym_gridnav.core.arrays import Array, frozen
from gym_gridnav.core.batch import Outputs, advance, common_arrays
from gym_gridnav.core.compiler import kernel
from gym_gridnav.core.errors import SettingError, StateError
from gym_gridnav.core.limits import check_cells, check_memory
from gym_gridnav.core.scene import Scene
from gym_gridnav.core.simulation import Simulation
from gym_gridnav.sim.robot.collision import FRAME, lethal_bits, words_per_row
from gym_gridnav.sim.robot.config import PlanParams, RobotConfig
from gym_gridnav.sim.robot.costmap import Costmap
from gym_gridnav.sim.robot.generate import MOST_WALLS, refine_path
from gym_gridnav.sim.robot.motion import MAX_WHEEL_ANGLE, STATE_SIZE, WHEEL
from gym_gridnav.sim.robot.observation import Observation
from gym_gridnav.sim.robot.observe import observation_parts, observe_egocentric, observe_state
from gym_gridnav.sim.robot.providers import ContinuousRewardPurePursuitProvider
from gym_gridnav.sim.robot.robots import RobotState
from gym_gridnav.sim.robot.rules import delayed_row, last_reached, reset, step
from gym_gridnav.sim.robot.scene import state_scene
from gym_gridnav.sim.robot.sites import (
    POSES_PER_ARM,
    DrawnSite,
    GivenSite,
    JunctionSite,
    route_number,
)
from gym_gridnav.sim.robot.state import (
    ANY,
    EPISODE,
    PROGRESS,
    SETTINGS,
    TRAIL_LENGTH,
    Ground,
    PlanState,
    Scratch,
    World,
)


@kernel
def _with_egocentric(
    world: World, commands: Array, actions: Array, out: Outputs, first: int, last: int
) -> None:
    advance(reset, step, observe_egocentric, world, commands, actions, out, first, last)


@kernel
def _with_state(
    world: World, commands: Array, actions: Array, out: Outputs, first: int, last: int
) -> None:
    advance(reset, step, observe_state, world, commands, actions, out, first, last)


class RobotSimulation(Simulation[RobotConfig, PlanState]):
    state_type = PlanState
    world: World

    def __init__(self, config: RobotConfig, num_envs: int) -> None:
        site, params = config.site, config.params
        self._given = site.costmap if isinstance(site, GivenSite) else None
        if isinstance(site, GivenSite):
            ground, self._largest = _given_ground(site, params), site.costmap.data.shape
        else:
            assert isinstance(site, DrawnSite)
            ground, self._largest = _blank_ground(site, params, num_envs)
        if isinstance(site, JunctionSite):
            self.reset_options = {"route": route_number}
        world = _build_world(config, ground, num_envs)
        farthest = (
            np.abs([ground.frame["x"], ground.frame["y"]]).max()
            + max(self._largest) * params.resolution
        )
        self._farthest = farthest + 1
        super().__init__(
            config,
            world,
            _with_egocentric if config.observation == "egocentric" else _with_state,
            observation_parts(config.observation, self._farthest, world.settings["fastest"][0]),
            ContinuousActions(*params.robot.command_range),
        )

    def snapshot(self, env: int) -> PlanState:
        world, index = self.world, 0 if self._given else env
        rows, cols, x, y, _ = world.ground.frame.item(index)
        progress, episode = world.progress[env], world.episode[env]
        return PlanState(
            **self._basics(env),
            **{name: getattr(world, name)[env].copy() for name in _COPIED},
            costmap=self._given.data
            if self._given
            else frozen(world.ground.data[env, : rows * cols].reshape(rows, cols)),
            origin=np.array([x, y]),
            path=world.ground.path[index, : progress["waypoints"]].copy(),
            target_index=int(episode["target_index"]),
            best=float(progress["best"]),
            collided=bool(episode["collided"]),
            contact=progress["contact"].copy(),
        )

    def _restore(self, env: int, state: PlanState) -> PlanState:
        world, ground = self.world, self.world.ground
        state = state.checked(commands=world.commands.shape[1], history=world.history.shape[1])
        pursuit, (rows, cols) = world.settings["pursuit"][0], state.costmap.shape
        if len(state.path) < 2 or state.target_index > len(state.path) - pursuit:
            raise StateError("the state's target_index is past the end of its path")
        low, high = self.config.params.robot.command_range
        in_range = (state.commands == np.clip(state.commands, low, high)).all()
        states = np.abs(np.vstack([state.robot, state.history]))
        if not in_range or states[:, WHEEL].max() > MAX_WHEEL_ANGLE:
            raise StateError("the state's commands or wheel angle are outside the robot's range")
        if max(states[:, :2].max(), np.abs(state.origin).max()) > self._farthest:
            raise StateError("the state's robot or costmap is outside this environment's world")
        if self._given:
            if not (
                (
                    state.costmap is self._given.data
                    or np.array_equal(state.costmap, self._given.data)
                )
                and np.array_equal(state.origin, self._given.origin)
                and np.array_equal(state.path, ground.path[0, : world.progress["waypoints"][env]])
            ):
                raise StateError(
                    "the state is from another costmap or path than this environment's"
                )
        else:
            if (
                not (0 < rows <= self._largest[0] and 0 < cols <= self._largest[1])
                or len(state.path) > ground.path.shape[1]
            ):
                raise StateError("the state's costmap or path does not fit this environment")
            bits = lethal_bits(state.costmap)
            ground.frame[env] = (rows, cols, *state.origin, self.config.params.resolution)
            ground.data[env, : rows * cols], ground.bits[env, : len(bits)] = (
                state.costmap.ravel(),
                bits,
            )
            ground.path[env, : len(state.path)] = state.path
        for name in _COPIED:
            getattr(world, name)[env] = getattr(state, name)
        world.progress[env] = (len(state.path), state.best, state.contact)
        world.episode["target_index"][env], world.episode["collided"][env] = (
            state.target_index,
            state.collided,
        )
        return state

    def scene(self, env: int) -> Scene:
        state, params = self.snapshot(env), self.config.params
        return state_scene(
            params, state, _costmap_of(state, params), (self._largest[0], self._largest[1])
        )


_COPIED = ("robot", "commands", "history", "trail")


def observation_of(state: PlanState, params: PlanParams) -> Observation:
    """What a planner may know of a state."""
    pose, robot = (
        state.history[delayed_row(state.t, delay, len(state.history))]
        for delay in (params.pose_delay, params.state_delay)
    )
    pursuit = isinstance(params.reward, ContinuousRewardPurePursuitProvider)
    path = state.path[: state.target_index + 1] if pursuit else state.path[state.target_index :]
    costmap = _costmap_of(state, params)
    return Observation(pose[:3], path, costmap, RobotState(*robot), state.t * params.dt, params.dt)


def _costmap_of(state: PlanState, params: PlanParams) -> Costmap:
    return Costmap(state.costmap, params.resolution, state.origin)


def _path_delta(params: PlanParams) -> float:
    return params.path_delta if params.refine_path else math.inf


def _given_ground(site: GivenSite, params: PlanParams) -> Ground:
    costmap, start = site.costmap, site.path[0]
    length = np.hypot(*np.diff(site.path[:, :2], axis=0).T).sum()
    room = int(length / _path_delta(params)) + len(site.path) + 1
    check_memory(240 * room, f"a path of {length:.0f} m")
    path = np.empty((room, 3))
    path = path[: refine_path(np.array(site.path), _path_delta(params), path)]
    cell = np.rint(costmap.cells_at(start))
    if (cell < 0).any() or (cell >= costmap.data.shape).any():
        raise SettingError(f"the path starts at {start[:2].tolist()}, off the costmap")
    if params.robot.collides(costmap, start):
        raise SettingError(f"the robot collides at the start of the path, {start.tolist()}")
    if last_reached(SimpleNamespace(**vars(params)), path, len(path) - 1, start) == len(path) - 1:
        raise SettingError("the path ends where it starts, within goal_spat_dist and goal_ang_dist")
    frames = np.array([costmap.frame()], FRAME)
    return Ground(
        frames, costmap.data.reshape(1, -1).copy(), lethal_bits(costmap.data)[None], path[None]
    )


def _blank_ground(site: DrawnSite, params: PlanParams, maps: int) -> tuple[Ground, tuple[int, ...]]:
    height, width, length = site.bounds()
    rows, cols = (int(side / params.resolution) + 2 for side in (height, width))
    waypoints = (
        int(length / _path_delta(params))
        + (2 * POSES_PER_ARM if isinstance(site, JunctionSite) else 0)
        + 8
    )
    check_cells(rows, cols)
    if params.resolution > 0.5:
        raise SettingError(
            f"a resolution of {params.resolution} m is too coarse for a built-in world"
        )
    check_memory(maps * (2 * rows * cols + 24 * waypoints), f"{maps} maps at this resolution")
    ground = Ground(
        frame=np.array([(0, 0, 0, 0, params.resolution)] * maps, FRAME),
        data=np.zeros((maps, rows * cols), np.uint8),
        bits=np.zeros((maps, rows * words_per_row(cols)), np.int64),
        path=np.zeros((maps, waypoints, 3)),
    )
    return ground, (rows, cols)


def _build_world(config: RobotConfig, ground: Ground, num_envs: int) -> World:
    site, params = config.site, config.params
    robot, route = params.robot, getattr(site, "route", None)
    turning = robot.command_range[1, 0] / getattr(robot, "wheelbase", math.inf)
    settings = vars(params) | {
        "max_steps": params.iteration_timeout,
        "site": site.KIND,
        "world_seed": ANY
        if getattr(site, "world_seed", None) is None
        else vars(site)["world_seed"],
        "route": ANY if route is None else route_number(route),
        "ranges": site.ranges() if isinstance(site, DrawnSite) else 0,
        "path_delta": _path_delta(params),
        "fastest": 2 * max(robot.command_range.max(), turning),
        "pursuit": isinstance(params.reward, ContinuousRewardPurePursuitProvider),
        "spatial_progress_multiplier": getattr(params.reward, "spatial_progress_multiplier", 0),
    }
    progress = np.zeros(num_envs, PROGRESS)
    progress["waypoints"] = ground.path.shape[1]
    return World(
        *common_arrays(num_envs, SETTINGS, settings, EPISODE),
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
