"""Turns scenes into RGB frames. It needs no display."""

import numpy as np
import pygame

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.scene import Marks, Scene
from gym_gridnav.render.sprites import PAPER, SMALLEST_LABELLED, line_of_text, sprite

_USUAL_SIDE = 672  # pixels, for the longer side of the map
_LARGEST_SIDE = 1600
_LARGEST_CELL, _COMFORTABLE_CELL, _SMALLEST_RULED_CELL = 64, 8, 10
_NARROWEST_FRAME = 400
_BORDER = 6
_EDGE = (170, 174, 182)


class Renderer:
    """Draws scenes of up to ``shape`` cells, all in frames of one size."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        scale = _pixels_per_cell(max(shape))
        self._room = (max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale)))
        width = max(_NARROWEST_FRAME, self._room[1] + 2 * _BORDER)
        self._caption_height = max(30, width // 32)
        self._size = (width, self._caption_height + self._room[0] + _BORDER)
        self._painted: Scene | None = None

    def draw(self, scene: Scene) -> Array:
        """A new (height, width, 3) uint8 frame."""
        if not self._has_painted(scene):
            self._paint_background(scene)
        frame = self._background.copy()
        surface = pygame.image.frombuffer(frame.data, self._size, "RGB")
        for marks in scene.marks:
            self._draw_marks(surface, marks)
        self._draw_caption(surface, scene.caption)
        return frame

    def _has_painted(self, scene: Scene) -> bool:
        last = self._painted
        return (
            last is not None
            and last.palette == scene.palette
            and np.array_equal(last.cells, scene.cells)
        )

    def _paint_background(self, scene: Scene) -> None:
        rows, cols = scene.cells.shape
        scale = min(self._room[0] / rows, self._room[1] / cols)
        self._scale = int(scale) if scale >= 1 else scale
        picture = _paint_cells(scene, self._scale)
        height, width = picture.shape[:2]
        top = self._caption_height + (self._room[0] - height) // 2
        left = (self._size[0] - width) // 2
        self._corner = np.array([top, left])
        self._background = np.full((self._size[1], self._size[0], 3), PAPER, np.uint8)
        self._background[top - 1 : top + height + 1, left - 1 : left + width + 1] = _EDGE
        self._background[top : top + height, left : left + width] = picture
        self._painted = Scene(scene.cells.copy(), scene.palette)

    def _draw_marks(self, surface: pygame.Surface, marks: Marks) -> None:
        size = max(marks.min_pixels, round(marks.size * self._scale))
        size += (size + round(self._scale)) % 2  # so that it can sit in the middle of a cell
        places = np.reshape(marks.places, (-1, 2))
        centres = self._corner + (places + 0.5) * self._scale
        # A position far off the map must not overflow pygame's integers.
        corners = np.clip(centres - size / 2, -size, max(self._size)).round().astype(int)
        colours = np.broadcast_to(marks.colours, (len(places), 3)).tolist()
        labelled = marks.labels is not None and size >= SMALLEST_LABELLED
        labels = np.asarray(marks.labels).tolist() if labelled else [None] * len(places)
        stamps = [
            (sprite(marks.shape, size, tuple(colour), label), (left, top))
            for colour, label, (top, left) in zip(colours, labels, corners.tolist(), strict=True)
        ]
        surface.blits(stamps, doreturn=False)

    def _draw_caption(self, surface: pygame.Surface, caption: str) -> None:
        height, room = round(self._caption_height * 0.75), self._size[0] - 2 * _BORDER
        letters = line_of_text(caption, height)
        if (width := sum(letter.get_width() for letter in letters)) > room:
            letters = line_of_text(caption, max(8, height * room // width - 1))
        left = _BORDER
        for letter in letters:
            surface.blit(letter, (left, (self._caption_height - letter.get_height()) // 2))
            left += letter.get_width()


def _pixels_per_cell(longer_side: int) -> float:
    """A whole number wherever possible, so that all cells look alike."""
    if longer_side > _LARGEST_SIDE:
        return _LARGEST_SIDE / longer_side
    on_large_maps = min(_COMFORTABLE_CELL, max(1, _LARGEST_SIDE * 7 // 8 // longer_side))
    return min(_LARGEST_CELL, max(_USUAL_SIDE // longer_side, on_large_maps))


def _paint_cells(scene: Scene, scale: float) -> Array:
    palette = np.array(scene.palette, np.uint8)
    rows, cols = scene.cells.shape
    if scale < 1:
        whole = pygame.image.frombuffer(palette.take(scene.cells, axis=0).data, (cols, rows), "RGB")
        size = (max(1, int(cols * scale)), max(1, int(rows * scale)))
        return pygame.surfarray.array3d(pygame.transform.smoothscale(whole, size)).swapaxes(0, 1)
    side = int(scale)
    # One tile for each colour, with a faint rule along two of its sides.
    tiles = np.tile(palette[:, None, None], (1, side, side, 1))
    if side >= _SMALLEST_RULED_CELL:
        tiles[:, 0] = tiles[:, :, 0] = (palette * 0.92).astype(np.uint8)[:, None]
    return tiles[scene.cells].swapaxes(1, 2).reshape(rows * side, cols * side, 3)
