"""Keyboard layouts, as pygame's key codes but without importing pygame."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

type Step = tuple[int, int]

RIGHT, LEFT, DOWN, UP = range(0x4000004F, 0x40000053)
SPACE, TAB, ENTER = map(ord, " \t\r")
PAGE_UP, PAGE_DOWN, LEFT_SHIFT = 0x4000004B, 0x4000004E, 0x400000E1


class Control(NamedTuple):
    """An action, and the chords that take it. A chord is keys that are held together."""

    name: str
    action: Any
    chords: tuple[tuple[int, ...], ...]


# Arrows and WASD, with Q, E, Z and C for the diagonals.
_STEPS = {
    (-1, 0): ("up", (UP, ord("w"))),
    (0, -1): ("left", (LEFT, ord("a"))),
    (1, 0): ("down", (DOWN, ord("s"))),
    (0, 1): ("right", (RIGHT, ord("d"))),
    (-1, -1): ("up-left", (ord("q"),)),
    (-1, 1): ("up-right", (ord("e"),)),
    (1, -1): ("down-left", (ord("z"),)),
    (1, 1): ("down-right", (ord("c"),)),
    (0, 0): ("wait", (SPACE,)),
}


def step_controls(actions: Mapping[Step, Any]) -> list[Control]:
    """The controls for actions that stand for (row, col) steps."""
    return [
        Control(name, actions[step], tuple((key,) for key in keys))
        for step, (name, keys) in _STEPS.items()
        if step in actions
    ]


def numbered_controls(names: Mapping[int, str]) -> list[Control]:
    """The keys 1 to 9 for the first nine of some actions."""
    return [
        Control(name, action, ((ord(digit),),))
        for digit, (action, name) in zip("123456789", names.items(), strict=False)
    ]


def driving_controls(moves: Sequence[Any], brake: Any = None) -> list[Control]:
    """For the actions left, forward and left, forward, forward and right, and right."""
    left, forward, right, back = (_STEPS[step][1] for step in ((0, -1), (-1, 0), (0, 1), (1, 0)))
    layout = {
        "left": [left],
        "bear left": [forward, left],
        "forward": [forward],
        "bear right": [forward, right],
        "right": [right],
    }
    controls = [
        Control(name, action, tuple(zip(*keys, strict=True)))
        for (name, keys), action in zip(layout.items(), moves, strict=True)
    ]
    return controls if brake is None else [*controls, Control("brake", brake, tuple(zip(back)))]
