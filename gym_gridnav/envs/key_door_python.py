"""Key-door games whose rules a subclass can change, because they run through the game methods."""

import copy
import inspect
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gym_gridnav.core import checks
from gym_gridnav.core.grid.looks import Look
from gym_gridnav.envs.authoring.game import Outcome, State
from gym_gridnav.envs.authoring.hero_env import HeroEnv
from gym_gridnav.envs.engine.compiled import CompiledEngine
from gym_gridnav.envs.key_door import KeyDoorEnv
from gym_gridnav.sim.objects.world import GridObject, GridWorld
from gym_gridnav.sim.tiles.legend import (
    BASIC_NAMES,
    FLOOR_LETTER,
    HERO_COLOUR,
    HERO_WITH_KEY,
    pictured,
)
from gym_gridnav.sim.tiles.simulation import KeyDoorSimulation
from gym_gridnav.sim.tiles.state import KeyDoorState


class PythonKeyDoorEnv(HeroEnv):
    """Takes the settings of ``KeyDoorEnv``, and plays by its rules until you override a method.

    States are dicts of "world", "hero" and "keys", a frozenset of names. Objects act as tiles by
    their names, and those that the legend does not know have no effect.
    """

    more_settings_in = (KeyDoorEnv,)
    setting_names = (
        *(x for x in inspect.signature(KeyDoorEnv).parameters if x not in ("levels", "shared")),
        "flatten",
    )

    def __init__(
        self,
        *arguments: Any,
        flatten: bool = False,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        checks.unused("with a game whose rules are not compiled", levels=settings.get("levels"))
        self._usual = usual = KeyDoorEnv(*arguments, **settings)
        self.config = config = usual.config
        self.actions, self.tile_names = usual.actions, usual.tile_names
        self.blocking = {tile.name for tile in config.legend.values() if tile.blocks}
        self._codes = {tile.name: ord(letter) for letter, tile in config.legend.items()}
        # An override may place any tile of the legend, not just those of the level.
        self._config = replace(config, observation="tiles", any_tile=True)
        self._engine = CompiledEngine(KeyDoorSimulation(self._config, 1))
        super().__init__(
            observation=config.observation,
            pixel_size=config.pixel_shape[:2],
            obs_radius=config.obs_radius,
            max_steps=config.max_steps,
            flatten=flatten,
            render_mode=render_mode,
        )

    def get_init_state(self) -> State:
        self._engine.seed(self.np_random)
        self._engine.reset({})
        start = self._engine.snapshot()
        world = GridWorld(self._config.shape)
        for row, col in np.argwhere(start.tiles != ord(FLOOR_LETTER)).tolist():
            tile = self._config.legend[chr(start.tiles[row, col])]
            world.add(GridObject(tile.name, (row, col), tile.rgb, tile.shape))
        hero = GridObject("hero", start.hero.tolist(), HERO_COLOUR, "disc", layer=1)
        return {"world": world, "hero": hero, "keys": frozenset()}

    def get_next_state(self, state: State, action: int) -> Outcome:
        """The compiled rules. The state that is given stays as it is."""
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

    def get_gridstate(self, state: State) -> tuple[Sequence[int], list[GridObject]]:
        size, objects = super().get_gridstate(state)
        if state["keys"]:
            objects[-1] = objects[-1].moved_to(objects[-1].pos)
            objects[-1].name = BASIC_NAMES[HERO_WITH_KEY]
        return size, objects

    def get_info(self, state: State) -> dict[str, Any]:
        return {"has_key": bool(state["keys"]), **super().get_info(state)}

    def letter_of(self, thing: GridObject) -> str:
        is_usual = thing.name in self.config.tile_names
        return self._usual.letter_of(thing) if is_usual else super().letter_of(thing)

    def look_of(self, thing: GridObject) -> Look:
        tile = self._config.legend.get(chr(self._codes.get(thing.name, 0)))
        if tile is None or (tile.rgb, tile.shape) != (thing.rgb, thing.shape):
            return thing
        return pictured(tile, self._config.legend)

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
