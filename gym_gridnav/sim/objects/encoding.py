"""The state of a game written in Python, as plain values and as a key to compare and hash."""

import reprlib
from collections.abc import Hashable
from typing import Any

import numpy as np

from gym_gridnav.core import checks
from gym_gridnav.core.errors import StateError
from gym_gridnav.core.grid.direction import Direction
from gym_gridnav.sim.objects.world import GridObject, GridWorld

_SCALARS = (str, int, float, bool, type(None))
_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}


def key_of(value: Any, known: dict[int, Hashable] | None = None) -> Hashable:
    """Equal for equal states. ``known`` has the keys of unchanging worlds, by ``id``."""
    if isinstance(value, (*_SCALARS, Direction, np.generic)):
        return value
    if isinstance(value, GridWorld):
        if known is not None and id(value) in known:
            return known[id(value)]
        # Unlike a tuple, a frozenset works out its hash only once.
        return frozenset([(value.size, *map(key_of, value))])
    if isinstance(value, GridObject):
        own, looks = _own_attributes(value), (value.rgb, value.shape, value.layer)
        return value.name, value.pos, looks, key_of(own) if own else ()
    if isinstance(value, dict):
        return frozenset((name, key_of(item, known)) for name, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(key_of(item, known) for item in value)
    if isinstance(value, set | frozenset):
        return frozenset(map(key_of, value))
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    return (type(value).__name__, key_of(vars(value))) if hasattr(value, "__dict__") else value


def _own_attributes(thing: GridObject) -> dict[str, Any]:
    if len(vars(thing)) == len(_STANDARD_ATTRIBUTES):
        return {}
    return {name: item for name, item in vars(thing).items() if name not in _STANDARD_ATTRIBUTES}


_STANDARD_ATTRIBUTES = frozenset(vars(GridObject("", (0, 0))))


def encode(value: Any, numbers: dict[int, int] | None = None) -> Any:
    """A scalar as it is; anything else as ``[kind, ...]``, which survives JSON.

    Objects and worlds are numbered as they appear, so that a hero who is also in the world is
    still one object after decoding.
    """
    numbers = {} if numbers is None else numbers
    if isinstance(value, np.generic):
        return value.item()
    if type(value) in _SCALARS:
        return value
    if isinstance(value, Direction):
        return ["direction", value.name]
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return ["array", value.dtype.name, list(value.shape), value.ravel().copy()]
    if type(value) in _COLLECTIONS.values():
        return [type(value).__name__, *(encode(item, numbers) for item in value)]
    if type(value) is dict:
        return ["dict", *(encode(item, numbers) for pair in value.items() for item in pair)]
    if id(value) in numbers:
        return ["same", numbers[id(value)]]
    numbers[id(value)] = len(numbers)
    if type(value) is GridWorld:
        return ["world", list(value.size), *(encode(thing, numbers) for thing in value)]
    if type(value) is GridObject:
        looks = [value.name, list(value.pos), list(value.rgb), value.shape, value.layer]
        return ["object", *looks, encode(_own_attributes(value), numbers)]
    raise StateError(
        f"a {type(value).__name__} in the game's state cannot be serialized: use numbers, strings, "
        "lists, tuples, sets, dicts, arrays, Direction, GridObject and GridWorld"
    )


def decode(data: Any) -> Any:
    try:
        return _decode(data, [])
    except (LookupError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise StateError(f"the game's state is damaged: {error}") from None


def _decode(data: Any, numbered: list[Any]) -> Any:
    match data:
        case str() | int() | float() | None:
            return data
        case ["direction", str(name)]:
            return Direction[name]
        case ["array", str(dtype), shape, values] if np.dtype(dtype).kind in "biuf":
            return checks.numeric_array("an array", values).astype(dtype).reshape(shape)
        case [str(kind), *items] if kind in _COLLECTIONS:
            return _COLLECTIONS[kind]([_decode(item, numbered) for item in items])
        case ["dict", *items]:
            decoded = [_decode(item, numbered) for item in items]
            return dict(zip(decoded[::2], decoded[1::2], strict=True))
        case ["same", int(number)]:
            return numbered[number]
        case ["world", size, *things]:
            numbered.append(world := GridWorld(size))
            for thing in things:
                if not isinstance(member := _decode(thing, numbered), GridObject):
                    raise TypeError("a world holds only objects")
                world.add(member)
            return world
        case ["object", str(name), pos, rgb, shape, int(layer), own]:
            numbered.append(thing := GridObject(name, pos, rgb, shape, layer))
            attributes = dict(_decode(own, numbered))
            if attributes.keys() & _STANDARD_ATTRIBUTES:
                raise KeyError("an attribute is given twice")
            vars(thing).update(attributes)
            return thing
    raise TypeError(f"cannot read {reprlib.repr(data)}")
