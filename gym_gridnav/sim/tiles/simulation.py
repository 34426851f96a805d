"""Key-door games as a batch simulation: builds the world and connects it to the compiled rules."""

import numpy as np

from gym_gridnav.core.arrays import Array, Record
from gym_gridnav.core.batch.actions import DiscreteActions
from gym_gridnav.core.batch.loop import Rules, common_arrays
from gym_gridnav.core.batch.simulation import Simulation
from gym_gridnav.core.errors import StateError
from gym_gridnav.core.grid.painting import pack
from gym_gridnav.core.jit.compiler import kernel
from gym_gridnav.core.jit.intrinsics import flat, select
from gym_gridnav.core.limits import check_memory
from gym_gridnav.core.scene import Scene
from gym_gridnav.sim.tiles.config import MAX_KEY_KINDS, AnyLevel, KeyDoorConfig, LevelRecipe
from gym_gridnav.sim.tiles.legend import BASIC_NAMES, FLOOR, HERO, HERO_COLOUR, HERO_LETTER, OUTSIDE
from gym_gridnav.sim.tiles.observe import (
    observation_part,
    observe_pixels,
    observe_tiles,
    observe_window,
)
from gym_gridnav.sim.tiles.rules import reset, step, try_move
from gym_gridnav.sim.tiles.scene import state_scene
from gym_gridnav.sim.tiles.state import (
    EPISODE,
    HERO_RECORD,
    ROOM,
    RULE,
    KeyDoorState,
    Scratch,
    Tables,
    World,
)

_UNKNOWN = 255


_OBSERVERS = {"pixels": observe_pixels, "tiles": observe_tiles, "window": observe_window}


class KeyDoorSimulation(Simulation[KeyDoorConfig, KeyDoorState]):
    state_type = KeyDoorState
    world: World

    def __init__(self, config: KeyDoorConfig, num_envs: int) -> None:
        self.margin = config.obs_radius if config.observation == "window" else 1
        self._codes = np.frombuffer(config.letters.encode(), np.uint8)
        self._ids = np.full(256, _UNKNOWN, np.uint8)
        for letter in config.letters_in_use:
            self._ids[ord(letter)] = config.letters.index(letter)
        part = observation_part(
            config.observation,
            config.shape,
            config.pixel_shape,
            config.obs_radius,
            len(self._codes),
        )
        world = _build_world(config, num_envs, self.margin, self._ids)
        actions = DiscreteActions(len(config.directions) - 1)
        rules = Rules(reset, step, _OBSERVERS[config.observation])
        super().__init__(config, world, rules, (part,), actions, {"position": world.position})

    def snapshot(self, env: int) -> KeyDoorState:
        _, keys, _, rows, cols = self.world.hero.item(env)
        return self._snapshot_with(
            env,
            tiles=self._codes.take(_interior(self.world.tiles[env], self.margin, rows, cols)),
            hero=self.world.position[env].copy(),
            keys=keys,
        )

    def _restore(self, env: int, state: KeyDoorState) -> KeyDoorState:
        config = self.config
        may_be_smaller = isinstance(config.level, AnyLevel) and config.observation != "tiles"
        state = state.checked_for(config.shape, "tiles", may_be_smaller)
        rows, cols = state.tiles.shape
        ids, (row, col) = self._ids.take(state.tiles), state.hero.tolist()
        if ids.max() == _UNKNOWN:
            letter = chr(state.tiles.flat[ids.argmax()])
            raise StateError(f"the state has a tile {letter!r}, which this level does not")
        if not (0 <= row < rows and 0 <= col < cols):
            raise StateError("the state's hero is outside the level")
        if state.keys >> len(self.config.key_names):
            raise StateError("the state holds a key that this level does not have")
        if may_be_smaller:
            self.world.tiles[env] = OUTSIDE
        _interior(self.world.tiles[env], self.margin, rows, cols)[:] = ids
        cell = (row + self.margin) * self.world.tiles.shape[2] + col + self.margin
        self.world.hero[env] = (cell, state.keys, True, rows, cols)
        self.world.position[env] = state.hero
        if state.terminated:
            episode, rule = self.world.episode[env], self.world.tables.legend[0, ids[row, col]]
            episode["is_success"], episode["has_key"] = rule["wins"], state.keys != 0
        return state

    def settle(self, env: int) -> None:
        self.world.episode["has_key"][env] = self.world.hero["keys"][env] != 0

    def scene(self, env: int) -> Scene:
        return state_scene(self.config, self.snapshot(env))

    def action_masks(self, envs: list[int] | slice = slice(None)) -> Array:
        tiles, heroes = self.world.tiles[envs], self.world.hero[envs]
        masks = np.empty((len(tiles), len(self.config.directions)), np.bool_)
        _fill_masks(masks, self.world.tables, tiles, heroes)
        return masks


def _interior(padded: Array, margin: int, rows: int, cols: int) -> Array:
    return padded[margin : margin + rows, margin : margin + cols]


def _build_world(config: KeyDoorConfig, num_envs: int, margin: int, ids: Array) -> World:
    rows, cols = config.shape
    padded = (rows + 2 * margin, cols + 2 * margin)
    check_memory(num_envs * padded[0] * padded[1], f"{num_envs} levels of this size")
    # A fixed level has no rooms to draw, but a cell on which the hero starts.
    settings = {"margin": margin, "rooms": 0, "keys": 0, "start": margin * (padded[1] + 1)}
    fresh = np.full(padded, OUTSIDE, np.uint8)
    inside = _interior(fresh, margin, rows, cols)
    if isinstance(config.level, LevelRecipe):
        settings |= {"rooms": config.level.rooms, "keys": config.level.keys}
        inside[:] = ids[ord("W")]
        inside[1:-1, 1:-1] = FLOOR
    elif isinstance(config.level, tuple):
        codes = np.frombuffer("".join(config.level).encode(), np.uint8).reshape(rows, cols)
        inside[:] = np.where(codes == ord(HERO_LETTER), HERO, ids[codes])
        settings["start"] = int(np.argmax(fresh == HERO))
        fresh.flat[settings["start"]] = FLOOR
    steps = [(way.down * padded[1], way.across) for way in config.directions]
    flooded = fresh.size if settings["keys"] > 1 else 0
    return World(
        *common_arrays(num_envs, EPISODE, config, **settings),
        tables=Tables(_compile_legend(config)[None], np.array([steps])),
        fresh_tiles=fresh.reshape(1, -1),
        tiles=np.tile(fresh, (num_envs, 1, 1)),
        hero=np.array([(settings["start"], 0, False, rows, cols)] * num_envs, HERO_RECORD),
        position=np.zeros((num_envs, 2), np.int64),
        scratch=Scratch(
            colours=np.zeros((1, rows, cols), np.uint32),
            rooms=np.zeros((1, settings["rooms"]), ROOM),
            reached=np.zeros((1, flooded), np.bool_),
            queue=np.zeros((1, flooded), np.int32),
        ),
    )


def _compile_legend(config: KeyDoorConfig) -> Record:
    def bit(key: str | None) -> int:
        if key is None:
            return 0
        return 1 << (config.key_names.index(key) if key in config.key_names else MAX_KEY_KINDS)

    rules = np.zeros(len(config.letters), RULE)
    rules["blocks"][OUTSIDE], rules["colour"][HERO] = True, pack(HERO_COLOUR)
    for index, tile in enumerate(config.legend.values(), len(BASIC_NAMES)):
        keys = bit(tile.needs), bit(tile.gives)
        flags = tile.blocks, tile.vanishes, tile.ends or tile.wins, tile.wins
        rules[index] = (tile.reward, *keys, pack(tile.rgb), *flags)
    return rules


@kernel
def _fill_masks(masks: Array, all_tables: Tables, tiles: Array, heroes: Record) -> None:
    """Rule out moves that are blocked or that lose, unless there is nothing else."""
    tables = select(all_tables, 0)
    for env in range(len(masks)):
        hero, allowed = heroes[env], 0
        for action in range(masks.shape[1]):
            cell, tile = try_move(tables, flat(tiles[env]), hero.cell, hero.keys, action)
            rule = tables.legend[tile]
            waits = tables.steps[action, 0] == tables.steps[action, 1] == 0
            loses = rule.ends and not rule.wins and rule.reward <= 0
            masks[env, action] = (waits or cell != hero.cell) and not loses
            allowed += masks[env, action]
        if not allowed:
            masks[env][:] = True
