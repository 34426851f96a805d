"""What gets drawn, as plain data: the only thing that a family and the renderer share.

Places are (row, col) in cells and may be fractional; (0, 0) is the centre of the top left cell.
"""

import colorsys
import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import SettingError

type Colour = tuple[int, int, int]
type Window = tuple[float, float, float, float]  # top, left, and one past bottom and right

FLOOR: Colour = (250, 250, 247)
WALL: Colour = (62, 68, 81)
ALARM: Colour = (230, 0, 18)
INK: Colour = (36, 40, 48)
PAPER: Colour = (255, 255, 255)
_HEAT = np.array([(255, 244, 190), (253, 190, 90), (240, 100, 45), (170, 20, 60), (90, 0, 90)])
_HEAT_SHADES = 48
_LUMA = np.array([0.299, 0.587, 0.114])


class Shape(Enum):
    SQUARE = "square"
    FRAME = "frame"  # a hollow square
    DISC = "disc"
    RING = "ring"
    STAR = "star"
    KEY = "key"
    DOOR = "door"
    ARCH = "arch"  # a door without a keyhole
    ROPE = "rope"

    @classmethod
    def named(cls, name: object) -> Shape:
        return _SHAPES[checks.choice("shape", getattr(name, "value", name), _SHAPES)]


_SHAPES = {shape.value: shape for shape in Shape}


@dataclass(frozen=True)
class Marks:
    """Any number of one shape, ``size`` cells wide but never under ``min_pixels``."""

    shape: Shape
    places: ArrayLike  # (marks, 2)
    colours: ArrayLike  # (marks, 3), or one colour for all
    size: float = 0.9
    min_pixels: int = 7
    labels: ArrayLike | None = None  # (marks,), written on marks that are large enough


@dataclass(frozen=True)
class Lines:
    """A line through some places, ``width`` pixels wide."""

    places: ArrayLike  # (points, 2)
    colour: Colour
    width: int = 1
    closed: bool = False
    fill: Colour | None = None


@dataclass(frozen=True)
class Ramp:
    """The key of a heat map: colours for the numbers from 1 up, on a logarithmic scale."""

    label: str
    colours: Sequence[Colour]
    highest: int


@dataclass(frozen=True)
class Scene:
    cells: Array  # (rows, cols) uint8 indexes into the palette
    palette: Sequence[Colour] = (FLOOR, WALL)
    marks: Sequence[Marks | Lines] = ()  # drawn in order
    caption: str = ""
    # If so, ``cells`` has shape (2 rows + 1, 2 cols + 1), and its even rows and columns are lines.
    thin_walls: bool = False
    largest: tuple[int, int] | None = None  # the most rows and columns that later scenes can have
    continuous: bool = False  # The cells only sample a world, so they need not be whole pixels.
    backdrop: Sequence[Lines] = ()  # under the marks; drawn once for as long as it is the same list
    window: Window | None = None  # the only cells to show
    ramp: Ramp | None = None

    @property
    def shape(self) -> tuple[int, int]:
        rows, cols = self.cells.shape
        return (rows // 2, cols // 2) if self.thin_walls else (rows, cols)

    @property
    def extent(self) -> tuple[float, float]:
        """The rows and columns that pictures need room for."""
        if self.window is None:
            return self.largest or self.shape
        top, left, bottom, right = self.window
        return bottom - top, right - left

    def within(self, region: Any) -> Scene:
        """Only a user's (top, left, bottom, right), which are all included; or for None, all."""
        if region is None:
            return self
        if np.shape(region) != (4,):
            raise SettingError(f"region must be (top, left, bottom, right), not {region!r}")
        rows, cols = self.shape
        top = checks.integer("the region's top", region[0], 0, rows - 1)
        left = checks.integer("the region's left", region[1], 0, cols - 1)
        bottom = min(rows, 1 + checks.integer("the region's bottom", region[2], top))
        right = min(cols, 1 + checks.integer("the region's right", region[3], left))
        return replace(self, window=(top, left, bottom, right))


def heat_map(grid: Array, counts: Array, label: str) -> dict[str, Any]:
    """The fields of a scene that shade each free cell of a map by its count."""
    highest, stops = max(2, int(counts.max())), np.linspace(0, len(_HEAT) - 1, _HEAT_SHADES)
    channels = [np.interp(stops, np.arange(len(_HEAT)), x).astype(int).tolist() for x in _HEAT.T]
    colours: list[Any] = list(zip(*channels, strict=True))
    shades = (_HEAT_SHADES * np.log(counts.clip(1)) / np.log(highest)).clip(max=_HEAT_SHADES - 1)
    cells = np.where((counts > 0) & (grid == 0), 2 + shades, grid).astype(np.uint8)
    return {
        "cells": cells,
        "palette": (FLOOR, WALL, *colours),
        "ramp": Ramp(label, colours, highest),
    }


def brightness(colours: ArrayLike) -> Any:
    """From 0 to 255, for a colour or for each of several."""
    return np.dot(colours, _LUMA)


def distinct_colours(count: int) -> Array:
    """(count, 3) colours, the first ones furthest apart. None looks like ``ALARM`` or the map."""
    table = _colour_table()
    return table[np.arange(count) % len(table)]


@functools.cache
def _colour_table() -> Array:
    # Golden-ratio steps spread hues evenly for any count; shades tell close hues apart.
    shades = ((0.80, 0.80), (0.85, 0.92), (0.90, 0.62), (0.50, 0.90), (0.55, 0.70))
    colours = []
    for index in range(1000):
        hue = 0.06 + 0.85 * ((0.62 + 0.618034 * index) % 1)
        saturation, value = shades[index % len(shades)]
        colours.append(colorsys.hsv_to_rgb(hue, saturation, value - index / 10_000))
    return (np.array(colours) * 255).round().astype(np.uint8)
