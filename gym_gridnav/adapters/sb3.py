"""Our batches as Stable-Baselines3's ``VecEnv``."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import MissingExtraError, SettingError
from gym_gridnav.envs.registry import ENVIRONMENTS
from gym_gridnav.envs.spaces import one_agents_view
from gym_gridnav.envs.vector import NativeVectorEnv
from gym_gridnav.sim.mapf.simulation import MAPFSimulation

try:
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv
    from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices
except ModuleNotFoundError as error:
    raise MissingExtraError.needed_for("Stable-Baselines3", "sb3") from error

Infos = list[dict[str, Any]]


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
    that run in Python get that ``DummyVecEnv`` itself.
    """
    n_envs, batch = checks.integer("n_envs", n_envs, 1), None
    if (entry := ENVIRONMENTS.get(env_id.rpartition(":")[2])) and entry.compiled:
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
        envs = DummyVecEnv([lambda: Monitor(gymnasium.make(env_id, **settings))] * n_envs)
    if seed is not None:
        envs.seed(checks.seed(seed))
    return envs


class NativeVecEnv(VecEnv):
    """One row for each environment."""

    _rows_per_env = 1

    def __init__(self, batch: NativeVectorEnv) -> None:
        self.batch = batch
        super().__init__(batch.num_envs * self._rows_per_env, *self._spaces())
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
        return self._rows(observations)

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
        return self._rows(observations), rewards.astype(np.float32), dones, infos

    def _finish(
        self, envs: list[int], terminated: Array, batched: dict[str, Any], infos: Infos
    ) -> None:
        """For rows that have ended, put the episode's last info in place of the next's first."""
        last_infos = self._row_infos(batched["final_info"])
        seconds = round(time.time() - self._start_time, 6)
        for env in envs:
            last_seen = self._final_rows(batched["final_obs"][env])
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

    def _spaces(self) -> tuple[gymnasium.Space[Any], gymnasium.Space[Any]]:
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
        if method_name not in ("action_masks", "expert_action"):
            raise AttributeError(
                f"a native VecEnv has no separate environments to call {method_name} on"
            )
        rows = self._rows(getattr(self.batch, method_name)())
        return list(rows if indices is None else rows[list(self._get_indices(indices))])

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Those that all environments share."""
        if attr_name == "action_masks" and isinstance(self.action_space, gymnasium.spaces.Box):
            raise AttributeError(attr_name)
        is_batched = attr_name in ("spec", "action_masks", "expert_action")
        owner = self.batch if is_batched else self.batch.template
        if attr_name in ("state", "get_state", "set_state", "observation", "np_random"):
            raise AttributeError(f"a native VecEnv has no separate environments with a {attr_name}")
        return [getattr(owner, attr_name) for _ in self._get_indices(indices)]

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

    def _spaces(self) -> tuple[gymnasium.Space[Any], gymnasium.Space[Any]]:
        actions = gymnasium.spaces.Discrete(self.batch.simulation.config.directions + 1)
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
