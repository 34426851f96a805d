"""The three observations."""

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.parts import Part
from gym_gridnav.core.grid.painting import paint
from gym_gridnav.core.grid.windows import copy_bytes, copy_window
from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.core.jit.intrinsics import flat
from gym_gridnav.sim.tiles.legend import HERO
from gym_gridnav.sim.tiles.state import World


def observation_part(
    kind: str, cells: tuple[int, int], pixels: tuple[int, ...], radius: int, tile_count: int
) -> Part:
    if kind == "pixels":
        return Part(kind, pixels, np.uint8, 255)
    side = 2 * radius + 1
    shape = cells if kind == "tiles" else (side, side)
    return Part(kind, shape, np.uint8, tile_count - 1, kinds=tile_count)


@helper
def _hero_id(world: World) -> int:
    return HERO + (world.hero.keys != 0)


@helper
def observe_pixels(world: World, observation: tuple[Array]) -> None:
    colours, legend, margin = world.scratch.colours, world.tables.legend, world.settings.margin
    for row in range(world.hero.rows):
        line = world.tiles[row + margin][margin:]
        for col in range(world.hero.cols):
            colours[row, col] = legend[line[col]].colour
    colours[world.position[0], world.position[1]] = legend[HERO].colour
    paint(observation[0], colours, world.hero.rows, world.hero.cols)


@helper
def observe_tiles(world: World, observation: tuple[Array]) -> None:
    tiles, margin = observation[0], world.settings.margin
    for row in range(len(tiles)):
        copy_bytes(tiles[row], world.tiles[row + margin][margin:-margin])
    tiles[world.position[0], world.position[1]] = _hero_id(world)


@helper
def observe_window(world: World, observation: tuple[Array]) -> None:
    window, stride = observation[0], world.tiles.shape[1]
    radius = len(window) // 2
    corner = world.hero.cell - radius * stride - radius
    copy_window(flat(window), 0, flat(world.tiles), corner, stride, len(window))
    window[radius, radius] = _hero_id(world)
