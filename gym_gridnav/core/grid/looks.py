"""How games on tiles look: shapes in their own colours, on a light floor."""

import functools
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.scene import FLOOR, WALL, Colour, Marks, Scene, Shape, brightness

_GREY_WALL: Colour = (155, 155, 155)
_GOLD: Colour = (240, 170, 10)
_BRIGHTEST = 190  # Anything brighter would not show on the floor.
_SIZES = {Shape.SQUARE: 1.0, Shape.ROPE: 1.0, Shape.DISC: 0.7}


class Look(Protocol):
    @property
    def rgb(self) -> Colour: ...
    @property
    def shape(self) -> str: ...


class TileLook(NamedTuple):
    name: str
    rgb: Colour
    shape: str = "square"


def looks_scene(size: tuple[int, int], groups: Sequence[tuple[Look, Array]], caption: str) -> Scene:
    """Squares become cells of the background, unless they have to cover a shape."""
    cells, covered = np.zeros((2, *size), np.uint8)
    palette, marks = [FLOOR], []
    for look, places in groups:
        shape, where = Shape.named(look.shape), (places[:, 0], places[:, 1])
        colour = _on_the_floor(look.rgb, shape)
        if shape is Shape.SQUARE and len(palette) < 256 and not covered[where].any():
            cells[where] = len(palette)
            palette.append(colour)
            continue
        covered[where] = True
        marks.append(Marks(shape, places, colour, _SIZES.get(shape, 0.88), 5))
    return Scene(cells, palette, marks, caption)


@functools.lru_cache(maxsize=1024)
def _on_the_floor(rgb: Colour, shape: Shape) -> Colour:
    """Pixel observations have a black floor, and their colours were chosen for that."""
    if rgb == _GREY_WALL and shape is Shape.SQUARE:
        return WALL
    if min(rgb) > _BRIGHTEST and shape is Shape.STAR:
        return _GOLD
    share = min(1, _BRIGHTEST / max(1, brightness(rgb)))
    return int(rgb[0] * share), int(rgb[1] * share), int(rgb[2] * share)
