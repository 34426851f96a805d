"""``PlanEnv`` and the built-in worlds of the robot. See ``docs/robot.md``."""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.levels import checked_levels
from gym_gridnav.core.errors import SettingError, StateError
from gym_gridnav.core.plain import Plain, rebuilding
from gym_gridnav.envs.engine.base import NavigationEnv
from gym_gridnav.envs.engine.compiled import CompiledEngine
from gym_gridnav.envs.engine.interface import Transition
from gym_gridnav.envs.engine.keys import Control, driving_controls
from gym_gridnav.envs.engine.settings import SharedSettings
from gym_gridnav.envs.engine.step_limit import step_limit
from gym_gridnav.planners.robot.actors import RobotExpert
from gym_gridnav.sim.robot.config import PARAMETER_NAMES, PlanParams, RobotConfig
from gym_gridnav.sim.robot.costmap import Costmap
from gym_gridnav.sim.robot.ground import holding
from gym_gridnav.sim.robot.observation import Observation
from gym_gridnav.sim.robot.observe import observation_of
from gym_gridnav.sim.robot.progress import distances_along
from gym_gridnav.sim.robot.robots import Action, Tricycle
from gym_gridnav.sim.robot.simulation import RobotSimulation
from gym_gridnav.sim.robot.sites import (
    AisleSite,
    CorridorSite,
    DrawnSite,
    GivenSite,
    JunctionSite,
    MiniSite,
    Site,
)
from gym_gridnav.sim.robot.state import PlanState

_SHARED = ("levels", *SharedSettings.__annotations__)


@dataclass(frozen=True, eq=False)
class _StoredEnv(Plain):
    FORMAT = "gridnav/robot-env"

    config: RobotConfig
    state: PlanState | None
    render_mode: str | None

    def __post_init__(self) -> None:
        self._require("config", RobotConfig)


class _CustomRewardEngine(CompiledEngine):
    """Asks a user's reward provider after every step."""

    batchable = False

    @functools.cached_property
    def step(self) -> Callable[[Any], Transition]:  # type: ignore[override]
        return self._step

    def _step(self, action: Any) -> Transition:
        config, state = self.simulation.config, self.snapshot()
        if state.terminated:
            return self.run(action)
        before = observation_of(state, config)
        observation, usual, terminated, truncated, info = self.run(action)
        command = Action(*self.simulation.actions[0].tolist())
        after = observation_of(self.snapshot(), config)
        reward = float(config.params.reward.reward(before, command, after, usual, info))
        return observation, reward, terminated, truncated, info


class PlanEnv(NavigationEnv):
    """Drive a large robot along a path on a costmap.

    ``step`` takes an ``Action`` in physical units, or a point of ``Box(-1, 1, (2,))``.

    Args:
        costmap: a ``Costmap``.
        path: (N, 3) poses of x, y and heading. The robot starts on the first.
        params: a ``PlanParams``; ``settings`` replace its fields one by one.
        observation: "egocentric" or "state".
    """

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 20, "real_time": True}
    more_settings_in = (PlanParams,)
    setting_names: ClassVar[tuple[str, ...]] = (*PARAMETER_NAMES, *_SHARED)

    def __init__(
        self,
        costmap: Costmap,
        path: ArrayLike,
        params: PlanParams | None = None,
        *,
        observation: str = "egocentric",
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        site = GivenSite(costmap, checks.numeric_array("path", path))
        if settings.setdefault("resolution", costmap.resolution) != costmap.resolution:
            raise SettingError(f"resolution must be the costmap's, {costmap.resolution}")
        if params is None:
            params = PlanParams(
                iteration_timeout=_time_to_drive(site.path, PlanParams().changed(_own(settings)))
            )
        self._set_up(site, params, settings, observation, render_mode)

    def _set_up(
        self,
        site: Site,
        params: object,
        settings: Mapping[str, Any],
        observation: str,
        render_mode: str | None,
    ) -> None:
        params = PlanParams() if params is None else params
        if not isinstance(params, PlanParams):
            raise SettingError(f"params must be a PlanParams, not a {type(params).__name__}")
        shared, own = {name: settings[name] for name in settings.keys() & _SHARED}, _own(settings)
        if "iteration_timeout" not in own:
            own["max_steps"] = step_limit(self, own.get("max_steps"))
        self.params = params.changed(own)
        self.config = RobotConfig(site, self.params, observation)
        if shared.get("levels") is not None:
            shared["levels"] = checked_levels(shared["levels"], PlanState)
            self.config = holding(self.config, shared["levels"])
        engine = _CustomRewardEngine if self.params.reward.is_custom() else CompiledEngine
        NavigationEnv.__init__(self, engine(RobotSimulation(self.config, 1)), render_mode, **shared)
        self.metadata["render_fps"] = max(1, min(1000, round(1 / self.params.dt)))

    @property
    def observation(self) -> Observation:
        """All that a planner's ``act`` may know."""
        return observation_of(self.get_state(), self.config)

    def serialize(self) -> dict[str, Any]:
        """World, parameters and state, as a versioned dict of plain values and arrays."""
        if (simulation := self.simulation).levels or simulation.flattener:
            raise StateError(
                "an environment with levels or flatten cannot be serialized; pickle it"
            )
        state = self.get_state() if self._started else None
        return _StoredEnv(self.config, state, self.render_mode).serialize()

    @staticmethod
    def deserialize(data: Mapping[str, Any]) -> PlanEnv:
        """The environment that ``serialize`` stored."""
        stored = _StoredEnv.deserialize(data)
        config = stored.config
        kinds: dict[type, type] = {kind.site_type: kind for kind in _DrawnEnv.__subclasses__()}
        env: PlanEnv = object.__new__(kinds.get(type(config.site), PlanEnv))
        with rebuilding():
            env._set_up(config.site, config.params, {}, config.observation, stored.render_mode)
        if stored.state is not None:
            env.set_state(stored.state)
        return env

    def new_expert(self) -> Callable[[PlanState], Array]:
        return RobotExpert(self.config)

    def controls(self) -> list[Control]:
        """Left or right alone turns nearly on the spot."""
        stop, turning = (-1.0, 0.2) if isinstance(self.params.robot, Tricycle) else (0.0, 0.0)
        points = [(turning, 1), (1, 0.4), (1, 0), (1, -0.4), (turning, -1)]
        *moves, brake = (np.array(point, np.float32) for point in [*points, (stop, 0)])
        return driving_controls(moves, brake)

    def idle_action(self) -> Array:
        return self.controls()[-1].action

    def describe_ending(self, info: dict[str, Any]) -> str:
        if info["is_success"]:
            return "success"
        return "left the map" if info["off_map"] else "collision"


def _own(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name not in _SHARED}


def _time_to_drive(path: Array, params: PlanParams) -> int:
    """Steps enough to drive a path at a third of top speed, and never fewer than usual."""
    steps = 3 * distances_along(path)[-1] / (params.robot.command_range[1, 0] * params.dt)
    return max(PlanParams.iteration_timeout, math.ceil(steps))


class _DrawnEnv(PlanEnv):
    site_type: ClassVar[type[DrawnSite]]
    usual: ClassVar[Mapping[str, Any]] = {}

    def __init_subclass__(cls) -> None:
        cls.setting_names = (*cls.site_type.field_names(), *PlanEnv.setting_names)
        super().__init_subclass__()

    def __init__(
        self,
        params: PlanParams | None = None,
        *,
        observation: str = "egocentric",
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        names = self.site_type.field_names()
        own = {name: settings.pop(name) for name in names if name in settings}
        params = PlanParams(**self.usual) if params is None else params
        self._set_up(self.site_type(**own), params, settings, observation, render_mode)


class RandomMiniEnv(_DrawnEnv):
    """A 5.5 m square with a wedge of two walls, and a goal pose to meet closely.

    It takes the settings of ``PlanParams``, but the goal must be met within 0.2 m and π/8.

    Args:
        world_seed: fixes one world. Otherwise each reset draws another.
    """

    site_type = MiniSite
    usual = {"goal_spat_dist": 0.2, "goal_ang_dist": math.pi / 8}


class AisleTurnEnv(_DrawnEnv):
    """A turn from one aisle into another: random, or fixed by any of its measures.

    It takes the settings of ``PlanParams`` too. Once one measure is given, the others have the
    values named here.

    Args:
        main_length: of the first aisle; 8 m.
        branch_length: of the second; 5 m.
        angle: of the turn; π/4.
        main_half_width: half the width of the first aisle; 1 m.
        branch_half_width: half the width of the second; 1 m.
        mirror_x: whether the world is mirrored in x.
        mirror_y: whether it is mirrored in y.
        rotation: of the whole world, in radians.
        world_seed: fixes one world. Otherwise each reset draws another.
    """

    site_type = AisleSite


class TJunctionEnv(_DrawnEnv):
    """A T-junction. It takes the settings of ``PlanParams`` too.

    Args:
        route: one of six, such as "bottom-left"; by default a random one. Also a reset option.
        height: of the T; by default 10 m.
        width: of the T; by default 10 m.
        stem_width: by default 1.5 m.
        bar_width: by default 1.5 m.
        start_noise: how far the start is disturbed; by default 0.
        world_seed: fixes one world. Otherwise each reset draws another.
    """

    site_type = JunctionSite


class CorridorEnv(_DrawnEnv):
    """A corridor with three displaced boxes, seen with a delay of one step.

    It takes the settings of ``PlanParams`` too.

    Args:
        world_seed: fixes one world. Otherwise each reset draws another.
    """

    site_type = CorridorSite
    usual = {"pose_delay": 1, "state_delay": 1}
