"""``gridnav/KeyDoor-v0`` and its relatives: any ASCII level, under a legend that is data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from gym_gridnav.core import checks
from gym_gridnav.core.batch.levels import blaming, checked_levels, largest
from gym_gridnav.core.errors import LevelError, SettingError
from gym_gridnav.core.grid.direction import EIGHT_WAYS, FOUR_WAYS, Direction
from gym_gridnav.core.grid.moves import MOTIONS
from gym_gridnav.core.grid.painting import pixel_shape
from gym_gridnav.core.limits import check_cells
from gym_gridnav.envs.authoring.game_env import GameEnv
from gym_gridnav.envs.engine.compiled import CompiledEngine
from gym_gridnav.envs.engine.settings import SharedSettings
from gym_gridnav.envs.engine.step_limit import step_limit
from gym_gridnav.io.levels import LevelSource, load_level
from gym_gridnav.planners.key_door import KeyDoorExpert, shortest_win
from gym_gridnav.sim.objects.world import GridObject
from gym_gridnav.sim.tiles.config import OBSERVATIONS, AnyLevel, KeyDoorConfig, LevelRecipe
from gym_gridnav.sim.tiles.generate import most_rooms
from gym_gridnav.sim.tiles.legend import (
    FLOOR_LETTER,
    LOCK_LETTERS,
    STANDARD_LEGEND,
    Tile,
    extended_legend,
)
from gym_gridnav.sim.tiles.simulation import KeyDoorSimulation
from gym_gridnav.sim.tiles.state import KeyDoorState

_GAME_METHODS = {"get_init_state", "get_next_state", "get_gridstate", "get_info", "get_action_mask"}


class KeyDoorEnv(GameEnv):
    """Fetch the key, then reach the door. See ``docs/key-door.md``.

    Args:
        level: rows, a multi-line string, a file, a bundled name, or "random".
        key_reward: keys pay 1.
        blocking_walls: walls block, rather than end the episode with -1.
        motion: "4" or "8" directions.
        observation: "pixels", "tiles" or "window".
        legend: tiles to add or replace, by character.
        actions: directions or their names, in place of those of ``motion``.
        size: a random level's side, or (rows, cols); by default 8.
        rooms: in a random level; by default 2, or as many as there are ``keys``.
        keys: in a random level, up to 6; by default 1.
        allow_unwinnable: do not refuse a level that cannot be won.
        pixel_size: (height, width) or one number; by default 84, or more for a larger level.
        obs_radius: how far the window sees.
        step_reward: added at every step, to whatever the tile pays.
        max_steps: by default 200, or more where a win can take long.
        levels: snapshots or levels to start from, in place of ``level``.
    """

    usual_max_steps = 0  # worked out from the level
    batch_expert = KeyDoorExpert

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if ignored := sorted(_GAME_METHODS.intersection(dir(cls))):
            raise TypeError(
                f"KeyDoorEnv's rules are compiled, and would ignore {cls.__name__}.{ignored[0]}: "
                "extend PythonKeyDoorEnv instead"
            )

    def __init__(
        self,
        level: LevelSource = "classic",
        key_reward: bool = False,
        blocking_walls: bool = False,
        motion: str | int = "4",
        observation: str = "pixels",
        *,
        legend: Mapping[str, Tile] | None = None,
        actions: Sequence[Direction | str] | None = None,
        size: int | tuple[int, int] | None = None,
        rooms: int | None = None,
        keys: int | None = None,
        allow_unwinnable: bool = False,
        pixel_size: int | tuple[int, int] | None = None,
        obs_radius: int = 5,
        step_reward: float = 0.0,
        max_steps: int | None = None,
        levels: Iterable[KeyDoorState | LevelSource] | None = None,
        render_mode: str | None = None,
        **shared: Unpack[SharedSettings],
    ) -> None:
        layout: LevelRecipe | AnyLevel | tuple[str, ...]
        if isinstance(level, str) and level == "random":
            layout, tiles = _recipe(size, rooms, keys), extended_legend(legend)
            shape = layout.shape
        else:
            checks.unused("with a fixed level", size=size, rooms=rooms, keys=keys)
            self.level = load_level(level, legend)
            layout, tiles, shape = self.level.rows, dict(self.level.legend), self.level.shape
        if levels is not None:
            levels = checked_levels(levels, KeyDoorState, lambda x: _start_of(x, tiles, legend))
            shape = largest(each.tiles.shape for each in levels)
        if checks.flag("blocking_walls", blocking_walls):
            tiles["W"] = replace(tiles["W"], blocks=True)
        if checks.flag("key_reward", key_reward):
            tiles |= {x: replace(t, reward=t.reward or 1) for x, t in tiles.items() if t.gives}
        self.actions = EIGHT_WAYS if checks.choice("motion", motion, MOTIONS) == "8" else FOUR_WAYS
        if actions is not None:
            self.actions = tuple(map(Direction.named, np.array(actions, object).flat))
            checks.integer("the number of actions", len(self.actions), 1, len(EIGHT_WAYS))
        config = KeyDoorConfig(
            level=layout,
            legend=tiles,
            directions=tuple(self.actions),
            observation=checks.choice("observation", observation, OBSERVATIONS),
            obs_radius=checks.radius(obs_radius),
            pixel_shape=pixel_shape(pixel_size, shape),
            max_steps=step_limit(self, max_steps) or self.usual_max_steps,
            step_reward=checks.number("step_reward", step_reward),
        )
        self.tile_names = config.tile_names
        must_be_winnable = not checks.flag("allow_unwinnable", allow_unwinnable)
        if levels is not None:
            config = _holding(config, levels, shape)
        limit = _step_limit(config, must_be_winnable, levels or ())
        self.config = replace(config, max_steps=limit)
        engine = CompiledEngine(KeyDoorSimulation(self.config, 1))
        super().__init__(engine, render_mode, levels=levels, **shared)

    def letter_of(self, thing: GridObject) -> str:
        """How ``render_mode="ansi"`` shows a tile or the hero."""
        return self.config.letters[self.config.tile_names.index(thing.name)]

    def _text(self) -> str:
        level, shown = str(state := self.state), {}
        for letter in set(level) - {FLOOR_LETTER, "\n"}:
            name = self.config.tile_names[self.config.letters.index(letter)]
            cell = divmod(level.index(letter), state.tiles.shape[1] + 1)
            shown[ord(letter)] = self.letter_of(GridObject(name, cell))
        return f"{level.translate(shown)}\n"


class KeyDoorRoomsEnv(KeyDoorEnv):
    """Leaves time to explore ten rooms."""

    usual_max_steps = 1500


def _recipe(size: object, rooms: object, keys: object) -> LevelRecipe:
    shape = checks.integer_pair("size", checks.given_or(size, 8), 4)
    check_cells(*shape)
    chain = checks.integer("keys", checks.given_or(keys, 1), 1, len(LOCK_LETTERS) + 1)
    count = checks.integer(
        "rooms", checks.given_or(rooms, max(chain, min(2, most_rooms(shape)))), chain
    )
    if count > (most := min(most_rooms(shape), 4096)):
        raise SettingError(
            f"a size of {shape[0]}×{shape[1]} holds at most {most} rooms, not {count}"
        )
    return LevelRecipe(shape, count, chain)


def _start_of(
    source: LevelSource, tiles: dict[str, Tile], legend: Mapping[str, Tile] | None
) -> KeyDoorState:
    """A loaded level's own tiles join ``tiles``, since a level set has one legend."""
    level = load_level(source, legend)
    for letter, tile in level.legend.items():
        if tiles.setdefault(letter, tile) != tile and letter in str(level):
            raise LevelError(f"its {letter!r} is not the set's; pass one legend= for all levels")
    return KeyDoorState.start_of(level.rows)


def _holding(
    config: KeyDoorConfig, levels: Sequence[KeyDoorState], shape: tuple[int, int]
) -> KeyDoorConfig:
    """These settings, with room for the levels and their tiles."""
    used = {chr(code) for level in levels for code in set(level.tiles.tobytes())}
    letters = config.letters_in_use | (used & config.legend.keys())
    wider = replace(config, level=AnyLevel(shape, letters))
    if wider.key_names != config.key_names and any(level.keys for level in levels):
        raise LevelError("a level in which keys are held needs the settings that it was made with")
    return wider


def _step_limit(
    config: KeyDoorConfig, must_be_winnable: bool, levels: Iterable[KeyDoorState]
) -> int:
    """The limit that was given, or one that leaves time to win."""
    rows, cols = config.shape
    longest = rows * cols * (len(config.key_names) + 1)  # No shortest win visits a cell more often.
    if must_be_winnable and isinstance(config.level, LevelRecipe):
        _check_random_levels(config)
    elif must_be_winnable:
        simulation = KeyDoorSimulation(config, 1)
        longest = 0 if levels else 4 * _steps_to_win(simulation)
        for index, level in enumerate(levels):
            with blaming(index):
                simulation.restore(0, level)
                longest = max(longest, level.t + 4 * _steps_to_win(simulation))
    return config.max_steps or max(200, longest)


def _steps_to_win(simulation: KeyDoorSimulation) -> int:
    if (win := shortest_win(simulation)) is None:
        raise LevelError(
            "the level cannot be won: the hero can reach no door with its key, and no goal. "
            "allow_unwinnable=True makes it anyway"
        )
    return len(win)


def _check_random_levels(config: KeyDoorConfig) -> None:
    """They can all be won, as long as the hero moves and the keys and doors work as usual."""

    def role(tile: Tile) -> tuple[object, ...]:
        return tile.blocks, tile.needs, tile.gives, tile.wins, tile.ends or tile.wins

    causes = [f"without the action {x.name}" for x in FOUR_WAYS[1:] if x not in config.directions]
    for letter in sorted(config.letters_in_use - {FLOOR_LETTER, "W"}):
        if role(config.legend[letter]) != role(STANDARD_LEGEND[letter]):
            causes.append(f"when {letter!r} blocks, needs, gives or ends unlike the standard tile")
    if causes:
        raise LevelError(
            f"some random levels cannot be won {causes[0]}. allow_unwinnable=True makes them anyway"
        )
