"""Runs a game through its three methods."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.actions import DiscreteActions
from gym_gridnav.core.batch.flattening import Flattener
from gym_gridnav.core.errors import GridnavError, StateError
from gym_gridnav.core.scene import Scene
from gym_gridnav.envs.authoring.game import PythonGame
from gym_gridnav.envs.authoring.observer import Observer
from gym_gridnav.envs.engine import spaces
from gym_gridnav.envs.engine.interface import Engine, Transition
from gym_gridnav.sim.objects.scene import objects_scene
from gym_gridnav.sim.objects.state import GameState, check_game
from gym_gridnav.sim.objects.world import GridObject
from gym_gridnav.sim.tiles.legend import BASIC_NAMES, HERO


class PythonEngine(Engine):
    action_set: DiscreteActions
    _flattener: Flattener | None = None

    def __init__(
        self, game: PythonGame, observation: str, radius: int, pixel_size: object, max_steps: int
    ) -> None:
        self._game, self.max_steps = game, max_steps
        self._last_info: dict[str, Any] = {}  # of an episode that has terminated
        with game.borrowed_randomness():
            first = self._first_state()
            size, objects = game.get_gridstate(first)
        self._first_keys = set(first)
        names = [*BASIC_NAMES[:HERO], *game.tile_names, *sorted({thing.name for thing in objects})]
        game.tile_names = tuple(dict.fromkeys(names))
        size = checks.integer_pair("the grid's size", size, 1)
        self._observer = Observer(observation, size, game.tile_names, radius, pixel_size)
        count = checks.integer("the number of actions", len(game.actions), 1)
        self.action_set = DiscreteActions(count - 1)
        self.observation_space = spaces.observation_space((self._observer.part,))
        self.action_space = spaces.action_space(self.action_set)

    def check_options(self, options: Mapping[str, Any]) -> Mapping[str, Any]:
        return checks.reset_options(options, {})

    def flatten(self) -> None:
        self._flattener = Flattener([self._observer.part])
        self.observation_space = spaces.observation_space((self._flattener.part(),))

    def seed(self, generator: np.random.Generator, seed: int | None = None) -> None:
        """The game draws from its ``np_random`` itself."""

    def reset(self, options: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
        # A game may hand out the same first state every time, and go on to change it.
        self._state = self._isolated(self._first_state())
        self._t, self._terminated = 0, False
        return self.observe(), {"is_success": False, **self._game.get_info(self._state)}

    def step(self, action: Any) -> Transition:
        action = self.action_set.one(action)
        if self._terminated:
            return self.observe(), 0.0, True, False, copy.deepcopy(self._last_info)
        self._state, reward, self._terminated, info = self._advance(self._state, action)
        self._t += 1
        truncated = not self._terminated and self._t >= self.max_steps
        info = {**self._game.get_info(self._state), **info}
        if self._terminated:
            self._last_info = dict(info)
        return self.observe(), reward, self._terminated, truncated, info

    def imagine(self, state: dict[str, Any], action: int) -> tuple[Any, float, bool, bool]:
        """The next state, the reward, whether it ends and whether it wins; ``state`` is kept."""
        following, reward, ended, info = self._advance(self._isolated(state), action)
        return following, reward, ended, info["is_success"]

    def observe(self) -> Array:
        seen = self._observer.observe(self._objects(self._state), self._state["hero"])
        return seen if self._flattener is None else self._flattener([seen[None]])[0]

    def snapshot(self) -> GameState:
        rng = dict(self._game.np_random.bit_generator.state)
        game, name = self._isolated(self._state), type(self._game).__name__
        won = self._terminated and bool(self._last_info["is_success"])
        return GameState(self._t, self._terminated, rng, game, name, won).drawn_by(self._scene_of)

    def restore(self, state: Any) -> None:
        if not isinstance(state, GameState):
            raise StateError(f"expected a GameState, not a {type(state).__name__}")
        check_game(state.game, "the game's state")
        self._check_origin(state)
        try:
            self._objects(state.game)
        except GridnavError as error:
            raise StateError(f"the state does not fit this game: {error}") from None
        state.load_into(self._game.np_random)
        self._t, self._terminated = state.t, state.terminated
        self._state = self._isolated(state.game)
        if state.terminated:
            self._last_info = {**self._game.get_info(self._state), "is_success": state.is_success}

    def _check_origin(self, state: GameState) -> None:
        """A game takes the states of its own class, and of those that it extends."""
        name = type(self._game).__name__
        if state.game_name not in (None, *(kind.__name__ for kind in type(self._game).__mro__)):
            raise StateError(f"the state is from {state.game_name}, not from {name}")
        is_vouched_for = state.game_name == name
        if not is_vouched_for and (missing := self._first_keys - state.game.keys()):
            raise StateError(f"the state lacks {name}'s {', '.join(sorted(map(str, missing)))}")

    def action_masks(self) -> Array:
        return np.array(self._game.get_action_mask(self._state), np.bool_)

    def scene(self) -> Scene:
        return self._picture(self._state, self._t)

    def _scene_of(self, state: GameState) -> Scene:
        return self._picture(state.game, state.t)

    def _picture(self, game: Any, t: int) -> Scene:
        objects = self._objects(game)
        return objects_scene(self._observer.size, objects, self._game.look_of, f"step {t}")

    def text(self) -> str:
        letters = np.full(self._observer.size, ".")
        for thing in self._objects(self._state):
            letters[thing.pos] = self._game.letter_of(thing)
        return "".join("".join(row) + "\n" for row in letters)

    def _first_state(self) -> dict[str, Any]:
        state = self._game.get_init_state()
        check_game(state, "what get_init_state() returns")
        return state

    def _advance(
        self, state: dict[str, Any], action: int
    ) -> tuple[Any, float, bool, dict[str, Any]]:
        following, reward, ended, info = self._game.get_next_state(state, action)
        info = {"is_success": bool(ended and reward > 0), **info}
        return following, float(reward), bool(ended), info

    def _objects(self, state: dict[str, Any]) -> list[GridObject]:
        return self._observer.layered(*self._game.get_gridstate(state))

    def _isolated(self, state: dict[str, Any]) -> dict[str, Any]:
        return state if self._game.immutable_states else copy.deepcopy(state)
