"""What the agent sees."""

import functools
from collections.abc import Callable

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.loop import Outputs
from gym_gridnav.core.batch.parts import Part
from gym_gridnav.core.jit.compiler import helper, inlined
from gym_gridnav.core.jit.intrinsics import flat, unsigned
from gym_gridnav.sim.minigrid.cells import (
    AGENT,
    COLOURS,
    EMPTY,
    KINDS,
    OPAQUE_BIT,
    PORTABLE_KINDS,
    SHOWN,
    UNSEEN,
)
from gym_gridnav.sim.minigrid.sprites import SPRITES, TILE
from gym_gridnav.sim.minigrid.state import MiniGridConfig, World, cell_at, offset

DIRECTION = Part.one_of("direction", 4)
_CELL_KINDS = len(KINDS), len(COLOURS), 4  # In the full grid, a state may be a direction.
_NAMED = 2  # That many colours and kinds tell every mission of a task from the others.


def observation_parts(config: MiniGridConfig) -> tuple[Part, ...]:
    side = config.view_size * (TILE if config.observation == "pixels" else 1)
    size = (config.width, config.height) if config.observation == "full" else (side, side)
    image = image_part(size, is_picture=config.observation == "pixels")
    if config.observation == "image":
        return (image,)
    codes = np.array([mission_codes(mission) for mission in config.missions])
    return image, DIRECTION, Part.text("mission", config.missions, codes)


def image_part(size: tuple[int, int], is_picture: bool) -> Part:
    return Part("image", (*size, 3), np.uint8, 255, kinds=None if is_picture else _CELL_KINDS)


@functools.lru_cache(maxsize=4096)
def mission_codes(mission: str) -> Array:
    """One-hot codes of the first two colours, and the first two kinds of thing, that it names."""
    codes = []
    for known in (COLOURS, PORTABLE_KINDS):
        named = [word for word in mission.split() if word in known] + [""] * _NAMED
        codes += [word == each for word in named[:_NAMED] for each in known]
    return np.array(codes, np.float32)


@functools.cache
def observer(observation: str, size: int) -> Callable[[World, Outputs], None]:
    """With the view's size a constant, its loops unroll."""
    draw = {"full": _draw_grid, "pixels": _draw_pixels}.get(observation, draw_view)

    def image_alone(world: World, out: Outputs) -> None:
        draw_view(world, flat(out[0]), size)

    def with_mission(world: World, out: Outputs) -> None:
        draw(world, flat(out[0]), size)
        out[1][0], out[2][0] = world.agent.direction, world.agent.mission

    observe = image_alone if observation == "image" else with_mission
    observe.__name__ = observe.__qualname__ = f"{observation}_{size}"
    return helper(observe)


@inlined
def draw_view(world: World, out: Array, size: int) -> None:
    """The agent stands in the middle of the last row, looks up, and shows what it carries.

    Sight spreads along a row through clear cells, and from each of those to the three ahead.
    """
    agent, cells = world.agent, world.cells
    ahead, right = offset(world, agent.direction), offset(world, agent.direction + 1)
    start, seen = agent.cell - size // 2 * right, 1 << size // 2
    out[: 3 * size * size] = UNSEEN
    sees_all = -int(world.settings.see_through_walls)
    for depth in range(size):
        if not seen | sees_all:
            break
        opaque = 0
        for across in range(size):
            opaque |= (int(cells[unsigned(start + across * right)]) >> OPAQUE_BIT & 1) << across
        lit = _spread(seen, ~opaque & (1 << size) - 1, size)
        beside = lit | lit << 1 | lit >> 1
        shown = seen | beside | sees_all
        for across in range(size):
            cell = int(cells[unsigned(start + across * right)]) & -(shown >> across & 1)
            _write(out, across * size + size - 1 - depth, cell)
        start, seen = start + ahead, beside
    _write(out, size // 2 * size + size - 1, agent.hand)


@inlined
def _spread(seen: int, clear: int, size: int) -> int:
    """The runs of bits in ``clear`` that have a bit in ``seen``."""
    lit, reach = seen & clear, 1
    upwards = (lit + clear ^ clear) & clear  # A carry runs to the end of each run.
    while reach < size:
        lit |= lit >> reach & clear
        clear, reach = clear & clear >> reach, 2 * reach
    return lit | upwards


@helper
def _write(out: Array, index: int, cell: int) -> None:
    shown = cell & SHOWN
    for channel in range(3):
        out[unsigned(3 * index + channel)] = shown >> 8 * channel & 255


@helper
def _draw_grid(world: World, out: Array, _: int) -> None:
    agent, height = world.agent, world.settings.height
    for x in range(world.settings.width):
        column = cell_at(world, x, 0)
        for y in range(height):
            _write(out, x * height + y, int(world.cells[unsigned(column + y)]))
    x, y = divmod(agent.cell - world.settings.origin, world.settings.stride)
    _write(out, x * height + y, AGENT | agent.direction << 16)


@inlined
def _draw_pixels(world: World, out: Array, size: int) -> None:
    view, line = world.scratch, 3 * TILE
    draw_view(world, view, size)
    own = 3 * (size // 2 * size + size - 1)
    view[own] = AGENT if view[own] == EMPTY else view[own]
    for row in range(size):
        for col in range(size):
            at = 3 * (col * size + row)
            sprite = SPRITES[view[at], view[at + 1], view[at + 2]]
            for y in range(TILE):
                first = ((row * TILE + y) * size + col) * line
                for byte in range(line):
                    out[unsigned(first + byte)] = sprite[y, byte]
