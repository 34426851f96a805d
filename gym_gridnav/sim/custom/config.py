"""The checked declaration of a user's game."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from gym_gridnav.core.arrays import Record
from gym_gridnav.core.batch.parts import Part
from gym_gridnav.core.grid.looks import TileLook
from gym_gridnav.core.immutable import Immutable
from gym_gridnav.sim.custom.rules import CompiledRules, Functions, compiled_rules


@dataclass(frozen=True, eq=False)
class GameConfig(Immutable):
    names: tuple[str, ...]  # of the game's class, and of those that it extends
    fresh: Record
    functions: Functions
    check_bounds: bool
    infers_success: bool
    num_actions: int
    parts: tuple[Part, ...]
    info: tuple[str, ...]
    picture: Callable[[Any], Any] | None
    looks: Mapping[int, TileLook]
    max_steps: int

    @functools.cached_property
    def rules(self) -> CompiledRules:
        """As the functions were at first use, so that all copies play the same game."""
        return compiled_rules(self.functions, self.fresh.dtype, self.check_bounds)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "rules"}
