"""How a key-door game looks."""

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.looks import Look, looks_scene
from gym_gridnav.core.scene import Scene
from gym_gridnav.sim.tiles.config import KeyDoorConfig
from gym_gridnav.sim.tiles.legend import HERO_COLOUR, Tile, pictured
from gym_gridnav.sim.tiles.state import KeyDoorState

_HERO = Tile("hero", HERO_COLOUR, "disc")


def state_scene(config: KeyDoorConfig, state: KeyDoorState) -> Scene:
    groups: list[tuple[Look, Array]] = []
    for letter in sorted(config.letters_in_use & config.legend.keys()):
        if len(places := np.array((state.tiles == ord(letter)).nonzero()).T):
            groups.append((pictured(config.legend[letter], config.legend), places))
    held = [name for bit, name in enumerate(config.key_names) if state.keys >> bit & 1]
    caption = f"step {state.t}" + (f"    holding: {', '.join(held)}" if held else "")
    return looks_scene(state.tiles.shape, [*groups, (_HERO, state.hero[None])], caption)
