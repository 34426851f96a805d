"""Draws marks by the thousand. pygame takes microseconds for each translucent sprite."""

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.jit.intrinsics import flat
from gym_gridnav.core.scene import Marks
from gym_gridnav.render.shapes import coverage
from gym_gridnav.render.sizes import SMALLEST_LABELLED, inks_for
from gym_gridnav.render.text import label_coverage


def draw_marks(frame: Array, marks: Marks, corners: Array, size: int) -> None:
    """Blend in marks that are ``size`` pixels wide, at the (row, col) of their top left corners."""
    masks, colours = coverage(marks.shape, size)[None], np.empty((len(corners), 3), np.int64)
    colours[:] = marks.colours
    if marks.labels is None or size < SMALLEST_LABELLED:
        _stamp(frame, corners, masks, colours, masks[:0], colours)
        return
    seen = ((corners > -size) & (corners < frame.shape[:2])).all(axis=1)  # Labels take time.
    corners, colours = corners[seen], colours[seen]
    inks = inks_for(colours, is_hollow=masks[0, size // 2, size // 2] == 0)
    labels = [label_coverage(label, size) for label in np.asarray(marks.labels)[seen].tolist()]
    _stamp(frame, corners, masks, colours, np.array(labels, np.uint8).reshape(-1, size, size), inks)


@kernel
def _stamp(
    frame: Array, corners: Array, masks: Array, colours: Array, labels: Array, inks: Array
) -> None:
    """Each mark, and then its label if there are any, so that it hides the marks before it."""
    for index in range(len(corners)):
        _blend(frame, corners[index], masks[0], colours[index])
        if len(labels):
            _blend(frame, corners[index], labels[index], inks[index])


@helper
def _blend(frame: Array, corner: Array, mask: Array, colour: Array) -> None:
    top, left = corner[0], corner[1]
    red, green, blue = colour[0], colour[1], colour[2]
    first, last = max(0, -left), min(len(mask), frame.shape[1] - left)
    if first >= last:
        return
    for row in range(max(0, -top), min(len(mask), len(frame) - top)):
        alphas, line = mask[row][first:last], flat(frame[top + row])[3 * (left + first) :]
        for col in range(len(alphas)):
            alpha, at = np.int64(alphas[col]), 3 * col
            if alpha == 255:
                line[at], line[at + 1], line[at + 2] = red, green, blue
            elif alpha:
                line[at] += (red - line[at]) * alpha >> 8
                line[at + 1] += (green - line[at + 1]) * alpha >> 8
                line[at + 2] += (blue - line[at + 2]) * alpha >> 8
