"""Small antialiased pictures of shapes and text, made once and then reused."""

import functools

import numpy as np
import pygame

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.scene import Colour, Shape

INK: Colour = (36, 40, 48)
PAPER: Colour = (255, 255, 255)
SMALLEST_LABELLED = 16  # pixels

_SUPERSAMPLING = 4


@functools.lru_cache(maxsize=16384)
def sprite(shape: Shape, size: int, colour: Colour, label: object = None) -> pygame.Surface:
    """A shape ``size`` pixels wide on a transparent square."""
    pixels = np.empty((size, size, 4), np.uint8)
    pixels[..., :3] = colour
    pixels[..., 3] = _coverage(shape, size)
    surface = pygame.image.frombuffer(pixels.data, (size, size), "RGBA").copy()
    if label is not None:
        name = str(label)
        hollow = pixels[size // 2, size // 2, 3] == 0
        dark = np.dot(colour, (0.299, 0.587, 0.114)) < 150
        ink = (colour if dark else _darker(colour)) if hollow else (PAPER if dark else INK)
        written = text(name, round(size * min(0.8, 1.75 / (len(name) + 0.3))), ink)
        bounds = written.get_bounding_rect()
        corner = ((size - bounds.width + 1) // 2, (size - bounds.height + 1) // 2)
        surface.blit(written, corner, bounds)
    return surface


def write(
    surface: pygame.Surface, words: str, room: pygame.Rect, height: int, colour: Colour
) -> None:
    """Write a line, smaller if need be. It goes letter by letter, since those can be reused."""
    letters = [text(letter, height, colour) for letter in words]
    if (width := sum(letter.get_width() for letter in letters)) > room.width:
        letters = [
            text(letter, max(8, height * room.width // width - 1), colour) for letter in words
        ]
    left = room.left
    for letter in letters:
        surface.blit(letter, (left, room.centery - letter.get_height() // 2))
        left += letter.get_width()


def as_surface(frame: Array) -> pygame.Surface:
    """A surface on the very pixels of an RGB array, if they are contiguous."""
    size = (frame.shape[1], frame.shape[0])
    return pygame.image.frombuffer(np.ascontiguousarray(frame).data, size, "RGB")


@functools.lru_cache(maxsize=1024)
def text(words: str, height: int, colour: Colour) -> pygame.Surface:
    # Fonts are not kept: the user's own pygame.quit() would leave them dangling.
    pygame.font.init()
    return pygame.font.Font(None, height).render(words, True, colour)


def _darker(colour: Colour) -> Colour:
    return colour[0] * 2 // 3, colour[1] * 2 // 3, colour[2] * 2 // 3


@functools.lru_cache(maxsize=256)
def _coverage(shape: Shape, size: int) -> Array:
    """How much of each pixel the shape covers, from 0 to 255."""
    samples = size * _SUPERSAMPLING
    axis = (np.arange(samples) + 0.5) * 2 / samples - 1
    signed_x, signed_y = np.meshgrid(axis, axis)
    x, y = np.abs(signed_x), np.abs(signed_y)
    pixel = 2 / size
    match shape:
        case Shape.DISC:
            inside = np.hypot(x, y) <= 1
        case Shape.RING:
            inside = (np.hypot(x, y) <= 1) & (np.hypot(x, y) >= 1 - max(2.5 * pixel, 0.2))
        case Shape.STAR:
            # Fold the plane onto half of one point, whose side is then a straight line.
            angle = np.abs((np.arctan2(x, -signed_y) + np.pi / 5) % (2 * np.pi / 5) - np.pi / 5)
            inside = np.hypot(x, y) * (np.cos(angle) + 2.3 * np.sin(angle)) <= 1
        case Shape.SQUARE:
            inside = np.ones_like(x, np.bool_)
        case Shape.KEY:
            bow = np.abs(np.hypot(signed_x + 0.52, y) - 0.34) <= 0.13
            shaft = (signed_x > -0.2) & (signed_x < 0.95) & (y <= 0.11)
            teeth = (np.abs(np.abs(signed_x - 0.66) - 0.19) <= 0.1) & (
                np.abs(signed_y - 0.2) <= 0.24
            )
            inside = bow | shaft | teeth
        case Shape.DOOR:
            arch = np.hypot(x, np.minimum(signed_y + 0.2, 0)) <= 0.8
            keyhole = (np.hypot(x, signed_y) <= 0.2) | (
                (x <= 0.08) & (np.abs(signed_y - 0.25) <= 0.25)
            )
            inside = arch & ~keyhole
        case Shape.ROPE:
            inside = (x <= 0.14) | (np.hypot(x, y) <= 0.27)
        case Shape.FRAME:
            inside = np.maximum(x, y) >= 1 - max(1, round(size / 12)) * pixel
    blocks = inside.reshape(size, _SUPERSAMPLING, size, _SUPERSAMPLING)
    return (blocks.mean(axis=(1, 3)) * 255).round().astype(np.uint8)
