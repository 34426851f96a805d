"""What a cell or the agent's hand holds, as one 32-bit number.

Its first three bytes are MiniGrid's kind, colour and state. The fourth is what no observation
shows: a box's contents, and whether the mission is about this thing.
"""

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.jit.compiler import helper

KINDS = ("unseen", "empty", "wall", "floor", "door", "key", "ball", "box", "goal", "lava", "agent")
UNSEEN, EMPTY, WALL_KIND, FLOOR, DOOR, KEY, BALL, BOX, GOAL_KIND, LAVA, AGENT = range(len(KINDS))
PORTABLE_KINDS = KINDS[KEY : BOX + 1]
COLOURS = ("red", "green", "blue", "purple", "yellow", "grey")
RED, GREEN, BLUE, PURPLE, YELLOW, GREY = range(len(COLOURS))

OPAQUE_BIT = 7  # spare in the kind's byte
_OPAQUE = 1 << OPAQUE_BIT
OPEN, CLOSED, LOCKED = 0, 1 << 16 | _OPAQUE, 2 << 16 | _OPAQUE
WANTED = 1 << 31
SHOWN = 0x03070F  # the bits that an observation gets
WALL, GOAL = WALL_KIND | GREY << 8 | _OPAQUE, GOAL_KIND | GREEN << 8


@helper
def thing(kind: int, colour: int) -> int:
    return kind | colour << 8


@helper
def kind_of(cell: int) -> int:
    return cell & 15


@helper
def colour_of(cell: int) -> int:
    return cell >> 8 & 7


@helper
def door_state(cell: int) -> int:
    return cell & (CLOSED | LOCKED)


@helper
def holding(box: int, contents: int) -> int:
    return box | (kind_of(contents) << 3 | colour_of(contents)) << 24


@helper
def contents_of(box: int) -> int:
    return thing(box >> 27 & 15, box >> 24 & 7) or EMPTY


@helper
def is_portable(cell: int) -> bool:
    return (kind_of(cell) >= KEY) & (kind_of(cell) <= BOX)


@helper
def is_walkable(cell: int) -> bool:
    return (cell & _OPAQUE == 0) & (not is_portable(cell))


def as_bytes(cells: Array) -> Array:
    """With a last axis of kind, colour, state and the hidden byte."""
    return (cells & np.uint32(0xFFFFFFFF - _OPAQUE))[..., None].view(np.uint8)


def from_bytes(codes: Array) -> Array:
    cells = np.ascontiguousarray(codes).view(np.uint32)[..., 0]
    return cells | ((codes[..., 0] == WALL_KIND) | (codes[..., 2] > 0)) * np.uint32(_OPAQUE)


def are_valid(codes: Array) -> bool:
    kind, colour, state, hidden = codes.reshape(-1, 4).T
    inner_kind, inner_colour = hidden >> 3 & 15, hidden & 7
    holds_a_thing = (
        (kind == BOX) & np.isin(inner_kind, (KEY, BALL, BOX)) & (inner_colour < len(COLOURS))
    )
    is_valid = (kind >= EMPTY) & (kind <= LAVA) & (colour < len(COLOURS))
    is_valid &= (state <= 2 * (kind == DOOR)) & ((hidden & 127 == 0) | holds_a_thing)
    return bool((is_valid & ((kind != EMPTY) | (colour | hidden == 0))).all())
