"""The map that a robot drives on."""

import cmath
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array, Record, frozen
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.limits import check_cells
from gym_gridnav.core.plain import Plain
from gym_gridnav.sim.robot.collision import FRAME, LETHAL, UNKNOWN

# The centres of a cell's quarters, as x + iy. Those of cells that touch are under one cell apart.
_QUARTERS = np.array([1 + 1j, 1 + 3j, 3 + 1j, 3 + 3j]) / 4


@dataclass(frozen=True, eq=False)
class Costmap(Plain):
    """Cells of ``resolution`` metres: rows run along y and columns along x.

    ``origin`` is the (x, y) of the centre of cell (0, 0). The value 254 is an obstacle, and 0 is
    free. 255 is unknown, and blocks a robot unless its environment has ``unknown="free"``.
    """

    FORMAT = "gridnav/costmap"

    data: Array
    resolution: float
    origin: Array = (0.0, 0.0)  # type: ignore[assignment]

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

    def turned(self, angle: float, pivot: tuple[float, float]) -> Self:
        """The same ground after turning it anticlockwise about an (x, y), on a new upright grid.

        No obstacle is lost, and those that touched still touch. Cells beyond this map are unknown.
        """
        # Points are complex numbers x + iy, in cells from the lower left corner of either grid.
        turn, (rows, cols) = cmath.rect(1, angle), self.data.shape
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

        half, fixed = complex(0.5, 0.5), complex(*pivot)
        centre = complex(*self.origin) + (old_centre - half) * self.resolution
        origin = (centre - fixed) * turn + fixed - (new_centre - half) * self.resolution
        return type(self)(data, self.resolution, np.array([origin.real, origin.imag]))

    def frame(self) -> Record:
        return np.array([(*self.data.shape, *self.origin, self.resolution)], FRAME)[0]

    def cells_at(self, points: ArrayLike) -> Array:
        """The fractional (row, col) of (x, y) points."""
        return (np.asarray(points)[..., 1::-1] - self.origin[::-1]) / self.resolution
