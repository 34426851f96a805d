"""Our batches as Stable-Baselines3's ``VecEnv``."""

import functools
import importlib
import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import TransformObservation

from gym_gridnav.adapters.features import Features
from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import MissingExtraError, SettingError
from gym_gridnav.envs.engine.native import NativeVectorEnv
from gym_gridnav.envs.engine.shared_policy import SharedPolicyEnv
from gym_gridnav.envs.registry import has_our_vector_env

try:
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.preprocessing import is_image_space
    from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv
    from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices
except ModuleNotFoundError as error:
    raise MissingExtraError.needed_for("Stable-Baselines3", "sb3") from error

type Infos = list[dict[str, Any]]


def make_vec_env(
    env_id: str,
    n_envs: int = 1,
    *,
    seed: int | None = None,
    shared_policy: bool = False,
    **settings: Any,
) -> VecEnv:
    """A ``VecEnv`` with the results of a ``DummyVecEnv`` of ``Monitor``-ed environments.

    With ``shared_policy``, each MAPF agent is one row, with its own view, action and reward. Games
    that run in Python get that ``DummyVecEnv`` itself. Whole numbers are observed as float32,
    except in images, and MiniGrid's dicts as ``Features``.
    """
    n_envs, batch = checks.integer("n_envs", n_envs, 1), None
    module, _, name = env_id.rpartition(":")
    if module:
        importlib.import_module(module)
    if name in gymnasium.registry and has_our_vector_env(gymnasium.registry[name]):
        batch = gymnasium.make_vec(
            env_id, n_envs, autoreset_mode=AutoresetMode.SAME_STEP, **settings
        )
    envs: VecEnv
    if checks.flag("shared_policy", shared_policy):
        envs = NativeVecEnv(SharedPolicyEnv(batch))
    elif isinstance(batch, NativeVectorEnv):
        envs = NativeVecEnv(batch)
    else:
        envs = DummyVecEnv(
            [lambda: Monitor(_in_floats(gymnasium.make(env_id, **settings)))] * n_envs
        )
    if seed is not None:
        envs.seed(checks.seed(seed))
    return envs


class _Floats:
    """An observation space as SB3's wrappers need it, and the conversion of its observations.

    ``VecNormalize`` keeps the type of any space but an image's, so training would cast normalised
    values back to whole numbers. Both it and ``VecFrameStack`` refuse a ``MultiBinary``.
    """

    def __init__(self, space: spaces.Space[Any]) -> None:
        self.space = _float_space(space)
        self.is_needed = self.space != space
        parts = space.spaces if isinstance(space, spaces.Dict) else {}
        self._keys = [key for key, part in parts.items() if _float_space(part) is not part]

    def __call__(self, observation: Any) -> Any:
        if self._keys:
            return observation | {key: observation[key].astype(np.float32) for key in self._keys}
        return observation.astype(np.float32) if self.is_needed else observation


def _float_space(space: spaces.Space[Any]) -> spaces.Space[Any]:
    if isinstance(space, spaces.Dict):  # Always a new one, since VecNormalize writes to it.
        return spaces.Dict([(key, _float_space(part)) for key, part in space.items()])
    if isinstance(space, spaces.MultiBinary):
        return spaces.Box(0, 1, space.shape, np.float32)
    if isinstance(space, spaces.Box) and space.low.dtype.kind != "f" and not is_image_space(space):
        return spaces.Box(space.low.astype(np.float32), space.high.astype(np.float32))
    return space


def _in_floats(env: gymnasium.Env[Any, Any]) -> gymnasium.Env[Any, Any]:
    floats = Features.of(env) or _Floats(env.observation_space)
    return TransformObservation(env, floats, floats.space) if floats.is_needed else env


class NativeVecEnv(VecEnv):
    """A row for each of the batch's: an environment, or an agent."""

    def __init__(self, batch: NativeVectorEnv | SharedPolicyEnv) -> None:
        self.batch = batch
        self._envs = batch.teams if isinstance(batch, SharedPolicyEnv) else batch
        self._floats = Features.of(self._envs.template) or _Floats(batch.single_observation_space)
        super().__init__(batch.num_envs, self._floats.space, batch.single_action_space)
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, np.int64)
        self._start_time = time.time()

    def reset(self) -> Any:
        # With many rows to an environment, the first seeds still count up from the one given.
        count = self._envs.num_envs
        seeds, options = self._seeds[:count], self._options[:: self.num_envs // count]
        shared = dict(options[0])
        if all(each.keys() == {"level"} for each in options):
            shared = {"level": [each["level"] for each in options]}
        elif any(each != shared for each in options):
            raise SettingError("all environments must be given the same reset options")
        observations, infos = self.batch.reset(seed=seeds, options=shared)
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        self.reset_infos = self._row_infos(infos)
        return self._floats(observations)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Array, Array, Infos]:
        observations, rewards, terminated, truncated, batched = self.batch.step(self._actions)
        ended, infos = terminated | truncated, self._row_infos(batched)
        self._returns += rewards
        self._lengths += 1
        for info in infos:
            info["TimeLimit.truncated"] = False
        if "final_info" in batched:
            self._finish(np.flatnonzero(ended).tolist(), terminated, batched, infos)
        return self._floats(observations), rewards.astype(np.float32), ended, infos

    def _finish(
        self, rows: list[int], terminated: Array, batched: dict[str, Any], infos: Infos
    ) -> None:
        """For rows that have ended, put the episode's last info in place of the next's first."""
        last_infos = self._row_infos(batched["final_info"], rows)
        seconds = round(time.time() - self._start_time, 6)
        for row, last in zip(rows, last_infos, strict=True):
            del infos[row]["TimeLimit.truncated"]
            self.reset_infos[row], infos[row] = infos[row], last
            total, length = round(self._returns.item(row), 6), self._lengths.item(row)
            last |= {
                "TimeLimit.truncated": not terminated[row],
                "terminal_observation": self._floats(batched["final_obs"][row]),
                "episode": {"r": total, "l": length, "t": seconds},
            }
            self._returns[row] = self._lengths[row] = 0

    def _row_infos(self, batched: dict[str, Any], rows: list[int] | None = None) -> Infos:
        infos: Infos = []
        is_shared = self.batch is not self._envs  # A dict for each agent must stay small.
        for key in self._envs.simulation.info_keys:
            if key not in batched or (is_shared and key not in ("is_success", "level")):
                continue
            values = batched[key] if rows is None else batched[key][rows]
            values = values.tolist() if values.ndim == 1 else values
            if not infos:  # Every environment reports is_success.
                infos = [{key: value} for value in values]
                continue
            for info, value in zip(infos, values, strict=True):
                info[key] = value
        return infos

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        rows = self._get_indices(indices)
        return list(self.batch.call_some(rows, method_name, *arguments, **keywords))

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """For each row, the value that its own environment has."""
        rows = self._get_indices(indices)
        if attr_name in ("observation_space", "action_space"):
            return [getattr(self, attr_name) for _ in rows]
        if attr_name == "action_masks" and isinstance(self.action_space, spaces.Box):
            raise AttributeError("only discrete actions have action_masks")
        if callable(getattr(type(self._envs.template), attr_name, None)):
            return [functools.partial(self._call_for_row, row, attr_name) for row in rows]
        return self.env_method(attr_name, indices=indices)

    def _call_for_row(self, row: int, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        return self.batch.call_some([row], name, *arguments, **keywords)[0]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self.batch.set_some(dict.fromkeys(self._get_indices(indices), value), attr_name)

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        return self.batch.render()

    def close(self) -> None:
        self.batch.close()
