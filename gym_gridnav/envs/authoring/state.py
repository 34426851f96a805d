"""The snapshot of a game written in Python."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gym_gridnav.core import checks
from gym_gridnav.core.errors import StateError
from gym_gridnav.core.formats import seal, unseal
from gym_gridnav.sim.tiles.encoding import decode, encode, key_of
from gym_gridnav.sim.tiles.objects import GridObject, GridWorld

_FORMAT = "gridnav/game"


@dataclass(frozen=True, eq=False)
class GameState:
    """An episode at step ``t``. ``state["hero"]`` is short for ``state.game["hero"]``."""

    t: int
    terminated: bool
    rng: dict[str, Any]  # the state of ``np_random``
    game: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.game[name]

    def serialize(self) -> dict[str, Any]:
        """A versioned dict of plain values and arrays, which ``deserialize`` reverses."""
        plain = {"rng": copy.deepcopy(self.rng), "game": encode(self.game)}
        return seal(_FORMAT, vars(self) | plain)

    @classmethod
    def deserialize(cls, data: Mapping[str, Any]) -> Self:
        values = unseal(_FORMAT, data, ("t", "terminated", "rng", "game"))
        values |= {"rng": copy.deepcopy(values["rng"]), "game": decode(values["game"])}
        state = cls(**values)
        state.load_into(np.random.default_rng(0))
        return state

    def load_into(self, generator: np.random.Generator) -> None:
        """Check this state, and then give ``generator`` its random stream."""
        check_game(self.game, "the game's state")
        try:
            checks.integer("t", self.t)
            checks.flag("terminated", self.terminated)
            generator.bit_generator.state = self.rng
        except (LookupError, OverflowError, TypeError, ValueError) as error:
            raise StateError(f"the state is damaged: {error}") from None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GameState) and key_of(vars(self)) == key_of(vars(other))


def check_game(game: object, what: str) -> None:
    if not (
        isinstance(game, dict)
        and isinstance(game.get("world"), GridWorld)
        and isinstance(game.get("hero"), GridObject)
    ):
        raise StateError(f"{what} must be a dict with a GridWorld 'world' and a GridObject 'hero'")
