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
from gym_gridnav.envs.engine.spaces import one_agents_view
from gym_gridnav.envs.registry import has_our_vector_env
from gym_gridnav.sim.mapf.simulation import MAPFSimulation

try:
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.preprocessing import is_image_space
    from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv
    from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices
except ModuleNotFoundError as error:
    raise MissingExtraError.needed_for("Stable-Baselines3", "sb3") from error

Infos = list[dict[str, Any]]

_BATCHED_METHODS = ("action_masks", "expert_action")
_ONLY_THE_TEMPLATES = ("engine", "unwrapped", "np_random", "np_random_seed")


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
        if not (
            isinstance(batch, NativeVectorEnv) and isinstance(batch.simulation, MAPFSimulation)
        ):
            raise SettingError(f"shared_policy is for the MAPF environments, not {env_id}")
        envs = SharedPolicyVecEnv(batch)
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
    """One row for each environment."""

    _rows_per_env = 1

    def __init__(self, batch: NativeVectorEnv) -> None:
        self.batch = batch
        observations, actions = self._spaces()
        self._floats = Features.of(batch.template) or _Floats(observations)
        super().__init__(batch.num_envs * self._rows_per_env, self._floats.space, actions)
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, np.int64)
        self._start_time = time.time()

    def reset(self) -> Any:
        # With many rows to an environment, the first seeds still count up from the one given.
        seeds, options = self._seeds[: self.batch.num_envs], self._options[:: self._rows_per_env]
        if any(each != options[0] for each in options):
            raise SettingError("all environments must be given the same reset options")
        observations, infos = self.batch.reset(seed=seeds, options=options[0])
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        self.reset_infos = self._row_infos(infos)
        return self._rows(self._floats(observations))

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Array, Array, Infos]:
        observations, rewards, terminated, truncated, batched = self.batch.step(self._env_actions())
        ended, infos = terminated | truncated, self._row_infos(batched)
        rewards = self._row_rewards(rewards, ended, batched)
        self._returns += rewards
        self._lengths += 1
        for info in infos:
            info["TimeLimit.truncated"] = False
        if "final_info" in batched:
            self._finish(np.flatnonzero(ended).tolist(), terminated, batched, infos)
        dones = ended.repeat(self._rows_per_env)
        return self._rows(self._floats(observations)), rewards.astype(np.float32), dones, infos

    def _finish(
        self, envs: list[int], terminated: Array, batched: dict[str, Any], infos: Infos
    ) -> None:
        """For rows that have ended, put the episode's last info in place of the next's first."""
        last_infos = self._row_infos(batched["final_info"])
        seconds = round(time.time() - self._start_time, 6)
        for env in envs:
            last_seen = self._final_rows(self._floats(batched["final_obs"][env]))
            for row, observation in enumerate(last_seen, env * self._rows_per_env):
                del infos[row]["TimeLimit.truncated"]
                self.reset_infos[row], infos[row] = infos[row], last_infos[row]
                total, length = round(self._returns.item(row), 6), self._lengths.item(row)
                infos[row] |= {
                    "TimeLimit.truncated": not terminated[env],
                    "terminal_observation": observation,
                    "episode": {"r": total, "l": length, "t": seconds},
                }
                self._returns[row] = self._lengths[row] = 0

    def _spaces(self) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        return self.batch.single_observation_space, self.batch.single_action_space

    def _env_actions(self) -> Array:
        return self._actions

    def _rows(self, batched: Any) -> Any:
        return batched

    def _final_rows(self, observation: Any) -> Sequence[Any]:
        return [observation]

    def _row_rewards(self, rewards: Array, ended: Array, batched: dict[str, Any]) -> Array:
        return rewards

    def _row_infos(self, batched: dict[str, Any]) -> Infos:
        infos: Infos = [{} for _ in range(self.num_envs)]
        for key in self.batch.simulation.info_keys:
            values = batched[key].tolist() if batched[key].ndim == 1 else batched[key]
            for info, value in zip(infos, values, strict=True):
                info[key] = value
        return infos

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        if method_name == "render":
            values = self.batch.render()
            return [
                values[min(row // self._rows_per_env, len(values) - 1)]
                for row in self._get_indices(indices)
            ]
        if method_name not in _BATCHED_METHODS:
            raise AttributeError(
                f"a native VecEnv has no separate environments to call {method_name} on"
            )
        rows = self._rows(getattr(self.batch, method_name)())
        return list(rows if indices is None else rows[list(self._get_indices(indices))])

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """For each row, the value that its own environment has."""
        return [self._attribute(attr_name, row) for row in self._get_indices(indices)]

    def _attribute(self, name: str, row: int) -> Any:
        template, simulation = self.batch.template, self.batch.simulation
        if name in ("observation_space", "action_space"):
            return getattr(self, name)
        if name == "spec":
            return self.batch.spec
        if name == "action_masks" and isinstance(self.action_space, spaces.Box):
            raise AttributeError("only discrete actions have action_masks")
        if name in _BATCHED_METHODS:
            return functools.partial(self._call_for_row, name, row)
        declared = getattr(type(template), name, None)
        if name in _ONLY_THE_TEMPLATES or name.startswith("_") or callable(declared):
            raise AttributeError(f"a native VecEnv has no separate environments with a {name}")
        env = row // self._rows_per_env
        if isinstance(declared, property) and simulation.started[env]:  # The rest are settings.
            template.set_state(simulation.snapshot(env))
        return getattr(template, name)

    def _call_for_row(self, method_name: str, row: int) -> Any:
        return self.env_method(method_name, indices=row)[0]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise SettingError(f"{attr_name} cannot be changed: pass settings to make_vec_env")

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


class SharedPolicyVecEnv(NativeVecEnv):
    """One row for each MAPF agent. An environment's rows end together; vanished agents earn 0."""

    def __init__(self, batch: NativeVectorEnv) -> None:
        self._rows_per_env = batch.simulation.config.num_agents
        super().__init__(batch)

    def _spaces(self) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        actions = spaces.Discrete(self.batch.simulation.config.actions.count)
        return one_agents_view(self.batch.single_observation_space), actions

    def _env_actions(self) -> Array:
        return np.reshape(self._actions, (self.batch.num_envs, -1))

    def _rows(self, batched: Array) -> Array:
        return batched.reshape(self.num_envs, *batched.shape[2:])

    def _final_rows(self, observation: Any) -> Sequence[Any]:
        return observation

    def _row_rewards(self, rewards: Array, ended: Array, batched: dict[str, Any]) -> Array:
        last = batched.get("final_info", batched)["rewards"]
        return np.where(ended[:, None], last, batched["rewards"]).ravel()

    def _row_infos(self, batched: dict[str, Any]) -> Infos:
        return [{"is_success": success} for success in batched["successes"].ravel().tolist()]
