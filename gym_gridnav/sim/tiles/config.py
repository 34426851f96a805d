"""The checked settings of a key-door environment."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass

from gym_gridnav.core.errors import LevelError
from gym_gridnav.core.grid.direction import Direction
from gym_gridnav.core.immutable import Immutable
from gym_gridnav.sim.tiles.legend import BASIC_NAMES, FLOOR_LETTER, HERO_LETTER, LOCK_LETTERS, Tile

OBSERVATIONS = ("pixels", "tiles", "window")
MAX_KEY_KINDS = 16


@dataclass(frozen=True)
class LevelRecipe:
    """A level that is redrawn at every reset."""

    shape: tuple[int, int]
    rooms: int
    keys: int


@dataclass(frozen=True)
class AnyLevel:
    """Room for those of a level set: none is larger, or has other letters."""

    shape: tuple[int, int]
    letters: frozenset[str]


@dataclass(frozen=True, eq=False)
class KeyDoorConfig(Immutable):
    level: tuple[str, ...] | LevelRecipe | AnyLevel
    legend: Mapping[str, Tile]
    directions: tuple[Direction, ...]
    observation: str
    obs_radius: int
    pixel_shape: tuple[int, int, int]
    max_steps: int
    step_reward: float
    any_tile: bool = False  # whether states may have tiles of the legend that the level has not

    @property
    def shape(self) -> tuple[int, int]:
        if isinstance(self.level, tuple):
            return len(self.level), len(self.level[0])
        return self.level.shape

    @functools.cached_property
    def letters(self) -> str:
        """The character of each tile id. That of the outside, a space, is never in a level."""
        return f"{FLOOR_LETTER} {HERO_LETTER}{HERO_LETTER}" + "".join(self.legend)

    @functools.cached_property
    def tile_names(self) -> tuple[str, ...]:
        return (*BASIC_NAMES, *(tile.name for tile in self.legend.values()))

    @functools.cached_property
    def letters_in_use(self) -> frozenset[str]:
        if self.any_tile:
            return frozenset([FLOOR_LETTER, *self.legend])
        if isinstance(self.level, AnyLevel):
            return self.level.letters
        if isinstance(self.level, LevelRecipe):
            locks = LOCK_LETTERS[: self.level.keys - 1]
            return frozenset(f"{FLOOR_LETTER}WKD{locks}{locks.upper()}")
        return frozenset(FLOOR_LETTER).union(*self.level) - {HERO_LETTER}

    @functools.cached_property
    def key_names(self) -> tuple[str, ...]:
        """The keys that the level gives, in the order of their bits."""
        tiles = [self.legend[letter] for letter in self.letters_in_use - {FLOOR_LETTER}]
        names = tuple(sorted({tile.gives for tile in tiles if tile.gives}))
        if len(names) > MAX_KEY_KINDS:
            raise LevelError(
                f"the level has {len(names)} kinds of key; the limit is {MAX_KEY_KINDS}"
            )
        return names
