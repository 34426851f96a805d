"""How large things are drawn, and in which ink: what both back ends agree on."""

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.scene import INK, PAPER, Scene, brightness

SMALLEST_LABELLED = 16  # pixels

_USUAL_SIDE, _LARGEST_SIDE = 672, 1600  # pixels, for the longer side of the map
_USUAL_CELL = 64


def usual_scale(scene: Scene) -> float:
    """Pixels for each cell: a whole number wherever possible, so that all cells look alike."""
    longer_side = round(max(scene.extent))
    if scene.continuous:
        return _USUAL_SIDE / longer_side
    if longer_side > _LARGEST_SIDE:
        return _LARGEST_SIDE / longer_side
    if longer_side > _LARGEST_SIDE // 4:
        return _LARGEST_SIDE // longer_side
    on_large_maps = min(8, _LARGEST_SIDE * 7 // 8 // longer_side)
    return min(_USUAL_CELL, max(_USUAL_SIDE // longer_side, on_large_maps))


def label_height(label: str) -> float:
    """As a share of its mark's size."""
    return min(0.8, 1.75 / (len(label) + 0.3))


def inks_for(colours: Array, is_hollow: bool) -> Array:
    """Of the labels on marks of these colours."""
    dark = brightness(colours)[:, None] < 150
    return np.where(dark, colours, colours * 2 // 3) if is_hollow else np.where(dark, PAPER, INK)
