"""The shapes of marks, antialiased."""

import functools

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.scene import Shape

_SUPERSAMPLING = 4


@functools.lru_cache(maxsize=256)
def coverage(shape: Shape, size: int) -> Array:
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
            teeth = np.abs(np.abs(signed_x - 0.66) - 0.19) <= 0.1
            inside = bow | shaft | (teeth & (np.abs(signed_y - 0.2) <= 0.24))
        case Shape.DOOR | Shape.ARCH:
            arch = np.hypot(x, np.minimum(signed_y + 0.2, 0)) <= 0.8
            slot = (x <= 0.08) & (np.abs(signed_y - 0.25) <= 0.25)
            keyhole, knob = slot | (np.hypot(x, y) <= 0.2), np.hypot(signed_x - 0.5, y) <= 0.1
            inside = arch & ~(keyhole if shape is Shape.DOOR else knob)
        case Shape.ROPE:
            inside = (x <= 0.14) | (np.hypot(x, y) <= 0.27)
        case Shape.FRAME:
            inside = np.maximum(x, y) >= 1 - max(1, round(size / 12)) * pixel
    blocks = inside.reshape(size, _SUPERSAMPLING, size, _SUPERSAMPLING)
    return (blocks.mean(axis=(1, 3)) * 255).round().astype(np.uint8)
