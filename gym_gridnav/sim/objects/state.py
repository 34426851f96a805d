"""The snapshot of a game written in Python."""

import copy
import hashlib
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from gym_gridnav.core import checks
from gym_gridnav.core.errors import StateError
from gym_gridnav.core.inline import DrawnByOrigin
from gym_gridnav.core.plain import Plain, adding
from gym_gridnav.sim.objects.encoding import decode, encode, key_of
from gym_gridnav.sim.objects.world import GridObject, GridWorld


@dataclass(frozen=True, eq=False)
class GameState(Plain, DrawnByOrigin):
    """An episode at step ``t``. ``state["hero"]`` is short for ``state.game["hero"]``."""

    FORMAT = "gridnav/game"
    MIGRATIONS = (adding(game_name=None, is_success=False),)

    t: int
    terminated: bool
    rng: dict[str, Any] = field(metadata={"codec": (copy.deepcopy, copy.deepcopy)})  # np_random's
    game: dict[str, Any] = field(metadata={"codec": (encode, decode)})
    game_name: str | None = None  # of the class that made it, if that is known
    is_success: bool = False

    def __getitem__(self, name: str) -> Any:
        return self.game[name]

    def start_digest(self) -> bytes:
        """Equal for two snapshots that differ only in their random streams."""
        return hashlib.blake2b(repr(encode(self.game)).encode(), digest_size=16).digest()

    def checked(self) -> Self:
        """This snapshot, once it is known to be valid."""
        self.load_into(np.random.default_rng(0))
        return self

    def load_into(self, generator: np.random.Generator) -> None:
        """Check this state, and then give ``generator`` its random stream."""
        check_game(self.game, "the game's state")
        try:
            checks.integer("t", self.t)
            checks.flag("terminated", self.terminated)
            checks.flag("is_success", self.is_success)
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
