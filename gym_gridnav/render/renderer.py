"""Turns scenes into RGB frames. It needs no display."""

import numpy as np
import pygame
from numpy.typing import ArrayLike

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.scene import Lines, Marks, Scene
from gym_gridnav.render.background import as_surface, paint_cells, wall_width
from gym_gridnav.render.stamps import draw_marks
from gym_gridnav.render.text import INK, write

_USUAL_SIDE = 672  # pixels, for the longer side of the map
_LARGEST_SIDE = 1600
_USUAL_CELL, _LARGEST_CELL = 64, 128
_NARROWEST_FRAME = 400
_BORDER = 8
_WHITE, _EDGE = 255, (170, 174, 182)


class Renderer:
    """Draws scenes, all in frames of the size that the first one needs."""

    def __init__(self) -> None:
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
        blank = slice(self._caption_height - 4)
        frame[blank] = self._background[blank]  # Nothing that overhangs may hide the caption.
        room = pygame.Rect(_BORDER, 0, self._size[0] - 2 * _BORDER, self._caption_height)
        write(surface, scene.caption, room, round(room.height * 0.75), INK)
        return frame

    def _choose_size(self, scene: Scene) -> None:
        rows, cols = scene.largest or scene.shape
        scale = (
            _USUAL_SIDE / max(rows, cols) if scene.continuous else _pixels_per_cell(max(rows, cols))
        )
        self._room = (max(1, round(rows * scale)), max(1, round(cols * scale)))
        width = max(_NARROWEST_FRAME, self._room[1] + 2 * _BORDER)
        self._caption_height = max(34, width // 32)
        self._size = (width, self._caption_height + self._room[0] + _BORDER)

    def _has_painted(self, scene: Scene) -> bool:
        last = self._painted
        return (
            last is not None
            and last.palette == scene.palette
            and np.array_equal(last.cells, scene.cells)
        )

    def _paint_background(self, scene: Scene) -> None:
        rows, cols = scene.shape
        scale = min(self._room[0] / rows, self._room[1] / cols, _LARGEST_CELL)
        self._scale = scale if scale < 1 or scene.continuous else int(scale)
        picture = paint_cells(scene, self._scale)  # Its outer walls may reach into the border.
        width, height = picture.get_size()
        top = self._caption_height + (self._room[0] - height) // 2
        left = (self._size[0] - width) // 2
        inset = (wall_width(scene, self._scale) + self._scale) / 2
        self._first_centre = np.array([top + inset, left + inset])
        self._background = np.full((self._size[1], self._size[0], 3), _WHITE, np.uint8)
        surface = as_surface(self._background)
        pygame.draw.rect(surface, _EDGE, (left - 1, top - 1, width + 2, height + 2), 1)
        surface.blit(picture, (left, top))
        self._painted = Scene(scene.cells.copy(), scene.palette)

    def _pixels(self, places: ArrayLike) -> Array:
        """(row, col) in the frame. A place far off the map must not overflow pygame's integers."""
        pixels = np.asarray(places).reshape(-1, 2) * float(self._scale) + self._first_centre
        return np.maximum(np.minimum(pixels, 9999), -9999)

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


def _pixels_per_cell(longer_side: int) -> float:
    """A whole number wherever possible, so that all cells look alike."""
    if longer_side > _LARGEST_SIDE:
        return _LARGEST_SIDE / longer_side
    if longer_side > _LARGEST_SIDE // 4:
        return _LARGEST_SIDE // longer_side
    on_large_maps = min(8, _LARGEST_SIDE * 7 // 8 // longer_side)
    return min(_USUAL_CELL, max(_USUAL_SIDE // longer_side, on_large_maps))
