"""The map that a robot drives on."""

import cmath
import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array, Record, frozen
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.limits import check_cells
from gym_gridnav.core.plain import Plain, adding
from gym_gridnav.sim.robot.collision import FRAME, LETHAL, UNKNOWN

# The centres of a cell's quarters, as x + iy. Those of cells that touch are under one cell apart.
_QUARTERS = np.array([1 + 1j, 1 + 3j, 3 + 1j, 3 + 3j]) / 4


@dataclass(frozen=True, eq=False)
class Costmap(Plain):
    """Cells of ``resolution`` metres: rows run along y and columns along x.

    ``origin`` is the (x, y) of the centre of cell (0, 0), and ``yaw`` turns the grid anticlockwise
    about it. The value 254 is an obstacle, and 0 is free. 255 stands for ground that nobody has
    mapped, and ``unknown`` says whether that is "free" or an "obstacle".
    """

    FORMAT = "gridnav/costmap"
    MIGRATIONS = (adding(unknown="free", yaw=0.0),)

    data: Array
    resolution: float
    origin: Array = (0.0, 0.0)  # type: ignore[assignment]
    unknown: str = "free"
    yaw: float = 0.0

    def __post_init__(self) -> None:
        data = checks.numeric_array("the costmap's data", self.data)
        if data.ndim != 2 or data.size == 0:
            raise SettingError(
                f"a costmap must be a non-empty 2-D array, not of shape {data.shape}"
            )
        check_cells(*data.shape)
        is_whole = data.dtype == np.uint8 or np.isin(data, range(256)).all()
        if data.dtype == np.bool_ or not is_whole:
            raise SettingError("a costmap holds integers from 0 to 255, and 254 is an obstacle")
        if data.dtype != np.uint8 or data.flags.writeable or not data.flags.c_contiguous:
            data = frozen(data.astype(np.uint8, copy=False))
        self._set(
            data=data,
            resolution=checks.number("resolution", self.resolution, 1e-3, 100),
            origin=checks.finite_array("origin", self.origin, 2),
            unknown=checks.choice("unknown", self.unknown, ("obstacle", "free")),
            yaw=checks.number("yaw", self.yaw),
        )

    @classmethod
    def from_grid(cls, grid: ArrayLike, cell_size: float = 1.0, resolution: float = 0.05) -> Self:
        """A 0/1 map, the right way up, with its lower left corner at (0, 0).

        Each of its cells is ``cell_size`` metres wide, and a whole number of costmap cells.
        """
        grid, cell_size = checks.grid(grid), checks.number("cell_size", cell_size, 1e-3, 1e3)
        split = max(1, round(cell_size / checks.number("resolution", resolution, 1e-3, 100)))
        check_cells(split * grid.shape[0], split * grid.shape[1])
        data = (grid[::-1] * LETHAL).repeat(split, axis=0).repeat(split, axis=1)
        return cls(data, cell_size / split, np.full(2, cell_size / split / 2))

    def obstacles(self) -> Array:
        """True for each cell that a robot may not cover."""
        return self.data >= LETHAL if self.unknown == "obstacle" else self.data == LETHAL

    def upright(self) -> Self:
        """The same ground on a grid with no yaw, which is what robots drive on.

        No obstacle is lost, and those that touched still touch. Cells beyond this map are unknown.
        """
        if self.yaw == 0:
            return self
        # Points are complex numbers x + iy, in cells from the lower left corner of either grid.
        turn, (rows, cols) = cmath.rect(1, self.yaw), self.data.shape
        cos, sin = abs(turn.real), abs(turn.imag)
        height, width = round(rows * cos + cols * sin), round(cols * cos + rows * sin)
        check_cells(height, width)
        old_centre, new_centre = complex(cols, rows) / 2, complex(width, height) / 2

        data = np.full((height, width), UNKNOWN, np.uint8)
        for row in range(height):
            old = (np.arange(width) + complex(0.5, row + 0.5) - new_centre) / turn + old_centre
            inside = (old.real >= 0) & (old.real < cols) & (old.imag >= 0) & (old.imag < rows)
            data[row, inside] = self.data[
                old.imag[inside].astype(int), old.real[inside].astype(int)
            ]
        for row in range(rows):  # Looking up centres alone would miss parts of thin walls.
            walls = np.flatnonzero(self.data[row] == LETHAL)[:, None] + 1j * row + _QUARTERS
            new = (walls - old_centre) * turn + new_centre
            new_rows, new_cols = new.imag.clip(0, height - 1), new.real.clip(0, width - 1)
            data[new_rows.astype(int), new_cols.astype(int)] = LETHAL

        half = complex(0.5, 0.5)
        shift = ((old_centre - half) * turn - (new_centre - half)) * self.resolution
        return replace(
            self, data=data, origin=np.add(self.origin, (shift.real, shift.imag)), yaw=0.0
        )

    def frame(self) -> Record:
        """The shape, origin and resolution, as one record for compiled code."""
        return np.array([(*self.data.shape, *self.origin, self.resolution)], FRAME)[0]

    def cells_at(self, points: ArrayLike) -> Array:
        """The fractional (row, col) of (x, y) points."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        offsets = np.asarray(points)[..., :2] - self.origin
        return offsets @ np.array([[-sin, cos], [cos, sin]]) / self.resolution
