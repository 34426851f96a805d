"""A user's functions as the rules that the batch loop takes."""

from collections.abc import Callable
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np
from numba import literal_unroll

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.loop import Outputs, Rules
from gym_gridnav.core.errors import RulesError, SettingError
from gym_gridnav.core.grid.windows import copy_bytes
from gym_gridnav.core.jit.compiler import helper, inlined, kernel
from gym_gridnav.core.jit.complaints import fault_in
from gym_gridnav.core.jit.intrinsics import flat
from gym_gridnav.core.jit.recipes import recipe_digest
from gym_gridnav.core.jit.structs import struct_viewer
from gym_gridnav.core.jit.users_code import UsersCode
from gym_gridnav.core.signatures import signature_of
from gym_gridnav.sim.custom.state import HEAD_BYTES, World


class Functions(NamedTuple):
    reset: Any
    step: Any
    observe: Any
    mask: Any  # or None

    def check(self, parts: list[str]) -> None:
        """``parts`` names the arrays of the observation."""
        for name, function, others in zip(
            self._fields, self, ([], ["action"], parts, ["allowed"]), strict=True
        ):
            if function is None and name == "mask":
                continue
            if not isinstance(plain := getattr(function, "py_func", function), FunctionType):
                raise SettingError(f"{name} must be a plain function, not {function!r}")
            try:
                signature_of(plain).bind("game", *others)
            except TypeError:
                form = f"{name}({', '.join(['game', *others])})"
                raise fault_in(plain.__code__, f"it is called as {form}") from None


class CompiledRules(NamedTuple):
    code: UsersCode
    batch: Rules
    fill_masks: Callable[[Array, Array], None] | None


_by_recipe: dict[bytes, CompiledRules] = {}


def compiled_rules(
    functions: Functions, layout: np.dtype[np.void], check_bounds: bool
) -> CompiledRules:
    """The same ones as before, unless the functions or anything that they use have changed."""
    recipe = recipe_digest(functions, layout, check_bounds)
    if recipe not in _by_recipe:
        code, as_game = UsersCode(recipe.hex()[:16], check_bounds), struct_viewer(layout)
        reset, step, observe, mask = (each and code.compiled(each) for each in functions)
        batch = _batch_rules(as_game, reset, step, observe)
        _by_recipe[recipe] = CompiledRules(code, batch, mask and _mask_kernel(as_game, mask))
    return _by_recipe[recipe]


def _batch_rules(as_game: Any, reset: Any, step: Any, observe: Any) -> Rules:
    def reset_game(world: World) -> None:
        copy_bytes(world.memory[HEAD_BYTES:], world.fresh[HEAD_BYTES:])
        if reset(as_game(world.memory)) is not None:
            raise RulesError("reset must change the game, and return nothing")

    def step_game(world: World, action: int) -> tuple[float, bool]:
        reward, terminated = step(as_game(world.memory), action)
        if world.settings.infers_success:
            world.episode.is_success = bool(terminated) and reward > 0
        return reward * 1.0, bool(terminated)

    def observe_game(world: World, out: Outputs) -> None:
        _clear(out)
        if observe(as_game(world.memory), *out) is not None:
            raise RulesError("observe must write into its arrays, and return nothing")

    observe_game.__module__, observe_game.__qualname__ = observe.__module__, observe.__qualname__
    return Rules(inlined(reset_game), inlined(step_game), inlined(observe_game))


def _mask_kernel(as_game: Any, mask: Any) -> Callable[[Array, Array], None]:
    def fill_masks(memories: Array, masks: Array) -> None:
        for env in range(len(memories)):
            if mask(as_game(memories[env]), masks[env]) is not None:
                raise RulesError("mask must write into its array, and return nothing")

    return kernel(fill_masks, mask)


@helper
def _clear(arrays: Outputs) -> None:
    for array in literal_unroll(arrays):
        flat(array)[:] = 0
