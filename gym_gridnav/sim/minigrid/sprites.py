"""The tiles of the ``pixels`` observation."""

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.sim.minigrid.cells import COLOURS, KINDS

TILE = 8
RGB = (
    (235, 60, 60),
    (50, 205, 90),
    (70, 115, 255),
    (165, 85, 235),
    (245, 215, 50),
    (135, 140, 150),
)
LAVA_RGB, AGENT_RGB, SEEN_RGB = (255, 125, 20), (255, 255, 255), (58, 62, 76)

_NAMES = "door     closed   locked   key      ball     box      lava     agent    floor"
_DRAWINGS = """
##....## ######## ######## ..####.. ........ ........ ######## ........ ........
#......# #......# ######## ..#..#.. ..####.. .######. #..##..# ...##... .#.#.#..
#......# #......# ###..### ..####.. .######. .#....#. .##..##. ...##... ..#.#.#.
#......# #....#.# ###..### ...#.... .######. .######. ######## ..####.. .#.#.#..
#......# #....#.# ###.#### ...##... .######. .#....#. ######## ..####.. ..#.#.#.
#......# #......# ###.#### ...#.... .######. .#....#. #..##..# .######. .#.#.#..
#......# #......# ######## ...##... ..####.. .######. .##..##. .######. ..#.#.#.
##....## ######## ######## ........ ........ ........ ######## ........ ........
"""


def _sprites() -> Array:
    """By kind, colour and state: the rows of a tile, as bytes. What is unseen is black."""
    ink = np.array([[list(row) for row in line.split()] for line in _DRAWINGS.strip().split("\n")])
    shapes = dict(zip(_NAMES.split(), ink.swapaxes(0, 1) == "#", strict=True))
    shapes |= dict.fromkeys(("wall", "goal"), np.ones((TILE, TILE), np.bool_))
    tiles = np.zeros((len(KINDS), len(COLOURS), 3, TILE, TILE, 3), np.uint8)
    tiles[1:] = SEEN_RGB
    for kind, colour, state in np.ndindex(tiles.shape[:3]):
        name = ("door", "closed", "locked")[state] if KINDS[kind] == "door" else KINDS[kind]
        if name in shapes:
            rgb = {"lava": LAVA_RGB, "agent": AGENT_RGB}.get(name, RGB[colour])
            tiles[kind, colour, state, shapes[name]] = rgb
    return tiles.reshape(*tiles.shape[:4], -1)


SPRITES = _sprites()
