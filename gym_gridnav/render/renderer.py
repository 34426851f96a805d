"""Turns scenes into RGB frames. It needs no display."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pygame
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.scene import INK, Lines, Marks, Scene
from gym_gridnav.render.background import as_surface, paint_cells, wall_width
from gym_gridnav.render.sizes import usual_scale
from gym_gridnav.render.stamps import draw_marks
from gym_gridnav.render.text import write

_LARGEST_CELL = 128  # unless a size is asked for
_SMALLEST_FRAME, _NARROWEST_FRAME, _LARGEST_FRAME = 64, 400, 8192
_MOST_UNUSED = 0.1  # the share of a size that is given up for cells of whole pixels
_BORDER = 8
_FAR = 100_000  # pixels; a place far off the map must not overflow pygame's integers
_WHITE, _EDGE = 255, (170, 174, 182)


def room_in(size: tuple[int, int]) -> tuple[int, int]:
    """For the map, in a frame without a caption."""
    return size[0] - 2 * _BORDER, size[1] - 2 * _BORDER


class Renderer:
    """Draws scenes, all in frames of one size.

    ``size`` is a frame's longer side in pixels, or its height and width. By default it is what the
    first scene needs.
    """

    def __init__(self, size: object = None, caption: bool = True) -> None:
        self._asked = None
        if size is not None:
            self._asked = checks.integer_pair("size", size, _SMALLEST_FRAME)
            checks.integer("size", max(self._asked), high=_LARGEST_FRAME)
        self._is_exact, self._has_caption = np.ndim(size) > 0, checks.flag("caption", caption)  # type: ignore[arg-type]
        self._painted: Scene | None = None

    def draw(self, scene: Scene) -> Array:
        """A new (height, width, 3) uint8 frame."""
        if self._painted is None:
            self._choose_size(scene)
        if not self._has_painted(scene):
            self._paint_background(scene)
        frame = self._background.copy()
        surface = as_surface(frame)
        for marks in scene.marks:
            if isinstance(marks, Lines):
                self._draw_lines(surface, marks)
            else:
                self._draw_marks(frame, marks)
        for margin in self._margins:
            frame[margin] = self._background[margin]
        if self._has_caption:
            room = pygame.Rect(_BORDER, 0, self._size[1] - 2 * _BORDER, self._top)
            write(surface, scene.caption, room, round(room.height * 0.75), INK)
        return frame

    def _choose_size(self, scene: Scene) -> None:
        (rows, cols), scale = scene.extent, usual_scale(scene)
        if self._asked is None:
            self._room = (max(1, round(rows * scale)), max(1, round(cols * scale)))
            width = max(_NARROWEST_FRAME * self._has_caption, self._room[1] + 2 * _BORDER)
            self._top = max(34, width // 32) if self._has_caption else _BORDER
            self._size = (self._top + self._room[0] + _BORDER, width)
            return
        height, width = self._asked
        self._top = max(min(34, width // 8), width // 32) if self._has_caption else _BORDER
        room = (height - self._top - _BORDER, width - 2 * _BORDER)
        if not self._is_exact:
            scale = min(room[0] / rows, room[1] / cols)
            room = (max(1, round(rows * scale)), max(1, round(cols * scale)))
        self._room, self._size = room, (self._top + room[0] + _BORDER, room[1] + 2 * _BORDER)

    def _has_painted(self, scene: Scene) -> bool:
        last = self._painted
        return (
            last is not None
            and (last.palette, last.window) == (scene.palette, scene.window)
            and last.backdrop is scene.backdrop
            and np.array_equal(last.cells, scene.cells)
        )

    def _paint_background(self, scene: Scene) -> None:
        top, left, bottom, right = scene.window or (0, 0, *scene.shape)
        scale = min(self._room[0] / (bottom - top), self._room[1] / (right - left))
        scale = scale if self._asked else min(scale, _LARGEST_CELL)
        whole = int(scale + 1e-6)
        is_near = self._asked is None or whole >= (1 - _MOST_UNUSED) * scale
        self._scale = scale = whole if whole and is_near and not scene.continuous else scale
        wall = wall_width(scene, scale) if scale == whole else 0  # It may reach into the border.
        height, width = (max(1, int(x * scale + 1e-6)) + wall for x in (bottom - top, right - left))
        y, x = self._top + (self._room[0] - height) // 2, (self._size[1] - width) // 2
        corner = np.rint([y - top * scale, x - left * scale])  # of the whole map
        self._first_centre = corner + (wall + scale) / 2

        self._background = np.full((*self._size, 3), _WHITE, np.uint8)
        surface = as_surface(self._background)
        pygame.draw.rect(surface, _EDGE, (x - 1, y - 1, width + 2, height + 2), 1)
        surface.set_clip((x, y, width, height))
        first = np.maximum(0, [math.floor(top), math.floor(left)])
        seen = scene.cells[first[0] : math.ceil(bottom), first[1] : math.ceil(right)]
        picture = paint_cells(scene if scene.window is None else replace(scene, cells=seen), scale)
        surface.blit(picture, (corner + first * scale)[::-1].round().tolist())
        for lines in scene.backdrop:
            self._draw_lines(surface, lines)
        # Nothing may hide the caption, or stray out of a window.
        self._margins: list[Any] = [np.s_[: self._top - 4]] * self._has_caption
        if scene.window is not None:
            self._margins = [np.s_[:y], np.s_[y + height :], np.s_[:, :x], np.s_[:, x + width :]]
        self._painted = replace(scene, cells=scene.cells.copy(), marks=())

    def _pixels(self, places: ArrayLike) -> Array:
        """(row, col) in the frame."""
        pixels = np.asarray(places).reshape(-1, 2) * float(self._scale) + self._first_centre
        return np.maximum(np.minimum(pixels, _FAR), -_FAR)

    def _draw_lines(self, surface: pygame.Surface, lines: Lines) -> None:
        points = self._pixels(lines.places)[:, ::-1].tolist()
        if len(points) < 2:
            return
        if lines.fill is not None:
            pygame.draw.polygon(surface, lines.fill, points)
        # Not aalines: on a surface of 24 bits, the original pygame's reads out of bounds.
        pygame.draw.lines(surface, lines.colour, lines.closed, points, lines.width)

    def _draw_marks(self, frame: Array, marks: Marks) -> None:
        size = max(marks.min_pixels, round(marks.size * self._scale))
        size += (size + round(self._scale)) % 2  # so that it can sit in the middle of a cell
        corners = np.rint(self._pixels(marks.places) - size / 2).astype(np.int64, order="C")
        draw_marks(frame, marks, corners, size)
