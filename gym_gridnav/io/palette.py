"""Reduces what changed between two frames to the 255 colours that a GIF frame can hold.

Pillow's quantisers look at every pixel and shift flat colours from frame to frame. In our
pictures few pixels change, and a few flat colours must stay exact or moving agents leave ghosts.
"""

from typing import NamedTuple

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.jit.compiler import helper, kernel

UNCHANGED = 0
_PALETTE_SIZE = 256
_CHUNK = 32  # pixels that are compared at once


class Change(NamedTuple):
    top: int
    left: int
    pixels: Array  # (rows, cols) indexes into the palette; UNCHANGED where the old pixel stays
    palette: Array  # (colours, 3)


class _Work(NamedTuple):
    places: Array  # (pixels,) the changed pixels
    colour_ids: Array  # (pixels,) for each of those, an index into the arrays below
    ids: Array  # (hash slots,) -1 between calls
    slots: Array  # these five: for each distinct colour
    colours: Array
    counts: Array
    errors: Array
    entries: Array


class ChangeFinder:
    """Follows a sequence of RGB frames of one shape."""

    def __init__(self, height: int, width: int) -> None:
        pixels = height * width
        self._shown: Array | None = None
        self._width = width
        ids = np.full(1 << (2 * pixels).bit_length(), -1, np.int32)
        places, colour_ids, *per_colour = np.empty((7, pixels), np.int32)
        self._work = _Work(places, colour_ids, ids, *per_colour)

    def next(self, frame: Array) -> Change:
        """The smallest rectangle that turns the frame before into this one, which is kept."""
        before = ~frame if self._shown is None else self._shown
        self._shown = frame
        work = self._work
        changed, distinct = _find_changes(before.ravel(), frame.ravel(), work)
        palette = np.zeros((_PALETTE_SIZE, 3), np.uint8)
        if changed == 0:
            return Change(0, 0, np.full((1, 1), UNCHANGED, np.uint8), palette[:1])
        used = _choose_palette(palette, work, distinct)
        rows, cols = np.divmod(work.places[:changed], self._width)
        top, left = int(rows[0]), int(cols.min())
        pixels = np.full((rows[-1] - top + 1, cols.max() - left + 1), UNCHANGED, np.uint8)
        pixels[rows - top, cols - left] = work.entries[work.colour_ids[:changed]]
        return Change(top, left, pixels, palette[:used])


@kernel
def _find_changes(before: Array, after: Array, work: _Work) -> tuple[int, int]:
    """List the changed pixels and count their colours; return how many there are of each."""
    changed = distinct = 0
    mask = len(work.ids) - 1
    for start in range(0, len(after), 3 * _CHUNK):
        old, new = before[start : start + 3 * _CHUNK], after[start : start + 3 * _CHUNK]
        if not _differ(old, new):
            continue
        for at in range(0, len(new), 3):
            colour = _colour_at(new, at)
            if colour == _colour_at(old, at):
                continue
            slot = (colour * 0x9E3779B1) >> 16 & mask
            while work.ids[slot] >= 0 and work.colours[work.ids[slot]] != colour:
                slot = (slot + 1) & mask
            if work.ids[slot] < 0:
                work.ids[slot] = distinct
                work.slots[distinct], work.colours[distinct] = slot, colour
                work.counts[distinct] = 0
                distinct += 1
            work.counts[work.ids[slot]] += 1
            work.places[changed], work.colour_ids[changed] = (start + at) // 3, work.ids[slot]
            changed += 1
    for slot in work.slots[:distinct]:
        work.ids[slot] = -1
    return changed, distinct


@helper
def _differ(old: Array, new: Array) -> bool:
    if len(new) < 3 * _CHUNK:
        return True
    difference = np.uint8(0)
    for i in range(3 * _CHUNK):
        difference = np.uint8(difference | (old[i] ^ new[i]))
    return bool(difference)


@helper
def _colour_at(rgb: Array, at: int) -> int:
    return int(np.int64(rgb[at]) << 16 | np.int64(rgb[at + 1]) << 8 | np.int64(rgb[at + 2]))


@kernel
def _choose_palette(palette: Array, work: _Work, distinct: int) -> int:
    """Keep adding the colour whose pixels are, in total, worst served; return the palette's size.

    Each colour's nearest entry goes into ``work.entries``.
    """
    colours, counts, errors, entries = work.colours, work.counts, work.errors, work.entries
    errors[:distinct] = 3 * 255**2 + 1
    for entry in range(UNCHANGED + 1, _PALETTE_SIZE):
        worst = 0  # the loss and the colour in one number, so that the loop vectorises
        for i in range(distinct):
            worst = max(worst, min(counts[i], 1 << 20) * errors[i] << 24 | colours[i])
        if worst >> 24 == 0:
            return entry
        red, green, blue = worst >> 16 & 255, worst >> 8 & 255, worst & 255
        palette[entry, 0], palette[entry, 1], palette[entry, 2] = red, green, blue
        for i in range(distinct):
            error = (
                np.int32((colours[i] >> 16) - red) ** 2
                + np.int32((colours[i] >> 8 & 255) - green) ** 2
                + np.int32((colours[i] & 255) - blue) ** 2
            )
            entries[i] = entry if np.int32(error) < errors[i] else entries[i]
            errors[i] = min(errors[i], np.int32(error))
    return _PALETTE_SIZE
