"""How a user's game looks: a grid of ids, each with a colour and a shape."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.grid.looks import TileLook, looks_scene
from gym_gridnav.core.scene import Scene, Shape, distinct_colours


def checked_looks(looks: object) -> dict[int, TileLook]:
    if not isinstance(looks, Mapping) or not all(
        isinstance(look, tuple | list) and len(look) in (2, 3) for look in looks.values()
    ):
        wanted = "(name, rgb) or (name, rgb, shape)"
        raise SettingError(f"looks must map each id to {wanted}, not be {reprlib.repr(looks)}")
    return {
        checks.integer("an id in looks", tile, -(2**63)): TileLook(
            str(name), checks.colour(rgb), *(Shape.named(each).value for each in shape)
        )
        for tile, (name, rgb, *shape) in looks.items()
    }


def checked_layers(picture: Any) -> Array:
    """(layers, rows, cols) ids, the lowest layer first."""
    ids = np.asarray(picture)
    if ids.ndim not in (2, 3) or ids.size == 0 or ids.dtype.kind not in "biu":
        raise SettingError(
            "to be drawn, a game needs picture=, a function from a snapshot to a 2-D array of "
            f"whole numbers or a stack of them; here it gives {ids.dtype} of shape {ids.shape}"
        )
    return ids.reshape(-1, *ids.shape[-2:]).astype(np.int64)


def layers_scene(layers: Array, looks: Mapping[int, TileLook], caption: str) -> Scene:
    groups = [(look, np.argwhere(where)) for look, where in _shown(layers, looks)]
    return looks_scene(layers.shape[1:], groups, caption)


def layers_text(layers: Array, looks: Mapping[int, TileLook]) -> str:
    letters = np.full(layers.shape[1:], ".")
    for look, where in _shown(layers, looks):
        letters[where] = look.name[:1]
    return "".join("".join(row) + "\n" for row in letters)


def _shown(layers: Array, looks: Mapping[int, TileLook]) -> list[tuple[TileLook, Array]]:
    """Id 0 is empty unless it has a look; any other without one gets a colour of its own."""
    return [
        (looks.get(tile) or _usual_look(tile), layer == tile)
        for layer in layers
        for tile in np.unique(layer).tolist()
        if tile or tile in looks
    ]


def _usual_look(tile: int) -> TileLook:
    return TileLook(str(tile), checks.colour(distinct_colours(1 + abs(tile) % 1000)[-1]))
