"""MAPF as a PettingZoo ``ParallelEnv``."""

import os
import uuid
from collections.abc import Iterable, Mapping
from itertools import compress, product
from operator import itemgetter
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import ActionError, MissingExtraError
from gym_gridnav.envs.engine.spaces import one_agents_view
from gym_gridnav.envs.mapf import MAPFEnv
from gym_gridnav.sim.mapf.config import VANISH

try:
    from pettingzoo import ParallelEnv
except ModuleNotFoundError as error:
    raise MissingExtraError.needed_for("PettingZoo", "pettingzoo") from error

type ByAgent = dict[str, Any]

# An agent's info for each combination of its flags. Copying one is quicker than building it.
_INFOS: list[dict[str, Any]] = [
    {"action_mask": None, "vertex_collision": vertex, "edge_collision": edge, "invalid_move": wall}
    for vertex, edge, wall in product((False, True), repeat=3)
]
# By process and identity, so that a copy can find what it was made from.
_ORIGINALS: WeakValueDictionary[tuple[int, uuid.UUID], ParallelMAPF] = WeakValueDictionary()


def parallel_env(**settings: Any) -> ParallelMAPF:
    """MAPF with the settings of ``gridnav/MAPF-v0``. Agents are ``agent_0``, ``agent_1``, ..."""
    return ParallelMAPF(MAPFEnv(**settings))


class ParallelMAPF(ParallelEnv[str, Any, int]):
    """With ``on_goal="vanish"`` each agent terminates as it arrives; otherwise all end together.

    A copy finishes the current episode as the original would, and then plays episodes of its own,
    because SuperSuit makes a batch out of pickled copies and never seeds them.
    """

    def __init__(self, env: MAPFEnv) -> None:
        self.env, self.render_mode, config = env, env.render_mode, env.config
        self.metadata = {**env.metadata, "name": "gridnav_mapf_v0", "is_parallelizable": True}
        self.possible_agents = [f"agent_{index}" for index in range(config.num_agents)]
        self.agents: list[str] = []
        whole = env.observation_space
        if isinstance(whole, spaces.Dict):  # Each agent sees everything, and which one it is.
            view: spaces.Space[Any] = spaces.Dict(
                {**whole.spaces, "agent": spaces.Discrete(config.num_agents)}
            )
        else:
            view = one_agents_view(whole)
        self.observation_spaces = dict.fromkeys(self.possible_agents, view)
        self.action_spaces = {
            name: spaces.Discrete(config.actions.count) for name in self.possible_agents
        }
        self.state_space = self._state_space()
        self._nobody = dict.fromkeys(self.possible_agents, False)
        self._alive = np.zeros(config.num_agents, np.bool_)
        self._due_seed: int | None = None  # for a copy's first reset
        self._become_original(np.random.SeedSequence())

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        """The only option is ``level``. PettingZoo requires unknown ones to be ignored."""
        observation, info = self.env.reset(
            seed=self._due_seed if seed is None else seed,
            options=checks.given(level=(options or {}).get("level")),
        )
        self._due_seed = None
        if self.state_space.shape[1:] != self.env.config.shape:
            self.state_space = self._state_space()
        if seed is not None:
            self._seeds = np.random.SeedSequence(seed)
        self.agents, self._alive[:] = list(self.possible_agents), True
        return self._observations(observation), self._infos(info)

    def step(
        self, actions: Mapping[str, int]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if not self.agents:
            raise ResetNeeded("no agents are left: call reset()")
        try:
            given = np.array(itemgetter(*self.agents)(actions), ndmin=1)
        except KeyError as error:
            raise ActionError(f"there is no action for {error}") from None
        joint = given
        if len(given) < len(self._alive):
            joint = np.zeros((len(self._alive), *given.shape[1:]), given.dtype)
            joint[self._alive] = given
        observation, _, terminated, truncated, info = self.env.step(joint)

        observations, infos = self._observations(observation), self._infos(info)
        rewards = self._by_agent(self._of_living(info["rewards"]).tolist())
        finished = info["successes"] if self.env.config.on_goal == VANISH else terminated
        if len(given) == len(joint) and not (truncated or np.count_nonzero(finished)):
            # Most steps end nothing, and copying a dict is far quicker than building one.
            return observations, rewards, self._nobody.copy(), self._nobody.copy(), infos
        finished = np.broadcast_to(finished, len(joint))
        terminations, truncations = (
            self._by_agent(self._of_living(x).tolist()) for x in (finished, truncated & ~finished)
        )
        self._alive &= ~(finished | truncated)
        self.agents = list(compress(self.possible_agents, self._alive.tolist()))
        return observations, rewards, terminations, truncations, infos

    def configure(self, **settings: Any) -> None:
        """Change settings from the next reset on. Only ``state_space`` may change with them."""
        self.env.configure(**settings)

    def set_level_weights(self, weights: ArrayLike) -> None:
        """From the next reset on, pick each of the ``levels`` in proportion to its weight."""
        self.env.set_level_weights(weights)

    def expert_action(self) -> ByAgent:
        """A good action for each agent that is left."""
        return self._by_agent(self._of_living(self.env.expert_action()).tolist())

    def _state_space(self) -> spaces.Box:
        return spaces.Box(0, self.env.num_agents, (3, *self.env.config.shape), np.int32)

    def state(self) -> Array:
        """Three planes: obstacles; and where each agent and its goal are, as its number plus 1."""
        state = self.env.state
        planes, present = np.zeros(self.state_space.shape, np.int32), np.flatnonzero(state.active)
        planes[0] = 1  # The map of a level may be smaller than others.
        planes[0, : len(state.grid), : state.grid.shape[1]] = state.grid
        planes[1, *state.pos[present].T] = planes[2, *state.goals[present].T] = present + 1
        return planes

    def render(self, mode: str | None = None) -> Any:
        """RLlib passes a ``mode``, which is always ``render_mode``."""
        return self.env.render()

    def close(self) -> None:
        self.env.close()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state.copy()
        # Only the original can count its copies. Elsewhere, chance alone keeps them apart.
        original = _ORIGINALS.get((os.getpid(), self._identity))
        seeds = original._seeds.spawn(1)[0] if original else np.random.SeedSequence()
        self._due_seed = int(seeds.generate_state(1, np.uint64)[0])
        self._become_original(seeds)

    def _become_original(self, seeds: np.random.SeedSequence) -> None:
        self._seeds, self._identity = seeds, uuid.uuid4()
        _ORIGINALS[os.getpid(), self._identity] = self

    def _of_living(self, values: Array) -> Array:
        return values if len(self.agents) == len(values) else values[self._alive]

    def _by_agent(self, values: Iterable[Any]) -> ByAgent:
        """For the living. Filling in a copy spares growing a new dict."""
        result: ByAgent = self._nobody.copy() if len(self.agents) == len(self._nobody) else {}
        result.update(zip(self.agents, values, strict=True))
        return result

    def _observations(self, observation: Any) -> ByAgent:
        if isinstance(observation, dict):
            numbers = np.flatnonzero(self._alive)
            return {self.possible_agents[n]: {**observation, "agent": n} for n in numbers}
        return self._by_agent(self._of_living(observation))

    def _infos(self, info: dict[str, Any]) -> ByAgent:
        masks = self._of_living(self.env.action_masks()).view(np.int8)
        flags = 4 * info["vertex_collisions"] + 2 * info["edge_collisions"] + info["invalid_moves"]
        infos = [_INFOS[each].copy() for each in self._of_living(flags).tolist()]
        for own, mask in zip(infos, masks, strict=True):
            own["action_mask"] = mask
        for own in infos if "level" in info else ():
            own["level"] = info["level"]
        return self._by_agent(infos)
