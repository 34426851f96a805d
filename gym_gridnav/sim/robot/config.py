"""The checked settings of a robot environment."""

import dataclasses
import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from gym_gridnav.core import checks
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.immutable import Immutable
from gym_gridnav.core.plain import Plain, Values
from gym_gridnav.sim.robot.motion import MAX_WHEEL_ANGLE
from gym_gridnav.sim.robot.progress import PURSUIT_STEP_COST, comes_back
from gym_gridnav.sim.robot.providers import (
    ContinuousRewardProvider,
    ContinuousRewardPurePursuitProvider,
    RewardProvider,
)
from gym_gridnav.sim.robot.robots import NO_NOISE, USUAL_NOISE, DifferentialDrive, Robot, Tricycle
from gym_gridnav.sim.robot.sites import GivenSite, Site

OBSERVATIONS = ("egocentric", "state")
_ROBOTS = {"tricycle": Tricycle, "diffdrive": DifferentialDrive}
_REWARDS = {"waypoints": ContinuousRewardProvider, "pursuit": ContinuousRewardPurePursuitProvider}

_PURSUIT_COLLISION_COST, _USUAL_STEPS = 100.0, 1200


def _with_original_endings(values: Values) -> Values:
    """Version 1 had the rewards of bc-gym-planning-env, and let any waypoint be skipped."""
    is_pursuit = values["reward"]["format"] == ContinuousRewardPurePursuitProvider.FORMAT
    collision_reward = -_PURSUIT_COLLISION_COST if is_pursuit else 0.0
    return values | {"goal_reward": 0.0, "collision_reward": collision_reward, "in_order": False}


@dataclass(frozen=True, eq=False)
class PlanParams(Plain, Immutable):
    """The rules of a robot's episode. Each is also a setting of every robot environment.

    Args:
        dt: the seconds in a step.
        goal_spat_dist: how near, in metres, the robot must come to a waypoint.
        goal_ang_dist: how near, in radians, its heading must come to the waypoint's.
        iteration_timeout: the step limit. For your own path, and without ``params``, it is by
            default at least enough to drive the path at a third of top speed.
        max_steps: in an environment, another name for ``iteration_timeout``.
        resolution: the metres in a cell of the built-in worlds.
        refine_path: cut each segment of the path that is longer than ``path_delta`` into equal
            parts.
        path_delta: the longest segment of a refined path, in metres.
        control_delay: the steps until a command takes effect.
        pose_delay: the steps until a pose is observed. Rewards and the goal use the delayed pose.
        state_delay: the steps until the speeds and the wheel's angle are observed.
        initial_wheel_angle: of a tricycle, in radians.
        robot: "tricycle", "diffdrive", or a ``Tricycle`` or ``DifferentialDrive`` of your own.
        reward: "waypoints", "pursuit", or a reward provider.
        spatial_progress_multiplier: in an environment, what "waypoints" pays for each metre gained
            on the next waypoint; by default 0.
        noise: true, false, or the six coefficients of the motion's noise.
        goal_reward: added to the step that arrives; by default the provider's.
        collision_reward: added to the step that collides; by default the provider's.
        in_order: whether the path must be driven all the way round. By default it must if it comes
            back to itself.
    """

    FORMAT = "gridnav/robot-params"
    MIGRATIONS = (_with_original_endings,)

    dt: float = 0.05
    goal_spat_dist: float = 1.0
    goal_ang_dist: float = math.pi / 2
    iteration_timeout: int = _USUAL_STEPS
    resolution: float = 0.03
    refine_path: bool = True
    path_delta: float = 0.05
    control_delay: int = 0
    pose_delay: int = 0
    state_delay: int = 0
    initial_wheel_angle: float = 0.0
    robot: Robot = "tricycle"  # type: ignore[assignment]
    reward: RewardProvider = "waypoints"  # type: ignore[assignment]
    noise: tuple[float, ...] = True  # type: ignore[assignment]
    goal_reward: float | None = None
    collision_reward: float | None = None
    in_order: bool | None = None

    def __post_init__(self) -> None:
        for name, low, high in (
            ("dt", 1e-4, 10),
            ("goal_spat_dist", 1e-6, 1e6),
            ("goal_ang_dist", 1e-6, 7),
            ("resolution", 1e-3, 100),
            ("path_delta", 1e-3, 1e6),
            ("initial_wheel_angle", -MAX_WHEEL_ANGLE, MAX_WHEEL_ANGLE),
        ):
            self._set(**{name: checks.number(name, getattr(self, name), low, high)})
        for name in ("control_delay", "pose_delay", "state_delay"):
            self._set(**{name: checks.integer(name, getattr(self, name), 0, 1000)})
        for name, check in (
            ("goal_reward", checks.number),
            ("collision_reward", checks.number),
            ("in_order", checks.flag),
        ):
            if (value := getattr(self, name)) is not None:
                self._set(**{name: check(name, value)})
        if not isinstance(self.robot, Robot):
            self._set(robot=_ROBOTS[checks.choice("robot", self.robot, _ROBOTS)]())
        if not isinstance(self.reward, RewardProvider):
            self._set(reward=_REWARDS[checks.choice("reward", self.reward, _REWARDS)]())
        given: Any = self.noise
        if isinstance(given, bool):
            given = USUAL_NOISE if given else NO_NOISE
        noise = checks.finite_array("noise", given, 6)
        self._set(
            iteration_timeout=checks.integer("max_steps", self.iteration_timeout, 1),
            refine_path=checks.flag("refine_path", self.refine_path),
            noise=tuple(checks.number("noise", variance, 0, 1) for variance in noise.tolist()),
        )

    @property
    def is_pursuit(self) -> bool:
        """Whether the reward is that of pure pursuit."""
        return isinstance(self.reward, ContinuousRewardPurePursuitProvider)

    @property
    def ending_rewards(self) -> dict[str, Any]:
        """By default, any success earns more in all than any crash on the same path.

        Waypoints pay at most 1 each, so the goal pays as much as all of them, which NaN stands
        for. In pursuit a crash costs more than all the steps that a success can take.
        """
        goal, collision = math.nan, 0.0
        if self.is_pursuit:
            more_steps = max(0, self.iteration_timeout - _USUAL_STEPS)
            goal, collision = 0.0, -_PURSUIT_COLLISION_COST - PURSUIT_STEP_COST * more_steps
        return {
            "goal_reward": checks.given_or(self.goal_reward, goal),
            "collision_reward": checks.given_or(self.collision_reward, collision),
        }

    @property
    def longest_segment(self) -> float:
        """Of a path, once it is refined."""
        return self.path_delta if self.refine_path else math.inf

    def changed(self, settings: Mapping[str, Any]) -> Self:
        """These parameters with some replaced, by their names or as an environment spells them."""
        settings = dict(settings)
        if (max_steps := settings.pop("max_steps", None)) is not None:
            checks.unused("with max_steps", iteration_timeout=settings.get("iteration_timeout"))
            settings["iteration_timeout"] = max_steps
        multiplier = settings.pop("spatial_progress_multiplier", 0)
        if unknown := [name for name in settings if name not in PARAMETER_NAMES]:
            raise SettingError(
                f"unknown setting {unknown[0]!r} (known: {', '.join(PARAMETER_NAMES)})"
            )
        params = dataclasses.replace(self, **settings)
        if multiplier == 0:
            return params
        if type(params.reward) is not ContinuousRewardProvider:
            raise SettingError("spatial_progress_multiplier goes with reward='waypoints'")
        return dataclasses.replace(params, reward=ContinuousRewardProvider(multiplier))


PARAMETER_NAMES = (*PlanParams.field_names(), "max_steps", "spatial_progress_multiplier")


@dataclass(frozen=True, eq=False)
class RobotConfig(Plain, Immutable):
    FORMAT = "gridnav/robot-config"

    site: Site
    params: PlanParams
    observation: str

    def __post_init__(self) -> None:
        self._require("site", Site)
        self._require("params", PlanParams)
        checks.choice("observation", self.observation, OBSERVATIONS)

    @functools.cached_property
    def in_order(self) -> bool:
        site, params = self.site, self.params
        if params.in_order is not None or not isinstance(site, GivenSite):
            return bool(params.in_order)
        return comes_back(site.path, params.goal_spat_dist)
