"""A user's game as a batch simulation."""

from typing import Any

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.actions import DiscreteActions
from gym_gridnav.core.batch.loop import Stepper, settings_of
from gym_gridnav.core.batch.simulation import Simulation
from gym_gridnav.core.errors import SettingError, StateError
from gym_gridnav.core.jit import uncompiled
from gym_gridnav.core.jit.compiler import specialised
from gym_gridnav.core.limits import check_memory
from gym_gridnav.core.scene import Scene
from gym_gridnav.sim.custom.config import GameConfig
from gym_gridnav.sim.custom.scene import checked_layers, layers_scene, layers_text
from gym_gridnav.sim.custom.state import HEAD_NAMES, CompiledState, World, world_of

_DEBUGGING = "The game's compiled rules raised this. Run with NUMBA_DISABLE_JIT=1 to see the line."


class GameSimulation(Simulation[GameConfig, CompiledState]):
    state_type = CompiledState
    world: World

    def __init__(self, config: GameConfig, num_envs: int) -> None:
        fresh = config.fresh
        check_memory(num_envs * fresh.itemsize, f"{num_envs} states of this game")
        scalars = [
            x
            for x in fresh.dtype.names
            if x in ("is_success", *config.info) and not fresh.dtype[x].shape
        ]
        self.games = np.zeros(num_envs, fresh.dtype)
        world = world_of(settings_of(config), self.games, fresh, scalars)
        arrays = {name: self.games[name] for name in config.info if name not in scalars}
        actions = DiscreteActions(config.num_actions - 1)
        super().__init__(config, world, config.rules.batch, config.parts, actions, arrays)

    def compile_now(self) -> None:
        """Or raise ``RulesError``."""
        functions, (code, _, fill_masks) = self.config.functions, self.config.rules
        with code.explaining(functions.step, "step must always return (reward, terminated)"):
            _ = self.advance
        if fill_masks is not None:
            with code.explaining(functions.mask, "it is called as mask(game, allowed)"):
                specialised(fill_masks, self.world.memory, self._all_allowed())

    def _stepper(self, world: Any) -> Stepper:
        advance = super()._stepper(world)

        def noting_errors(out: tuple[Array, ...], first: int, last: int) -> None:
            try:
                advance(out, first, last)
            except Exception as error:
                error.add_note(_DEBUGGING)
                raise

        return advance if uncompiled.IS_ON else noting_errors

    def snapshot(self, env: int) -> CompiledState:
        game = self.games[env : env + 1].copy()
        names, values = game.dtype.names[len(HEAD_NAMES) :], game.item(0)[len(HEAD_NAMES) :]
        fields = dict(zip(names, values, strict=True))
        return self._snapshot_with(env, game_name=self.config.names[0], game=fields)

    def _restore(self, env: int, state: CompiledState) -> CompiledState:
        """Any values are safe, since the rules check their indexes."""
        state = state.checked()
        if state.game_name not in self.config.names:
            raise StateError(
                f"the state is from {state.game_name}, not from {self.config.names[0]}"
            )
        self.world.memory[env] = state.as_record(self.games.dtype).view(np.uint8)
        return state

    def level_arrays(self) -> list[Array]:
        return [self.world.memory]

    def scene(self, env: int) -> Scene:
        caption = f"step {self.world.episode['t'][env]}"
        return layers_scene(self._layers(env), self.config.looks, caption)

    def text(self, env: int) -> str:
        return layers_text(self._layers(env), self.config.looks)

    def _layers(self, env: int) -> Array:
        if self.config.picture is not None:
            return checked_layers(self.config.picture(self.snapshot(env)))
        if len(self.parts) > 1 or len(self.parts[0].shape) != 2:
            raise SettingError("to be drawn, a game needs picture=, or an observation that is 2-D")
        return checked_layers(self.observe_all(env)[0][env])

    def action_masks(self) -> Array:
        masks = self._all_allowed()
        if (fill_masks := self.config.rules.fill_masks) is not None:
            fill_masks(self.world.memory.copy(), masks)  # Asking must change nothing.
        return masks

    def _all_allowed(self) -> Array:
        return np.ones((self.num_envs, self.config.num_actions), np.bool_)
