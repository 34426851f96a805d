"""How games on tiles look: as their pixel observations do, but with shapes."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.scene import Colour, Marks, Scene, Shape, brightness
from gym_gridnav.sim.objects.world import GridObject
from gym_gridnav.sim.tiles.config import KeyDoorConfig
from gym_gridnav.sim.tiles.legend import HERO_COLOUR, Tile
from gym_gridnav.sim.tiles.state import KeyDoorState

_NIGHT: Colour = (28, 30, 38)
_HALO: Colour = (225, 232, 255)
_HERO = Tile("hero", HERO_COLOUR, "disc")
_SIZES = {Shape.SQUARE: 1.0, Shape.ROPE: 1.0, Shape.DISC: 0.7}


class Look(Protocol):
    @property
    def rgb(self) -> Colour: ...
    @property
    def shape(self) -> str: ...


def state_scene(config: KeyDoorConfig, state: KeyDoorState) -> Scene:
    groups: list[tuple[Look, Array]] = []
    for letter in sorted(config.letters_in_use & config.legend.keys()):
        if len(places := np.array((state.tiles == ord(letter)).nonzero()).T):
            groups.append((config.legend[letter], places))
    held = [name for bit, name in enumerate(config.key_names) if state.keys >> bit & 1]
    caption = f"step {state.t}" + (f"    holding: {', '.join(held)}" if held else "")
    return _scene(config.shape, [*groups, (_HERO, state.hero[None])], caption)


def objects_scene(size: tuple[int, int], objects: Iterable[GridObject], caption: str) -> Scene:
    """``objects`` come lowest layer first."""
    groups: dict[object, tuple[GridObject, list[tuple[int, int]]]] = {}
    for thing in objects:
        groups.setdefault((thing.layer, thing.rgb, thing.shape), (thing, []))[1].append(thing.pos)
    return _scene(size, [(look, np.array(places)) for look, places in groups.values()], caption)


def _scene(size: tuple[int, int], groups: Sequence[tuple[Look, Array]], caption: str) -> Scene:
    """Squares become cells of the background, unless they have to cover a shape."""
    cells, covered = np.zeros((2, *size), np.uint8)
    palette, marks = [_NIGHT], []
    for look, places in groups:
        shape, where = Shape.named(look.shape), (places[:, 0], places[:, 1])
        if shape is Shape.SQUARE and len(palette) < 256 and not covered[where].any():
            cells[where] = len(palette)
            palette.append(look.rgb)
            continue
        covered[where] = True
        if shape is Shape.DISC and brightness(look.rgb) < 60:
            marks.append(Marks(shape, places, _HALO, 0.86, 9))  # It would not show in the dark.
        marks.append(Marks(shape, places, look.rgb, _SIZES.get(shape, 0.88), 5))
    return Scene(cells, palette, marks, caption)
