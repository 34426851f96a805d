"""How games on tiles look: as their pixel observations do, but with shapes."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.scene import Colour, Marks, Scene, Shape, brightness

_NIGHT: Colour = (28, 30, 38)
_HALO: Colour = (225, 232, 255)
_SIZES = {Shape.SQUARE: 1.0, Shape.ROPE: 1.0, Shape.DISC: 0.7}


class Look(Protocol):
    @property
    def rgb(self) -> Colour: ...
    @property
    def shape(self) -> str: ...


def looks_scene(size: tuple[int, int], groups: Sequence[tuple[Look, Array]], caption: str) -> Scene:
    """Squares become cells of the background, unless they have to cover a shape."""
    cells, covered = np.zeros((2, *size), np.uint8)
    palette, marks = [_NIGHT], []
    for look, places in groups:
        shape, where = Shape.named(look.shape), (places[:, 0], places[:, 1])
        if shape is Shape.SQUARE and len(palette) < 256 and not covered[where].any():
            cells[where] = len(palette)
            palette.append(look.rgb)
            continue
        covered[where] = True
        if shape is Shape.DISC and brightness(look.rgb) < 60:
            marks.append(Marks(shape, places, _HALO, 0.86, 9))  # It would not show in the dark.
        marks.append(Marks(shape, places, look.rgb, _SIZES.get(shape, 0.88), 5))
    return Scene(cells, palette, marks, caption)
