"""Observations of whatever objects a game shows."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

import numpy as np

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import GridnavError, SettingError
from gym_gridnav.core.grid.painting import pack, paint, pixel_shape
from gym_gridnav.sim.objects.world import Cell, GridObject
from gym_gridnav.sim.tiles.config import OBSERVATIONS
from gym_gridnav.sim.tiles.legend import OUTSIDE
from gym_gridnav.sim.tiles.observe import observation_part

_LAYER = attrgetter("layer")


class Observer:
    """``tile_names`` gives the ids, and starts with the floor and the outside."""

    def __init__(
        self, kind: str, size: Cell, tile_names: Sequence[str], radius: int, pixel_size: object
    ) -> None:
        self._kind = checks.choice("observation", kind, OBSERVATIONS)
        self.size, self._radius = size, checks.radius(radius)
        self._ids = {name: index for index, name in enumerate(tile_names)}
        if kind != "pixels" and len(tile_names) > 256:
            raise SettingError("tile observations can tell at most 256 names apart")
        pixels = pixel_shape(pixel_size, size)
        self.part = observation_part(kind, size, pixels, radius, len(tile_names))

    def layered(self, size: Sequence[int], objects: Iterable[GridObject]) -> list[GridObject]:
        """What ``get_gridstate`` returned, checked and with the lowest layer first."""
        if tuple(size) != self.size:
            raise GridnavError(f"the grid's size must stay {self.size}, but is now {tuple(size)}")
        rows, cols = self.size
        ordered = sorted(objects, key=_LAYER)
        for thing in ordered:
            row, col = thing.pos
            if not (0 <= row < rows and 0 <= col < cols):
                raise GridnavError(f"{thing} is outside the grid of {self.size}")
        return ordered

    def observe(self, objects: list[GridObject], hero: GridObject) -> Array:
        if self._kind == "pixels":
            colours, pixels = np.zeros(self.size, np.uint32), np.empty(self.part.shape, np.uint8)
            cells = colours.data  # quicker to write to than the array
            for thing in objects:
                cells[thing.pos] = pack(thing.rgb)
            paint(pixels, colours, *self.size)
            return pixels
        tiles = np.zeros(self.size, np.uint8)
        cells = tiles.data
        for thing in objects:
            if thing.name not in self._ids:
                raise GridnavError(
                    f"{thing.name!r} is not in the first state: list it in tile_names"
                )
            cells[thing.pos] = self._ids[thing.name]
        if self._kind == "tiles":
            return tiles
        (row, col), side = hero.pos, 2 * self._radius + 1
        padded = np.full((self.size[0] + side - 1, self.size[1] + side - 1), OUTSIDE, np.uint8)
        padded[self._radius : -self._radius, self._radius : -self._radius] = tiles
        return padded[row : row + side, col : col + side].copy()
