"""The ``gymnasium.vector.VectorEnv`` face of a compiled simulation."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.loop import OBSERVE, RESET, SKIP, STEP
from gym_gridnav.core.batch.simulation import Simulation
from gym_gridnav.core.errors import SettingError
from gym_gridnav.envs.engine.base import NavigationEnv
from gym_gridnav.envs.engine.guard import Guarded, exclusive
from gym_gridnav.envs.engine.threads import Threads


class NativeVectorEnv(Guarded, VectorEnv[Any, Any, Any]):
    """Steps a whole batch in one compiled call, with the results of ``SyncVectorEnv``."""

    def __init__(
        self,
        single: NavigationEnv,
        simulation: Simulation[Any, Any],
        autoreset_mode: AutoresetMode,
        num_threads: int,
        time_limit: int | None,
    ) -> None:
        self.template, self.simulation, self.num_envs = single, simulation, simulation.num_envs
        self.autoreset_mode, self._time_limit = autoreset_mode, time_limit
        self._threads = Threads(simulation, num_threads)
        self.metadata = {**single.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = single.render_mode
        self.single_observation_space = single.observation_space
        self.single_action_space = single.action_space
        self.observation_space = batch_space(single.observation_space, self.num_envs)
        self.action_space = batch_space(single.action_space, self.num_envs)
        self._everyone = np.ones(self.num_envs, np.bool_)
        self._ended = ~self._everyone
        self._started = False
        self._experts: list[Callable[[Any], Any]] = []

    @exclusive
    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        simulation, options = self.simulation, dict(options or {})
        chosen = checked_mask(options.pop("reset_mask", self._everyone), self.num_envs)
        if not chosen.all():
            self._require_reset()
        seeds = checked_seeds(seed, self.num_envs)
        with simulation.overriding(checks.reset_options(options, simulation.reset_options)):
            for env in np.flatnonzero(chosen if seed is not None else ~simulation.started).tolist():
                if seeds[env] is not None:
                    simulation.seed(env, seeding.np_random(seeds[env])[0])
                elif not simulation.started[env]:
                    simulation.seed(env, self.np_random)
            super().reset(seed=seeds[0])
            simulation.commands[:] = np.where(chosen, RESET, OBSERVE)
            arrays = simulation.new_observations()
            *_, infos = self._advance(arrays)
        self._started = True
        self._ended &= ~chosen
        if self.render_mode == "human":
            self.render()
        return simulation.observation_of(arrays, ...), self._masked(infos, chosen)

    @exclusive
    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        self._require_reset()
        simulation, mode = self.simulation, self.autoreset_mode
        if mode is AutoresetMode.DISABLED:
            refuse_ended(self._ended)
        simulation.action_set.load(simulation.actions, actions)
        simulation.commands[:] = self._ended if mode is AutoresetMode.NEXT_STEP else STEP
        arrays = simulation.new_observations()
        rewards, terminated, truncated, infos = self._advance(arrays)
        if self._time_limit is not None:
            truncated |= simulation.world.episode["t"] >= self._time_limit
        self._ended = terminated | truncated
        if mode is AutoresetMode.SAME_STEP and self._ended.any():
            infos = self._reset_ended(arrays, infos)
        else:
            infos = self._masked(infos, self._everyone)
        if self.render_mode == "human":
            self.render()
        return simulation.observation_of(arrays, ...), rewards, terminated, truncated, infos

    @exclusive
    def action_masks(self) -> Array:
        """The single environments' masks, stacked."""
        self._require_reset()
        return self.simulation.action_masks()

    @exclusive
    def expert_action(self) -> Array:
        """The single environments' expert actions, stacked."""
        self._require_reset()
        self._experts = self._experts or [self.template.new_expert() for _ in range(self.num_envs)]
        snapshot = self.simulation.snapshot
        return np.array([expert(snapshot(env)) for env, expert in enumerate(self._experts)])

    @exclusive
    def render(self) -> Any:
        """One rendering for each environment. The ``human`` window shows the first."""
        self._require_reset()
        frames = []
        for env in range(1 if self.render_mode == "human" else self.num_envs):
            self.template.set_state(self.simulation.snapshot(env))
            frames.append(self.template.render())
        return tuple(frames)

    @property
    def np_random(self) -> np.random.Generator:
        """Assigning a generator starts a new random stream in every environment at once."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = generator, -1
        for env in np.flatnonzero(self.simulation.started).tolist():
            self.simulation.seed(env, generator)

    def close_extras(self, **kwargs: Any) -> None:
        self._threads.close()
        self.template.close()

    def _advance(self, arrays: tuple[Array, ...]) -> tuple[Array, Array, Array, dict[str, Any]]:
        """Run the commands, observing into ``arrays``; return rewards, both flags and infos."""
        simulation = self.simulation
        rewards, terminated, truncated, *values = self._threads.advance(arrays, simulation.results)
        return rewards, terminated, truncated, dict(zip(simulation.info_keys, values, strict=True))

    def _reset_ended(self, arrays: tuple[Array, ...], last_infos: dict[str, Any]) -> dict[str, Any]:
        """Start new episodes within this step; return the infos, with how the old ones ended."""
        ended, simulation = self._ended, self.simulation
        last_arrays = tuple(array[ended] for array in arrays)
        final_obs = np.full(self.num_envs, None, object)
        for row, env in enumerate(np.flatnonzero(ended).tolist()):
            final_obs[env] = simulation.observation_of(last_arrays, row)
        simulation.commands[:] = np.where(ended, RESET, SKIP)
        *_, infos = self._advance(arrays)
        self._ended = np.zeros_like(ended)
        return self._masked(infos, self._everyone) | {
            "final_obs": final_obs,
            "_final_obs": ended,
            "final_info": self._masked(last_infos, ended),
            "_final_info": ended.copy(),
        }

    def _masked(self, infos: dict[str, Any], present: Array) -> dict[str, Any]:
        """Gymnasium's batched form: zeros where absent, and a mask for each key."""
        for key in self.simulation.info_keys:
            infos[f"_{key}"] = present.copy()
            if present is not self._everyone:
                infos[key][~present] = 0
        return infos

    def _require_reset(self) -> None:
        if not self._started:
            raise ResetNeeded("call reset() on all environments first")


def checked_mask(mask: object, num_envs: int) -> Array:
    if not (
        isinstance(mask, np.ndarray)
        and (mask.dtype, mask.shape) == (np.bool_, (num_envs,))
        and mask.any()
    ):
        raise SettingError(f"reset_mask must be {num_envs} booleans, at least one true")
    return mask


def checked_seeds(seed: object, num_envs: int) -> Sequence[int | None]:
    if seed is None:
        return [None] * num_envs
    if not isinstance(seed, Sequence | np.ndarray):
        first = checks.seed(seed)
        return range(first, first + num_envs)
    if len(seed) != num_envs:
        raise SettingError(f"there are {num_envs} environments, but {len(seed)} seeds")
    return [None if each is None else checks.seed(each) for each in seed]


def refuse_ended(ended: Array) -> None:
    if ended.any():
        raise ResetNeeded(
            f"environment {np.argmax(ended)} has ended and autoreset is disabled: "
            "call reset(options={'reset_mask': ...}) first"
        )
