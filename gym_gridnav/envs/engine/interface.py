"""What runs an environment's rules: compiled code, or a game written in Python."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import Space

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.actions import ContinuousActions, DiscreteActions
from gym_gridnav.core.scene import Scene

type Transition = tuple[Any, float, bool, bool, dict[str, Any]]


class Engine(ABC):
    observation_space: Space[Any]
    action_space: Space[Any]
    action_set: DiscreteActions | ContinuousActions
    max_steps: int
    step: Callable[[Any], Transition]  # An attribute, so that an engine can prepare a quick one.

    @abstractmethod
    def check_options(self, options: Mapping[str, Any]) -> Mapping[str, Any]: ...

    @abstractmethod
    def flatten(self) -> None:
        """Before the first reset: give each observation as one float32 vector."""

    @abstractmethod
    def seed(self, generator: np.random.Generator, seed: int | None = None) -> None:
        """Start a new random stream, drawn from the environment's ``np_random``."""

    @abstractmethod
    def reset(self, options: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
        """The options have been checked."""

    @abstractmethod
    def observe(self) -> Any: ...

    @abstractmethod
    def snapshot(self) -> Any: ...

    @abstractmethod
    def restore(self, state: Any) -> None: ...

    @abstractmethod
    def action_masks(self) -> Array: ...

    @abstractmethod
    def scene(self) -> Scene: ...

    @abstractmethod
    def text(self) -> str: ...
