"""Keyboard layouts, as pygame's key codes but without importing pygame."""

from collections.abc import Mapping
from typing import TypeVar

Action = TypeVar("Action")

_RIGHT, _LEFT, _DOWN, _UP = range(0x4000004F, 0x40000053)
SPACE = ord(" ")

# The keys for each (row, col) step: arrows and WASD, with Q, E, Z and C for the diagonals.
_KEYS = {
    (0, 0): (SPACE,),
    (-1, 0): (_UP, ord("w")),
    (0, -1): (_LEFT, ord("a")),
    (1, 0): (_DOWN, ord("s")),
    (0, 1): (_RIGHT, ord("d")),
    (-1, -1): (ord("q"),),
    (-1, 1): (ord("e"),),
    (1, -1): (ord("z"),),
    (1, 1): (ord("c"),),
}


def keys_for_steps(actions: Mapping[tuple[int, int], Action]) -> dict[tuple[int, ...], Action]:
    """A ``keys_to_action`` mapping for actions that stand for (row, col) steps."""
    return {(key,): action for step, action in actions.items() for key in _KEYS[step]}
