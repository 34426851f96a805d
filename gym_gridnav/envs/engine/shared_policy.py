"""A batch of MAPF environments with a row for each agent."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import ActionError, SettingError
from gym_gridnav.envs.engine.batch_checks import checked_mask
from gym_gridnav.envs.engine.native import NativeVectorEnv
from gym_gridnav.envs.engine.spaces import action_space, one_agents_view
from gym_gridnav.sim.mapf.simulation import MAPFSimulation


class SharedPolicyEnv(VectorEnv[Any, Any, Any]):
    """Row ``i × num_agents + j`` is agent ``j`` of environment ``i``, with its own view and reward.

    An environment's rows end together, and an agent that has vanished earns 0 until then.
    """

    def __init__(self, teams: object) -> None:
        if not (
            isinstance(teams, NativeVectorEnv) and isinstance(teams.simulation, MAPFSimulation)
        ):
            raise SettingError("shared_policy is for the MAPF environments")
        self.teams, self.num_agents = teams, teams.simulation.config.num_agents
        self.num_envs = teams.num_envs * self.num_agents
        self._everyone = np.ones(self.num_envs, np.bool_)
        self.metadata, self.render_mode = teams.metadata, teams.render_mode
        self.single_observation_space = one_agents_view(teams.single_observation_space)
        self.single_action_space = action_space(teams.simulation.config.actions.for_agents())
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        """Seeds and levels go to the environments, but ``reset_mask`` has a flag for each row."""
        if options and "reset_mask" in options:
            by_team = checked_mask(options["reset_mask"], self.num_envs).reshape(
                -1, self.num_agents
            )
            if (by_team != by_team[:, :1]).any():
                raise SettingError("reset_mask must choose all of an environment's agents, or none")
            options = {**options, "reset_mask": by_team[:, 0]}
        observations, infos = self.teams.reset(seed=seed, options=options)
        return self._rows(observations), self._infos(infos)

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if np.shape(actions) != (self.num_envs,):
            raise ActionError(
                f"actions must have shape ({self.num_envs},), not {np.shape(actions)}"
            )
        observations, _, *flags, infos = self.teams.step(np.reshape(actions, (-1, self.num_agents)))
        infos = self._infos(infos)
        rewards = infos["rewards"].copy()
        if "final_info" in infos:  # These rows' infos are already those of the next episode.
            np.copyto(rewards, infos["final_info"]["rewards"], where=infos["_final_info"])
        terminated, truncated = (flag.repeat(self.num_agents) for flag in flags)
        return self._rows(observations), rewards, terminated, truncated, infos

    def action_masks(self) -> Array:
        """Each agent's mask."""
        return self._rows(self.teams.action_masks())

    def expert_action(self) -> Array:
        """Each agent's part of its team's expert action."""
        return self._rows(self.teams.expert_action())

    def configure(self, **settings: Any) -> None:
        """Change settings from each environment's next reset on."""
        self.teams.configure(**settings)

    def set_level_weights(self, weights: ArrayLike) -> None:
        """From now on, resets pick each of the ``levels`` in proportion to its weight."""
        self.teams.set_level_weights(weights)

    def call(self, name: str, /, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        """For each row, its environment's result of a method or value of an attribute."""
        return self.call_some(range(self.num_envs), name, *arguments, **keywords)

    def call_some(
        self, rows: Iterable[int], name: str, /, *arguments: Any, **keywords: Any
    ) -> tuple[Any, ...]:
        """``call`` for only these rows. An environment is called once, however many it has."""
        if name in ("action_masks", "expert_action"):
            return tuple(getattr(self, name)()[list(rows)])
        envs = [row // self.num_agents for row in rows]
        distinct = dict.fromkeys(envs)
        results = self.teams.call_some(distinct, name, *arguments, **keywords)
        return tuple(map(dict(zip(distinct, results, strict=True)).get, envs))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """The same as ``call(name)``."""
        return self.call(name)

    set_attr = NativeVectorEnv.set_attr

    def set_some(self, values: dict[int, Any], name: str) -> None:
        self.teams.set_some({row // self.num_agents: x for row, x in values.items()}, name)

    def render(self) -> Any:
        """One rendering for each environment, not for each row."""
        return self.teams.render()

    @property
    def np_random(self) -> np.random.Generator:
        return self.teams.np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self.teams.np_random = generator

    def close_extras(self, **kwargs: Any) -> None:
        self.teams.close()

    def _rows(self, by_team: Array) -> Array:
        return by_team.reshape(self.num_envs, *by_team.shape[2:])

    def _infos(self, infos: dict[str, Any]) -> dict[str, Any]:
        """Each row gets its own share of an array over the agents, and its team's other values."""
        rows: dict[str, Any] = {}
        for key, values in infos.items():
            if key == "final_info":
                rows[key] = self._infos(values)
            elif key == "final_obs":
                rows[key] = views = np.full(self.num_envs, None, object)
                for env in np.flatnonzero(infos["_final_obs"]).tolist():
                    for row, view in enumerate(values[env], env * self.num_agents):
                        views[row] = view
            elif key[0] == "_" and np.count_nonzero(values) == len(values):
                rows[key] = self._everyone.copy()  # the usual mask; far quicker than repeating it
            else:
                rows[key] = values.ravel() if values.ndim > 1 else values.repeat(self.num_agents)
        for mark in ("", "_"):
            rows[f"{mark}team_success"] = rows[f"{mark}is_success"]
            rows[f"{mark}is_success"] = rows.pop(f"{mark}successes")
        return rows
