"""Lets the three game methods of ``KeyDoorEnv`` call the compiled rules."""

import copy
from dataclasses import replace

import numpy as np

from gym_gridnav.envs.authoring.grid_env import Outcome, State
from gym_gridnav.envs.engine.compiled import CompiledEngine
from gym_gridnav.sim.objects.world import GridObject, GridWorld
from gym_gridnav.sim.tiles.config import KeyDoorConfig
from gym_gridnav.sim.tiles.legend import FLOOR_LETTER, HERO_COLOUR
from gym_gridnav.sim.tiles.simulation import KeyDoorSimulation
from gym_gridnav.sim.tiles.state import KeyDoorState


class Bridge:
    """Objects are tiles by their names; those that the legend does not know have no effect."""

    def __init__(self, config: KeyDoorConfig) -> None:
        # An override may place any tile of the legend, not just those of the level.
        self._config = replace(config, observation="tiles", any_tile=True)
        self._engine = CompiledEngine(KeyDoorSimulation(self._config, 1))
        self._codes = {tile.name: ord(letter) for letter, tile in config.legend.items()}

    def first_state(self, generator: np.random.Generator) -> State:
        self._engine.seed(generator)
        self._engine.reset({})
        start = self._engine.snapshot()
        world = GridWorld(self._config.shape)
        for row, col in np.argwhere(start.tiles != ord(FLOOR_LETTER)).tolist():
            tile = self._config.legend[chr(start.tiles[row, col])]
            world.add(GridObject(tile.name, (row, col), tile.rgb, tile.shape))
        hero = GridObject("hero", start.hero.tolist(), HERO_COLOUR, "disc", layer=1)
        return {"world": world, "hero": hero, "keys": frozenset()}

    def next_state(self, state: State, action: int) -> Outcome:
        before = self._load(state)
        _, reward, ended, _, info = self._engine.step(action)
        after, world = self._engine.snapshot(), state["world"]
        if vanished := np.argwhere(before.tiles != after.tiles).tolist():
            world = copy.deepcopy(world)
            for row, col in vanished:
                for thing in world.at((row, col)):
                    if self._codes.get(thing.name) == before.tiles[row, col]:
                        world.remove(thing)
        held = {name for bit, name in enumerate(self._config.key_names) if after.keys >> bit & 1}
        hero = state["hero"].moved_to(after.hero.tolist())
        following = {**state, "world": world, "hero": hero, "keys": frozenset(state["keys"]) | held}
        return following, reward, ended, {"is_success": info["is_success"]}

    def action_mask(self, state: State) -> list[bool]:
        self._load(state)
        return self._engine.action_masks().tolist()

    def _load(self, state: State) -> KeyDoorState:
        tiles = np.full(self._config.shape, ord(FLOOR_LETTER), np.uint8)
        for thing in state["world"]:
            if thing.name in self._codes:
                tiles[thing.pos] = self._codes[thing.name]
        names = self._config.key_names
        keys = sum(1 << bit for bit, name in enumerate(names) if name in state["keys"])
        loaded = KeyDoorState(0, False, 0, tiles, np.array(state["hero"].pos), keys)
        self._engine.restore(loaded)
        return loaded
