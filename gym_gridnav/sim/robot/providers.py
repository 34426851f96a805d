"""The reward rules, as objects that users can choose and extend."""

from dataclasses import dataclass
from typing import Any

from gym_gridnav.core import checks
from gym_gridnav.core.plain import Plain
from gym_gridnav.sim.robot.observation import Observation
from gym_gridnav.sim.robot.robots import Action


@dataclass(frozen=True, eq=False)
class RewardProvider(Plain):
    """Subclass one of the two rules, which go on tracking the path and deciding on the goal."""

    def reward(
        self,
        before: Observation,
        action: Action,
        after: Observation,
        usual: float,
        info: dict[str, Any],
    ) -> float:
        """What to pay in place of ``usual``. Keep no state: snapshots would not restore it."""
        return usual

    def is_custom(self) -> bool:
        """Whether a subclass has its own ``reward``."""
        return type(self).reward is not RewardProvider.reward


@dataclass(frozen=True, eq=False)
class ContinuousRewardProvider(RewardProvider):
    """Pays 1 for each step that reaches new waypoints, and optionally for getting nearer."""

    FORMAT = "gridnav/waypoint-reward"

    spatial_progress_multiplier: float = 0.0

    def __post_init__(self) -> None:
        name = "spatial_progress_multiplier"
        self._set(**{name: checks.number(name, self.spatial_progress_multiplier)})


@dataclass(frozen=True, eq=False)
class ContinuousRewardPurePursuitProvider(RewardProvider):
    """Pays the metres gained on the last waypoint, less 0.05 a step and 100 for a collision."""

    FORMAT = "gridnav/pursuit-reward"
