"""The ``gymnasium.vector.VectorEnv`` face of a compiled simulation."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.loop import OBSERVE, RESET, SKIP, STEP, Outputs
from gym_gridnav.core.batch.simulation import Simulation
from gym_gridnav.core.errors import SettingError
from gym_gridnav.envs.engine.base import NavigationEnv
from gym_gridnav.envs.engine.batch_checks import checked_mask, checked_seeds, refuse_ended
from gym_gridnav.envs.engine.guard import Guarded, exclusive
from gym_gridnav.envs.engine.members import Members
from gym_gridnav.envs.engine.stages import Stages

_FOR_ALL = ("configure", "set_level_weights")
_STACKED = ("action_masks", "expert_action")


class NativeVectorEnv(Guarded, VectorEnv[Any, Any, Any]):
    """Steps a whole batch in one compiled call, with the results of ``SyncVectorEnv``."""

    def __init__(
        self,
        single: NavigationEnv,
        num_envs: int,
        autoreset_mode: AutoresetMode,
        num_threads: int,
        time_limit: int | None,
        keeps_frames: bool,
    ) -> None:
        """``keeps_frames`` adds ``_list`` to the single environment's render mode."""
        self.num_envs, self.autoreset_mode, self._time_limit = num_envs, autoreset_mode, time_limit
        self._stages = Stages(single, num_envs, num_threads)
        self._members = Members(self._stages)
        self.metadata = {**single.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = f"{single.render_mode}_list" if keeps_frames else single.render_mode
        self._frames: list[list[Any]] = [[] for _ in range(num_envs * keeps_frames)]
        self._shows = keeps_frames or self.render_mode == "human"
        self.single_observation_space = single.observation_space
        self.single_action_space = single.action_space
        self.observation_space = batch_space(single.observation_space, self.num_envs)
        self.action_space = batch_space(single.action_space, self.num_envs)
        self._everyone = np.ones(self.num_envs, np.bool_)
        self._ended = ~self._everyone
        self._elapsed = np.zeros(self.num_envs, np.int64)  # kept only under a time limit
        self._started = False

    @property
    def template(self) -> NavigationEnv:
        """A single environment with the newest settings."""
        return self._stages.newest.template

    @property
    def simulation(self) -> Simulation[Any, Any]:
        return self._stages.newest.simulation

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
            self._stages.move_on(chosen)
            for env in np.flatnonzero(chosen & ((seed is not None) | ~simulation.started)).tolist():
                if seeds[env] is not None:
                    simulation.seed(env, seeding.np_random(seeds[env])[0], seeds[env])
                elif not simulation.started[env]:
                    simulation.seed(env, self.np_random)
            super().reset(seed=seeds[0])
            arrays = simulation.new_observations()
            *_, infos = self._stages.advance(np.where(chosen, RESET, OBSERVE), arrays)
        self._started = True
        self._ended &= ~chosen
        self._elapsed[chosen] = 0
        if self._shows:
            self._show(chosen, chosen)
        return self._observations(arrays), self._masked(infos, chosen)

    @exclusive
    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        self._require_reset()
        stages, mode, restarted = self._stages, self.autoreset_mode, self._ended
        if mode is AutoresetMode.DISABLED:
            refuse_ended(restarted)
        stages.load(actions)
        arrays = stages.newest.simulation.new_observations()
        commands = restarted if mode is AutoresetMode.NEXT_STEP else STEP
        rewards, terminated, truncated, infos = stages.advance(commands, arrays)
        if self._time_limit is not None:
            self._elapsed = (self._elapsed + 1) * ~restarted
            truncated |= self._elapsed >= self._time_limit
        self._ended = terminated | truncated
        if mode is AutoresetMode.SAME_STEP and self._ended.any():
            restarted, infos = self._ended, self._reset_ended(arrays, infos)
        else:
            infos = self._masked(infos, self._everyone)
        if self._shows:
            self._show(self._everyone, restarted)
        return self._observations(arrays), rewards, terminated, truncated, infos

    @exclusive
    def action_masks(self) -> Array:
        """The single environments' masks, stacked."""
        self._require_reset()
        return self._stages.gathered(lambda stage: stage.simulation.action_masks())

    @exclusive
    def expert_action(self) -> Array:
        """The single environments' expert actions, stacked."""
        self._require_reset()
        return self._stages.gathered(lambda stage: stage.expert())

    @exclusive
    def configure(self, **settings: Any) -> None:
        """Change settings from each environment's next reset on. The spaces must stay the same."""
        self._stages.configure(settings)

    @exclusive
    def set_level_weights(self, weights: ArrayLike) -> None:
        """From now on, resets pick each of the ``levels`` in proportion to its weight."""
        self.simulation.level_set().set_weights(weights)

    def call(self, name: str, /, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        """Each environment's result of a method, or its value of an attribute."""
        return self.call_some(range(self.num_envs), name, *arguments, **keywords)

    @exclusive
    def call_some(
        self, envs: Iterable[int], name: str, /, *arguments: Any, **keywords: Any
    ) -> tuple[Any, ...]:
        """``call`` for only these environments."""
        envs = list(envs)
        if name in _FOR_ALL:
            if len(set(envs)) < self.num_envs:
                raise SettingError(f"{name} applies to all the environments of a native batch")
            return (getattr(self, name)(*arguments, **keywords),) * len(envs)
        if name in _STACKED:
            rows = getattr(self, name)(*arguments, **keywords)[envs]
            return tuple(rows.tolist() if rows.ndim == 1 else rows)
        if name == "render" and self._frames:
            return tuple(self._pop_frames(env) for env in envs)
        if name in ("spec", "render_mode"):
            return (getattr(self, name),) * len(envs)
        return tuple(self._members.call(env, name, arguments, keywords) for env in envs)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """The same as ``call(name)``, as in Gymnasium's vector environments."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Give all environments one value, or each its own from a list or tuple."""
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise SettingError(f"there are {self.num_envs} environments, but {len(values)} values")
        self.set_some(dict(enumerate(values)), name)

    @exclusive
    def set_some(self, values: dict[int, Any], name: str) -> None:
        for env, value in values.items():
            self._members.set(env, name, value)

    @exclusive
    def render(self) -> Any:
        """One rendering for each environment. The ``human`` window shows the first."""
        self._require_reset()
        return self.call_some(range(1 if self.render_mode == "human" else self.num_envs), "render")

    @property
    def np_random(self) -> np.random.Generator:
        """Assigning a generator starts a new random stream in every environment at once."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = generator, -1
        for env in range(self.num_envs * self._started):
            self._stages.stage_of(env).simulation.seed(env, generator)

    def close_extras(self, **kwargs: Any) -> None:
        self._stages.close()

    def _observations(self, arrays: Outputs) -> Any:
        return self.simulation.observation_of(arrays, ...)

    def _reset_ended(self, arrays: Outputs, last_infos: dict[str, Any]) -> dict[str, Any]:
        """Start new episodes within this step; return the infos, with how the old ones ended."""
        ended, final_obs = self._ended, np.full(self.num_envs, None, object)
        last_seen = self.simulation.each_observation(tuple(array[ended] for array in arrays))
        for env, observation in zip(np.flatnonzero(ended).tolist(), last_seen, strict=True):
            final_obs[env] = observation
        *_, infos = self._stages.advance(np.where(ended, RESET, SKIP), arrays)
        self._ended, self._elapsed[ended] = np.zeros_like(ended), 0
        return self._masked(infos, self._everyone) | {
            "final_obs": final_obs,
            "_final_obs": ended,
            "final_info": self._masked(last_infos, ended),
            "_final_info": ended.copy(),
        }

    def _masked(self, infos: dict[str, Any], present: Array) -> dict[str, Any]:
        """Gymnasium's batched form: zeros where absent, and a mask for each key."""
        for key in [key for key in infos if key[0] != "_"]:
            mask = _mask_name(key)
            if present is not self._everyone:
                infos[key][~present] = 0
            if mask not in infos:
                infos[mask] = present.copy()
            elif not np.logical_and(infos[mask], present, out=infos[mask]).any():
                del infos[key], infos[mask]
        return infos

    def _show(self, envs: Array, restarted: Array) -> None:
        if not self._frames:
            self.render()
            return
        for env in np.flatnonzero(envs).tolist():
            if restarted[env]:
                self._frames[env] = []
            self._frames[env].append(self._members.call(env, "render", (), {}))

    def _pop_frames(self, env: int) -> list[Any]:
        frames, self._frames[env] = self._frames[env], []
        return frames

    def _require_reset(self) -> None:
        if not self._started:
            raise ResetNeeded("call reset() on all environments first")


@functools.cache
def _mask_name(key: str) -> str:
    return f"_{key}"
