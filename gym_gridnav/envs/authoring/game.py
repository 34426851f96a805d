"""The methods that a game in plain Python is written as."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from gym_gridnav.core.grid.looks import Look
from gym_gridnav.envs.authoring.game_env import GameEnv
from gym_gridnav.sim.objects.world import GridObject

type State = dict[str, Any]
"""All that changes in a game written in Python, by name."""

type Outcome = tuple[State, float, bool, dict[str, Any]]
"""What ``get_next_state`` returns: the state, the reward, whether the episode ends, and info."""


class PythonGame(GameEnv, ABC):
    # The names that tile observations must know besides those in the first state. On an instance,
    # all names, by id.
    tile_names: Sequence[str] = ()
    # Promises that get_next_state never changes the state it is given, so nothing is copied.
    immutable_states = False

    @abstractmethod
    def get_init_state(self) -> State:
        """A dict with at least "world", a ``GridWorld``, and "hero", a ``GridObject``."""

    @abstractmethod
    def get_next_state(self, state: State, action: int) -> Outcome:
        """(state, reward, end of episode, info) after the action ``self.actions[action]``.

        An end with a positive reward is a success, unless ``info["is_success"]`` says otherwise.
        """

    @abstractmethod
    def get_gridstate(self, state: State) -> tuple[Sequence[int], Iterable[GridObject]]:
        """The grid's (rows, cols), and the objects to show."""

    def get_info(self, state: State) -> dict[str, Any]:
        """What ``info`` says of a state, after resets as well as steps."""
        return {}

    def get_action_mask(self, state: State) -> Sequence[bool]:
        """False for the actions that are futile in a state."""
        return [True] * len(self.actions)

    def letter_of(self, thing: GridObject) -> str:
        """How ``render_mode="ansi"`` shows an object."""
        return thing.name[:1].upper()

    def look_of(self, thing: GridObject) -> Look:
        """The ``rgb`` and ``shape`` in which pictures show an object. Observations use its own."""
        return thing

    @contextmanager
    def borrowed_randomness(self) -> Iterator[None]:
        """Run on a fixed stream within the block, and then go on with the game's own, untouched."""
        own = self._np_random, self._np_random_seed
        self._np_random = np.random.default_rng(0)
        try:
            yield
        finally:
            self._np_random, self._np_random_seed = own
