"""What a search aims at, the best that it has so far, and what its methods report."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.limits import MAX_STEPS


class Aim(NamedTuple):
    is_makespan: bool = False  # the objective; else the sum of costs
    max_makespan: int = MAX_STEPS
    suboptimality: float | None = None  # None: the optimum, with a proof only if that comes cheap


class Finding(NamedTuple):
    work: int = 0  # since the last one
    bound: float = 0  # on the objective; infinite if no plan keeps to the aim's makespan
    plan: Array | None = None


def costs_of(plan: Array) -> Array:
    """Each agent's time of last arrival, in a plan of shape (T, agents)."""
    away = plan != plan[-1]
    return np.where(away.any(axis=0), len(plan) - np.argmax(away[::-1], axis=0), 0)


class Incumbent:
    """The best plan's costs, and the best bound. ``report`` is told the value and the bound."""

    def __init__(
        self, aim: Aim, distances: Array, report: Callable[[int, int], None] = lambda *_: None
    ) -> None:
        self.aim, self._distances, self._report = aim, distances, report
        self.bound: float = int(distances.max() if aim.is_makespan else distances.sum())
        self.cost = self.makespan = 0

    @property
    def value(self) -> int:
        return self.makespan if self.aim.is_makespan else self.cost

    @property
    def fits(self) -> bool:
        return self.makespan <= self.aim.max_makespan

    @property
    def is_hopeless(self) -> bool:
        least_makespan = self.bound if self.aim.is_makespan else self._distances.max()
        return self.bound == math.inf or least_makespan > self.aim.max_makespan

    @property
    def good_enough(self) -> float:
        return self.bound and self.bound * (self.aim.suboptimality or 1)

    @property
    def is_settled(self) -> bool:
        return self.is_hopeless or (self.fits and self.value <= self.good_enough)

    @property
    def deadline(self) -> int:
        """The time by which agents should try to arrive."""
        if not self.aim.is_makespan:
            return self.aim.max_makespan
        return self.makespan - math.ceil((self.makespan - self.bound) / 4)

    @property
    def gap(self) -> int:
        """How much might be gained, in steps of one agent. A step of makespan counts for all."""
        wanted = self._distances.max() if self.aim.is_makespan else self.aim.max_makespan
        overrun = len(self._distances) * max(0, self.makespan - wanted)
        return int(self.cost - self._distances.sum() + overrun)

    def is_beaten_by(self, cost: int, makespan: int) -> bool:
        return self._rank(cost, makespan) < self._rank(self.cost, self.makespan)

    def note(self, costs: Array) -> None:
        """Of the agents in what is now the best plan."""
        self.cost, self.makespan = int(costs.sum()), int(costs.max())
        self.raise_bound(0)

    def raise_bound(self, bound: float) -> None:
        self.bound = max(self.bound, bound)
        if self.fits:
            self._report(self.value, int(self.bound))

    def _rank(self, cost: int, makespan: int) -> tuple[int, int]:
        return makespan if self.aim.is_makespan else max(makespan, self.aim.max_makespan), cost
