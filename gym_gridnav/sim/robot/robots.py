"""The robots, with the forward model and collision test that the environment uses."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array, Record
from gym_gridnav.core.errors import ActionError, SettingError
from gym_gridnav.core.plain import Plain
from gym_gridnav.sim.robot.collision import find_contact, lethal_bits
from gym_gridnav.sim.robot.costmap import Costmap
from gym_gridnav.sim.robot.motion import MODEL, STATE_SIZE, drive

NO_NOISE = (0.0,) * 6
USUAL_NOISE = (0.0, 0.0, 0.01, 0.01, 0.001, 0.001)

# Millimetres; x is forward and y to the left.
_TRICYCLE = (
    (1348.35, 0), (1338.56, 139.75), (1306.71, 280.12), (1224.36, 338.62), (1093.81, 374.64),
    (-214.37, 374.64), (-313.62, 308.56), (-366.36, 117.44), (-374.01, -135.75),
    (-227.96, -459.13), (-156.72, -458.78), (759.8, -442.96), (849.69, -426.4),
    (1171.05, -353.74), (1303.15, -286.54), (1341.34, -118.37),
)  # fmt: skip
_DIFFERENTIAL = (
    (644.5, 0), (634.86, 61), (571.935, 130.54), (553.38, 161), (360.36, 186), (250, 186),
    (100, 186), (0, 196), (-119.21, 190.5), (-173.4, 146), (-193, 0), (-173.4, -143),
    (-111.65, -246), (-71.57, -246), (100, -246), (250, -246), (413.085, -223), (491.5, -204.5),
    (553, -161), (634.86, -62),
)  # fmt: skip


class RobotState(NamedTuple):
    """A pose, the speed and turn rate, and the angle and error of a tricycle's front wheel."""

    x: float
    y: float
    theta: float
    v: float = 0.0
    omega: float = 0.0
    wheel_angle: float = 0.0
    steering_error: float = 0.0


@dataclass(frozen=True, eq=False)
class Action(Plain):
    """A tricycle's front-wheel speed and steering angle, or a differential drive's v and ω."""

    FORMAT = "gridnav/robot-action"

    speed: float
    steering: float

    def __post_init__(self) -> None:
        try:
            self._set(
                **{k: checks.number(k, v, -math.inf, math.inf) for k, v in vars(self).items()}
            )
        except SettingError as error:
            raise ActionError(f"the action's {error}") from None

    @property
    def commands(self) -> tuple[float, float]:
        """The speed and the steering, as a pair."""
        return self.speed, self.steering

    @classmethod
    def from_cmds(cls, speed: float, steering: float) -> Self:
        """The same as ``Action(speed, steering)``."""
        return cls(speed, steering)


@dataclass(frozen=True, eq=False, kw_only=True)
class Robot(Plain, ABC):
    """``footprint`` is a polygon of (x, y) in metres, x forward and y left of the rear axle."""

    footprint: Array
    footprint_scale: float = 1.0

    def __post_init__(self) -> None:
        footprint = checks.finite_array("footprint", self.footprint, None, 2)
        checks.integer("the number of the footprint's corners", len(footprint), 3, 1000)
        scale = checks.number("footprint_scale", self.footprint_scale, 1e-3, 1e3)
        checks.number(
            "the footprint's size in metres", float(np.abs(footprint).max() * scale), 0.01, 50
        )
        self._set(footprint=footprint, footprint_scale=scale)

    @property
    def outline(self) -> Array:
        """The footprint at its scale."""
        return self.footprint * self.footprint_scale

    @property
    def half_thickness(self) -> float:
        """The outline's area over its perimeter, which for a long strip is half its width."""
        corners = self.outline @ (1, 1j)
        following = np.roll(corners, -1)
        area = abs((corners.conj() * following).imag.sum()) / 2
        return float(area / max(np.abs(following - corners).sum(), 1e-9))

    @property
    @abstractmethod
    def command_range(self) -> Array:
        """The lowest (speed, steering) and the highest."""

    @abstractmethod
    def model(self, dt: float, noise: Sequence[float] = NO_NOISE) -> Record:
        """The record that ``motion.drive`` takes."""

    def step(
        self,
        state: Sequence[float],
        action: Action,
        dt: float = 0.05,
        rng: np.random.Generator | None = None,
        noise: Sequence[float] = USUAL_NOISE,
    ) -> RobotState:
        """The state after ``dt``; with ``noise`` only if ``rng`` is given. Nothing is clipped."""
        values = np.array(checks.finite_array("state", RobotState(*state), STATE_SIZE))
        stream = np.array([0 if rng is None else rng.bit_generator.random_raw()], np.uint64)
        model = self.model(checks.number("dt", dt, 1e-6, 100), NO_NOISE if rng is None else noise)
        drive(model, values, action.speed, action.steering, stream)
        return RobotState(*values.tolist())

    def collides(self, costmap: Costmap, pose: ArrayLike) -> bool:
        """Whether the footprint at (x, y, θ) covers an obstacle. Cells off the map are free."""
        x, y, theta = checks.finite_array("pose", pose, 3).tolist()
        corners, costmap = np.empty(self.footprint.shape, np.int64), costmap.upright()
        frame, bits = costmap.frame(), lethal_bits(costmap.obstacles())
        return find_contact(frame, bits, self.outline, corners, x, y, theta)[0] >= 0


@dataclass(frozen=True, eq=False, kw_only=True)
class Tricycle(Robot):
    """Driven and steered by its front wheel. With inertia it cannot reverse."""

    FORMAT = "gridnav/tricycle"

    footprint: Array = field(default_factory=lambda: np.array(_TRICYCLE) / 1000)
    wheelbase: float = 0.964
    inertia: bool = True
    steering_lag: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(
            wheelbase=checks.number("wheelbase", self.wheelbase, 0.01, 50),
            inertia=checks.flag("inertia", self.inertia),
            steering_lag=checks.flag("steering_lag", self.steering_lag),
        )

    @property
    def command_range(self) -> Array:
        return np.array([(0, -math.pi / 2), (math.pi / 6, math.pi / 2)])

    def model(self, dt: float, noise: Sequence[float] = NO_NOISE) -> Record:
        return np.array([(dt, self.wheelbase, self.inertia, self.steering_lag, noise)], MODEL)[0]


@dataclass(frozen=True, eq=False, kw_only=True)
class DifferentialDrive(Robot):
    """Takes on any speed and turn rate at once."""

    FORMAT = "gridnav/diffdrive"

    footprint: Array = field(default_factory=lambda: np.array(_DIFFERENTIAL) / 1000)
    max_speed: float = 0.5
    max_turn_rate: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(
            max_speed=checks.number("max_speed", self.max_speed, 1e-3, 100),
            max_turn_rate=checks.number("max_turn_rate", self.max_turn_rate, 1e-3, 100),
        )

    @property
    def command_range(self) -> Array:
        return np.outer([-1, 1], [self.max_speed, self.max_turn_rate])

    def model(self, dt: float, noise: Sequence[float] = NO_NOISE) -> Record:
        return np.array([(dt, 0, False, False, noise)], MODEL)[0]
