"""An obstacle map with what follows from it: legal moves and connected regions."""

from typing import NamedTuple, Self

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.grid.distances import UNSEEN, flood
from gym_gridnav.core.grid.moves import fill_exits
from gym_gridnav.core.jit.compiler import helper, inlined, kernel
from gym_gridnav.core.jit.intrinsics import flat

_FACTS = record_type(
    margin=np.int64,
    rows=np.int64,  # A map may be smaller than its arrays; the rest of them is obstacles.
    cols=np.int64,
    directions=np.int64,
    cut_corners=np.bool_,
    free=np.int64,  # how many cells are
    largest=np.int64,  # the largest region
    reach=np.int64,  # at least half the longest shortest path, and at most all of it
)


class Terrain(NamedTuple):
    """A batch of maps, each inside a margin of obstacles that spares all tests for the edge.

    A region is named by where its cells begin in ``free_cells``.
    """

    facts: Record  # (maps,)
    blocked: Array  # (maps, rows + 2 margins, cols + 2 margins)
    exits: Array  # (maps, cells)
    region: Array  # (maps, cells)
    region_size: Array  # (maps, cells), indexed by region
    free_cells: Array  # (maps, cells), region after region

    @classmethod
    def blank(
        cls, maps: int, shape: tuple[int, int], directions: int, cut_corners: bool, margin: int
    ) -> Self:
        blocked = np.ones((maps, shape[0] + 2 * margin, shape[1] + 2 * margin), np.uint8)
        per_cell = (maps, blocked[0].size)
        return cls(
            facts=np.array([(margin, *shape, directions, cut_corners, 0, 0, 0)] * maps, _FACTS),
            blocked=blocked,
            exits=np.zeros(per_cell, np.uint8),
            region=np.zeros(per_cell, np.int32),
            region_size=np.zeros(per_cell, np.int32),
            free_cells=np.zeros(per_cell, np.uint32),
        )

    @classmethod
    def of(
        cls, grid: Array, directions: int = 4, cut_corners: bool = False, margin: int = 1
    ) -> Self:
        """A batch of one checked grid."""
        terrain = cls.blank(1, (grid.shape[0], grid.shape[1]), directions, cut_corners, margin)
        terrain.load(0, grid)
        return terrain

    @property
    def stride(self) -> int:
        return self.blocked.shape[2]

    @property
    def margin(self) -> int:
        return self.facts.item(0)[0]

    def grid(self, index: int) -> Array:
        """A view of one map without its margin."""
        margin, rows, cols, *_ = self.facts.item(index)
        return self.blocked[index, margin : margin + rows, margin : margin + cols]

    def load(self, index: int, grid: Array) -> None:
        if grid.shape != self.grid(index).shape:
            self.facts["rows"][index], self.facts["cols"][index] = grid.shape
            self.blocked[index] = 1
        self.grid(index)[:] = grid
        survey(self.selected(index))

    def selected(self, index: int) -> Self:
        """One map's arrays, without the batch axis."""
        return type(self)(*(array[index] for array in self))

    def cells_at(self, positions: Array) -> Array:
        """The numbers of (row, col) positions."""
        return positions[..., 0] * self.stride + positions[..., 1] + self.margin * (self.stride + 1)

    def positions_of(self, cells: Array) -> Array:
        positions = np.empty((*cells.shape, 2), np.int64)
        np.divmod(cells, self.stride, out=(positions[..., 0], positions[..., 1]))
        positions -= self.margin
        return positions


@inlined
def interior(terrain: Terrain) -> Array:
    """One selected map without its margin."""
    margin = terrain.facts.margin
    return terrain.blocked[margin:-margin, margin:-margin]


@helper
def stride_of(terrain: Terrain) -> int:
    return terrain.blocked.shape[1]


@kernel
def survey(terrain: Terrain) -> None:
    """Work out everything else about one selected map from its ``blocked`` cells."""
    facts, region = terrain.facts, terrain.region
    fill_exits(terrain.exits, terrain.blocked, facts.directions, facts.cut_corners)
    blocked = flat(terrain.blocked)
    region[:] = UNSEEN
    facts.free = facts.largest = facts.reach = terrain.region_size[0] = 0
    for cell in range(len(blocked)):
        if region[cell] != UNSEEN or blocked[cell]:
            continue
        first = facts.free
        members = terrain.free_cells[first:]
        size = flood(terrain.exits, stride_of(terrain), cell, region, members)
        facts.reach = max(facts.reach, region[members[size - 1]])
        for member in members[:size]:
            region[member] = first
        terrain.region_size[first] = size
        if size > terrain.region_size[facts.largest]:
            facts.largest = first
        facts.free += size
