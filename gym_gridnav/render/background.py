"""The cells of a scene as pixels."""

import numpy as np
import pygame

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.scene import Scene

_SMALLEST_RULED_CELL = 10  # pixels


def as_surface(frame: Array) -> pygame.Surface:
    """A surface on the very pixels of an RGB array, if they are contiguous."""
    size = (frame.shape[1], frame.shape[0])
    return pygame.image.frombuffer(np.ascontiguousarray(frame).data, size, "RGB")


def wall_width(scene: Scene, scale: float) -> int:
    """The pixels that a scene's last thin wall adds to the size of its cells."""
    return max(1, int(scale) // 9) if scene.thin_walls else 0


def paint_cells(scene: Scene, scale: float) -> pygame.Surface:
    """A picture with ``scale`` pixels for each cell."""
    palette = np.array(scene.palette, np.uint8)
    rows, cols = scene.shape
    side = int(scale)
    if side < 1 + scene.thin_walls or scene.continuous or side != scale:
        return _resampled(scene, (max(1, int(cols * scale)), max(1, int(rows * scale))))
    if scene.thin_walls:
        wall = wall_width(scene, scale)
        down, across = (np.resize([wall, side - wall], count) for count in scene.cells.shape)
        return as_surface(palette.take(scene.cells.repeat(across, 1), 0).repeat(down, 0))
    lines = scene.cells.repeat(side, axis=1)
    plain = palette.take(lines, axis=0)
    if side < _SMALLEST_RULED_CELL:
        return as_surface(plain.repeat(side, axis=0))
    # A faint rule, a little nearer to grey, runs along the top and the left of each cell.
    ruled = (palette * 0.88 + 12).astype(np.uint8).take(lines, axis=0)
    plain[:, ::side] = ruled[:, ::side]
    picture = plain.repeat(side, axis=0)
    picture[::side] = ruled
    return as_surface(picture)


def _resampled(scene: Scene, size: tuple[int, int]) -> pygame.Surface:
    cells = np.ascontiguousarray(scene.cells)
    indexed = pygame.image.frombuffer(cells.data, (cells.shape[1], cells.shape[0]), "P")
    indexed.set_palette(scene.palette)
    if indexed.get_size() == size:
        return indexed
    picture = as_surface(np.empty((*cells.shape, 3), np.uint8))
    picture.blit(indexed, (0, 0))
    return pygame.transform.smoothscale(picture, size)
