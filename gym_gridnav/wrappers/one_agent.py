"""MAPF as a single-agent task."""

from typing import Any

import gymnasium

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import SettingError
from gym_gridnav.envs.engine.spaces import action_space, one_agents_view
from gym_gridnav.envs.mapf import MAPFEnv
from gym_gridnav.sim.mapf.config import RESPAWN


class OneAmongExperts(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """You control one MAPF agent, with its own view and reward, and the expert drives the rest.

    They know your move, and make way for it where they can. Unless goals respawn,
    the episode terminates when your agent arrives.
    """

    def __init__(self, env: gymnasium.Env[Any, Any], agent: int = 0) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, agent=agent)
        gymnasium.Wrapper.__init__(self, env)
        if not isinstance(env.unwrapped, MAPFEnv):
            raise SettingError("OneAmongExperts wraps a MAPF environment")
        self._mapf = env.unwrapped
        self.agent = checks.integer("agent", agent, 0, self._mapf.num_agents - 1)
        self._choices = self._mapf.config.actions.for_agents()
        self.observation_space = one_agents_view(env.observation_space)
        self.action_space = action_space(self._choices)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return observation[self.agent].copy(), self._own(info)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        joint = self._mapf.expert_action({self.agent: self._choices.one(action)})
        observation, _, _, truncated, info = self.env.step(joint)
        info = self._own(info)
        arrived = info["is_success"] and self._mapf.config.on_goal != RESPAWN
        reward = float(info["rewards"][self.agent])
        return observation[self.agent].copy(), reward, arrived, truncated and not arrived, info

    def expert_action(self) -> int:
        """A good action for your agent."""
        return int(self._mapf.expert_action()[self.agent])

    def action_masks(self) -> Array:
        """False for your agent's moves into walls."""
        return self._mapf.action_masks()[self.agent]

    def _own(self, info: dict[str, Any]) -> dict[str, Any]:
        return {**info, "is_success": bool(info["successes"][self.agent])}
