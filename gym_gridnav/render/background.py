"""The cells of a scene as pixels."""

import numpy as np
import pygame

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.scene import Scene
from gym_gridnav.render.sprites import as_surface

_SMALLEST_RULED_CELL = 10  # pixels


def wall_width(scene: Scene, scale: float) -> int:
    """The pixels that a scene's last thin wall adds to the size of its cells."""
    return max(1, int(scale) // 9) if scene.thin_walls else 0


def paint_cells(scene: Scene, scale: float) -> Array:
    """An RGB picture with ``scale`` pixels for each cell: a whole number, or less than 1."""
    palette = np.array(scene.palette, np.uint8)
    rows, cols = scene.shape
    side = int(scale)
    if side < 1 + scene.thin_walls or scene.continuous:
        size = (max(1, int(cols * scale)), max(1, int(rows * scale)))
        scaled = pygame.transform.smoothscale(as_surface(palette.take(scene.cells, axis=0)), size)
        return pygame.surfarray.array3d(scaled).swapaxes(0, 1)
    if scene.thin_walls:
        wall = wall_width(scene, scale)
        down, across = (np.resize([wall, side - wall], count) for count in scene.cells.shape)
        return palette.take(scene.cells, axis=0).repeat(across, axis=1).repeat(down, axis=0)
    # One tile for each colour, with a faint rule along two of its sides.
    tiles = np.tile(palette[:, None, None], (1, side, side, 1))
    if side >= _SMALLEST_RULED_CELL:
        tiles[:, 0] = tiles[:, :, 0] = _ruled(palette)[:, None]
    return tiles[scene.cells].swapaxes(1, 2).reshape(rows * side, cols * side, 3)


def _ruled(palette: Array) -> Array:
    """Each colour a little nearer to grey."""
    return (palette * 0.88 + 12).astype(np.uint8)
