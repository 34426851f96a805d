"""An environment being played: its score, how its episodes end, and undo."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gym_gridnav.envs.engine.base import NavigationEnv
from gym_gridnav.envs.mapf import MAPFEnv
from gym_gridnav.envs.policies import Env

type Callback = Callable[[Any, Any, Any, float, bool, bool, dict[str, Any]], object]

_UNDO_DEPTH = 200


@dataclass(frozen=True)
class Moment:
    observation: Any
    steps: int = 0
    reward: float = 0.0
    total: float = 0.0
    ending: str = ""  # how this episode ended, once it has
    last_result: str = ""  # how the one before went


class Game:
    def __init__(self, env: Env, seed: int | None, callback: Callback | None) -> None:
        self._env, self._callback = env, callback
        self.ours = env.unwrapped if isinstance(env.unwrapped, NavigationEnv) else None
        self._history: deque[tuple[Moment, Any]] = deque(maxlen=_UNDO_DEPTH)
        self.now = Moment(env.reset(seed=seed)[0])

    def act(self, action: Any) -> None:
        """Take the player's action, in a new episode if this one has ended."""
        self._begin_if_ended()
        self._step(action)

    def ask_expert(self) -> None:
        self._begin_if_ended()
        self._step(self._env.get_wrapper_attr("expert_action")())

    def restart(self) -> None:
        self._remember()
        now = self.now
        result = f"{now.ending}, return {now.total:.4g}" if now.ending else now.last_result
        self.now = Moment(self._env.reset()[0], last_result=result)

    def undo(self) -> None:
        if self._history and self.ours:
            self.now, state = self._history.pop()
            self.ours.set_state(state)

    def status(self) -> list[str]:
        now = self.now
        score = f"step {now.steps}    reward {now.reward:.4g}    return {now.total:.4g}"
        if now.ending:
            return [score, f"Episode over: {now.ending}"]
        return [score, f"Last episode: {now.last_result}" if now.last_result else ""]

    def _begin_if_ended(self) -> None:
        if self.now.ending:
            self.restart()

    def _remember(self) -> None:
        if self.ours:
            self._history.append((self.now, self.ours.get_state()))

    def _step(self, action: Any) -> None:
        self._remember()
        before = self.now
        observation, reward, terminated, truncated, info = self._env.step(action)
        ending = ""
        if terminated:
            ending = self.ours.describe_ending(info) if self.ours else "terminated"
        self.now = replace(
            before,
            observation=observation,
            steps=before.steps + 1,
            reward=float(reward),
            total=before.total + float(reward),
            ending=ending or ("out of time" if truncated else ""),
        )
        if self._callback:
            self._callback(
                before.observation, observation, action, float(reward), terminated, truncated, info
            )


class TeamGame(Game):
    """MAPF: the player steers one agent, and the expert drives the rest."""

    ours: MAPFEnv

    def __init__(self, env: Env, seed: int | None, callback: Callback | None) -> None:
        super().__init__(env, seed, callback)
        self.ours.highlighted = self._agent = 0

    def act(self, action: Any) -> None:
        self._begin_if_ended()
        if not self.ours.state.active[self._agent]:
            self.next_agent()
        self._step(self.ours.expert_action({self._agent: np.ravel(action)[0]}))

    def next_agent(self) -> None:
        active = np.roll(self.ours.state.active, -self._agent - 1)
        self._agent = (self._agent + 1 + int(np.argmax(active))) % len(active)
        self.ours.highlighted = self._agent

    def status(self) -> list[str]:
        score, result = super().status()
        return [f"{score}    you are agent {self._agent}", result]
