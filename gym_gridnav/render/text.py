"""Captions and labels, from pieces that are drawn once and then reused."""

import functools

import numpy as np
import pygame

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.scene import INK, Colour
from gym_gridnav.render.sizes import label_height


def write(
    surface: pygame.Surface, words: str, room: pygame.Rect, height: int, colour: Colour
) -> None:
    """Write a line, smaller if need be. It goes letter by letter, since those can be reused."""
    letters = [text(letter, height, colour) for letter in words]
    if (width := sum(letter.get_width() for letter in letters)) > room.width:
        smaller = max(8, height * room.width // width - 1)
        letters = [text(letter, smaller, colour) for letter in words]
    left = room.left
    for letter in letters:
        surface.blit(letter, (left, room.centery - letter.get_height() // 2))
        left += letter.get_width()


@functools.lru_cache(maxsize=1024)
def text(words: str, height: int, colour: Colour) -> pygame.Surface:
    # Fonts are not kept: the user's own pygame.quit() would leave them dangling.
    pygame.font.init()
    return pygame.font.Font(None, height).render(words, True, colour)


@functools.lru_cache(maxsize=8192)
def label_coverage(label: object, size: int) -> Array:
    """How much of each pixel of a square is covered by a label in its middle, from 0 to 255."""
    name, square = str(label), pygame.Surface((size, size), pygame.SRCALPHA)
    written = text(name, round(size * label_height(name)), INK)
    bounds = written.get_bounding_rect()
    square.blit(written, ((size - bounds.width + 1) // 2, (size - bounds.height + 1) // 2), bounds)
    return np.ascontiguousarray(pygame.surfarray.array_alpha(square).T)
