"""How a game of objects looks."""

from collections.abc import Iterable

import numpy as np

from gym_gridnav.core.grid.looks import looks_scene
from gym_gridnav.core.scene import Scene
from gym_gridnav.sim.objects.world import GridObject


def objects_scene(size: tuple[int, int], objects: Iterable[GridObject], caption: str) -> Scene:
    """``objects`` come lowest layer first."""
    groups: dict[object, tuple[GridObject, list[tuple[int, int]]]] = {}
    for thing in objects:
        groups.setdefault((thing.layer, thing.rgb, thing.shape), (thing, []))[1].append(thing.pos)
    return looks_scene(
        size, [(look, np.array(places)) for look, places in groups.values()], caption
    )
