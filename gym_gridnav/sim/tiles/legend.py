"""What tiles do, as data."""

import reprlib
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from types import MappingProxyType

from gym_gridnav.core import checks
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.grid.looks import Look, TileLook
from gym_gridnav.core.scene import Colour, Shape

FLOOR_LETTER, HERO_LETTER = ".", "H"
HERO_COLOUR: Colour = (0, 0, 255)

# The ids of the "tiles" and "window" observations; the legend's tiles follow.
BASIC_NAMES = ("floor", "outside", "hero", "hero with key")
FLOOR, OUTSIDE, HERO, HERO_WITH_KEY = range(len(BASIC_NAMES))


@dataclass(frozen=True)
class Tile:
    """What happens when the hero enters a cell.

    Args:
        name: unique in its legend.
        rgb: its colour in pixel observations and pictures.
        shape: how pictures draw it; the name of a ``Shape``.
        blocks: the hero cannot enter, or cut its corner, unless it holds what the tile ``needs``.
        needs: a key's name. Without that key, the tile does nothing but perhaps block.
        gives: a key's name. Keys are never used up, and all tiles that give this one vanish.
        reward: paid on each entry.
        vanishes: it becomes floor once entered.
        ends: entering ends the episode.
        wins: entering ends the episode with success.
    """

    name: str
    rgb: Colour
    shape: str = "square"
    _: KW_ONLY
    blocks: bool = False
    needs: str | None = None
    gives: str | None = None
    reward: float = 0.0
    vanishes: bool = False
    ends: bool = False
    wins: bool = False

    def __post_init__(self) -> None:
        vars(self).update(rgb=checks.colour(self.rgb), reward=checks.number("reward", self.reward))
        Shape.named(self.shape)
        for name in ("blocks", "vanishes", "ends", "wins"):
            checks.flag(name, getattr(self, name))
        for name, value in (("name", self.name), ("needs", self.needs), ("gives", self.gives)):
            if not (isinstance(value, str) and value) and (value is not None or name == "name"):
                raise SettingError(f"a tile's {name} must be a word, not {value!r}")


LOCK_LETTERS = "ycmop"  # The door of each is the capital letter.
_LOCK_COLOURS = {
    "yellow": (255, 230, 0),
    "cyan": (0, 220, 230),
    "magenta": (240, 60, 240),
    "orange": (255, 150, 30),
    "purple": (150, 90, 250),
}


def _standard_tiles() -> dict[str, Tile]:
    tiles = {
        "W": Tile("wall", (155, 155, 155), reward=-1, ends=True),
        "K": Tile("key", (255, 0, 0), "key", gives="key"),
        "D": Tile("door", (0, 255, 0), "door", needs="key", reward=1, wins=True),
        "G": Tile("goal", (255, 255, 255), "star", reward=1, wins=True),
        "L": Tile("lava", (200, 60, 0), reward=-1, ends=True),
        "$": Tile("coin", (190, 150, 40), "disc", reward=0.1, vanishes=True),
    }
    for letter, (name, rgb) in zip(LOCK_LETTERS, _LOCK_COLOURS.items(), strict=True):
        # Pixels show no shapes, so a door is darker than its key.
        darker = (rgb[0] * 2 // 3, rgb[1] * 2 // 3, rgb[2] * 2 // 3)
        tiles[letter] = Tile(f"{name} key", rgb, "key", gives=name)
        tiles[letter.upper()] = Tile(
            f"{name} door", darker, "door", blocks=True, needs=name, vanishes=True
        )
    return tiles


STANDARD_LEGEND: Mapping[str, Tile] = MappingProxyType(_standard_tiles())


def pictured(tile: Tile, legend: Mapping[str, Tile]) -> Look:
    """How pictures show a tile. A door has its key's colour there."""
    if tile.shape != "door" or tile.needs is None:
        return tile
    colours = [key.rgb for key in legend.values() if key.gives == tile.needs]
    return TileLook(tile.name, colours[-1], tile.shape) if colours else tile


def extended_legend(extra: Mapping[str, Tile] | None) -> dict[str, Tile]:
    """The standard legend, with tiles added or replaced."""
    if not isinstance(extra, Mapping | None):
        raise SettingError(f"legend must map characters to tiles, not be {reprlib.repr(extra)}")
    legend = {**STANDARD_LEGEND, **(extra or {})}
    names = set(BASIC_NAMES)
    for letter, tile in legend.items():
        if not (isinstance(letter, str) and len(letter) == 1 and "!" <= letter <= "~"):
            raise SettingError(f"{letter!r} in the legend is not one visible ASCII character")
        if letter in (FLOOR_LETTER, HERO_LETTER):
            raise SettingError(f"the legend cannot redefine {letter!r}")
        if not isinstance(tile, Tile):
            raise SettingError(f"the legend's {letter!r} must be a Tile, not {reprlib.repr(tile)}")
        if tile.name in names:
            raise SettingError(
                f"the legend's {letter!r} has the name {tile.name!r}, which is taken"
            )
        names.add(tile.name)
    return legend
