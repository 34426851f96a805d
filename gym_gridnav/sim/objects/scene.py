"""How a game of objects looks."""

from collections.abc import Callable, Iterable

import numpy as np

from gym_gridnav.core.grid.looks import Look, looks_scene
from gym_gridnav.core.scene import Scene
from gym_gridnav.sim.objects.world import GridObject


def objects_scene(
    size: tuple[int, int],
    objects: Iterable[GridObject],
    look_of: Callable[[GridObject], Look],
    caption: str,
) -> Scene:
    """``objects`` come lowest layer first."""
    groups: dict[object, tuple[GridObject, list[tuple[int, int]]]] = {}
    for thing in objects:
        groups.setdefault((thing.layer, thing.name, thing.rgb, thing.shape), (thing, []))[1].append(
            thing.pos
        )
    return looks_scene(
        size, [(look_of(look), np.array(places)) for look, places in groups.values()], caption
    )
