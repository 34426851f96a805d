"""Where an episode takes place: a given costmap and path, or a recipe for ``generate`` to draw."""

import itertools
import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.plain import Plain
from gym_gridnav.sim.robot.costmap import Costmap

GIVEN, MINI, AISLE, JUNCTION, CORRIDOR = range(5)
ARMS = ("bottom", "left", "right")
ROUTES = tuple(f"{a}-{b}" for a, b in itertools.permutations(ARMS, 2))
POSES_PER_ARM = 150
MARGIN = 1.0  # metres of map around the walls
MOST_RANGES = 8


@dataclass(frozen=True, eq=False)
class Site(Plain):
    KIND: ClassVar[int]


@dataclass(frozen=True, eq=False)
class GivenSite(Site):
    FORMAT, KIND = "gridnav/site-given", GIVEN

    costmap: Costmap
    path: Array

    def __post_init__(self) -> None:
        self._require("costmap", Costmap)
        self._set(
            costmap=self.costmap.upright(), path=checks.finite_array("path", self.path, None, 3)
        )
        checks.integer("the number of the path's poses", len(self.path), 2)


@dataclass(frozen=True, eq=False)
class AnySite(Site):
    """Room for the worlds of a level set: the most of each that one of them has."""

    KIND = GIVEN

    rows: int
    cols: int
    waypoints: int
    origin: float  # its distance from zero along either axis


@dataclass(frozen=True, eq=False)
class DrawnSite(Site):
    """A field named in ``RANGES`` is fixed if given, and else drawn from its range at each reset.

    With ``world_seed``, every reset draws the same world.
    """

    # For each field: the range that it is drawn from, and the range that it may be given in.
    RANGES: ClassVar[dict[str, tuple[float, float, float, float]]] = {}

    world_seed: int | None = None

    def __post_init__(self) -> None:
        if self.world_seed is not None:
            self._set(world_seed=checks.integer("world_seed", self.world_seed))
        for name, (_, _, least, most) in self.RANGES.items():
            if (value := getattr(self, name)) is not None:
                self._set(**{name: checks.number(name, _as_number(value), least, most)})

    def ranges(self) -> Array:
        """(low, high) for each field of ``RANGES``, as ``generate`` reads them."""
        ranges = np.zeros((MOST_RANGES, 2))
        for row, (name, (low, high, _, _)) in zip(ranges, self.RANGES.items(), strict=False):
            row[:] = (low, high) if getattr(self, name) is None else getattr(self, name)
        return ranges

    def bounds(self) -> tuple[float, float, float]:
        """No map is higher or wider than the first two, and no path longer than the third."""
        raise NotImplementedError


def _as_number(value: Any) -> Any:
    return float(value) if isinstance(value, bool) else value


@dataclass(frozen=True, eq=False)
class MiniSite(DrawnSite):
    FORMAT, KIND = "gridnav/site-mini", MINI

    def bounds(self) -> tuple[float, float, float]:
        return 5.5, 5.5, 5.0


@dataclass(frozen=True, eq=False)
class AisleSite(DrawnSite):
    """Once any measure is given, the others take their usual values rather than random ones."""

    FORMAT, KIND = "gridnav/site-aisle", AISLE
    RANGES = {
        "main_length": (10, 16, 1, 100),
        "branch_length": (4, 12, 1, 100),
        "angle": (-3 * math.pi / 8, 3 * math.pi / 8, -1.4, 1.4),
        "main_half_width": (0.5, 1.5, 0.1, 10),
        "branch_half_width": (0.5, 1.5, 0.1, 10),
        "mirror_x": (0, 1, 0, 1),
        "mirror_y": (0, 1, 0, 1),
        "rotation": (0, math.tau, -100, 100),
    }

    main_length: float | None = None
    branch_length: float | None = None
    angle: float | None = None
    main_half_width: float | None = None
    branch_half_width: float | None = None
    mirror_x: float | None = None
    mirror_y: float | None = None
    rotation: float | None = None

    def __post_init__(self) -> None:
        if any(getattr(self, name) is not None for name in self.RANGES):
            usual = zip(self.RANGES, (8, 5, math.pi / 4, 1, 1, 0, 0, 0), strict=True)
            self._set(
                **{name: checks.given_or(getattr(self, name), value) for name, value in usual}
            )
        super().__post_init__()

    def bounds(self) -> tuple[float, float, float]:
        main, branch, angle, main_half, branch_half = np.abs(self.ranges()[:5]).max(axis=1)
        across = max(branch / 2, main_half)
        along = max(main / 2, across * math.tan(angle) + branch_half / math.cos(angle))
        diameter = math.hypot(across, along) + max(
            math.hypot(main_half, main / 2), along + main_half
        )
        return diameter + 2 * MARGIN, diameter + 2 * MARGIN, main + 4 * along + 4 * across


@dataclass(frozen=True, eq=False)
class JunctionSite(DrawnSite):
    """``route`` is one of ``ROUTES``, or by default a random one."""

    FORMAT, KIND = "gridnav/site-junction", JUNCTION
    RANGES = {
        "height": (10, 10, 2, 100),
        "width": (10, 10, 2, 100),
        "stem_width": (1.5, 1.5, 0.2, 20),
        "bar_width": (1.5, 1.5, 0.2, 20),
        "start_noise": (0, 0, 0, 1),
    }

    height: float | None = None
    width: float | None = None
    stem_width: float | None = None
    bar_width: float | None = None
    start_noise: float | None = None
    route: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        height, width, stem, bar = self.ranges()[:4, 0]
        if stem >= width or bar >= height:
            raise SettingError("stem_width must be less than width, and bar_width than height")
        if self.route is not None:
            self._set(route=ROUTES[route_number(self.route)])

    def bounds(self) -> tuple[float, float, float]:
        height, width, _, _, noise = self.ranges()[:5, 0]
        return height + 2 * MARGIN, width + 2 * MARGIN, height + 2 * width + 14 * noise


def route_number(route: object) -> int:
    """For ``"bottom-left"``, or ``("bottom", "left")``."""
    name = "-".join(map(str, route)) if isinstance(route, tuple | list) else route
    return ROUTES.index(checks.choice("route", name, ROUTES))


@dataclass(frozen=True, eq=False)
class CorridorSite(DrawnSite):
    FORMAT, KIND = "gridnav/site-corridor", CORRIDOR

    def bounds(self) -> tuple[float, float, float]:
        return 3.2 + 2 * MARGIN, 16 + 2 * MARGIN, 14
