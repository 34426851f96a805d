"""Splits a batch over threads. Kernels release the GIL, so they really run side by side."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.simulation import Simulation


class Threads:
    def __init__(self, simulation: Simulation[Any, Any], count: int) -> None:
        self._simulation, self._count = simulation, min(count, simulation.num_envs)
        bounds = [simulation.num_envs * index // self._count for index in range(self._count + 1)]
        self._own_share, *shares = itertools.pairwise(bounds)
        self._other_shares = [(simulation.new_stepper(), share) for share in shares]
        self._pool: ThreadPoolExecutor | None = None
        self._pool_owner = 0

    def advance(self, observations: tuple[Array, ...]) -> None:
        """``Simulation.advance`` for the whole batch."""
        if not self._other_shares:
            self._simulation.advance(observations, *self._own_share)
            return
        if self._pool is None or self._pool_owner != os.getpid():  # A fork leaves threads behind.
            self._pool = ThreadPoolExecutor(len(self._other_shares), "gridnav")
            self._pool_owner = os.getpid()
        jobs = [self._pool.submit(run, observations, *share) for run, share in self._other_shares]
        try:
            self._simulation.advance(observations, *self._own_share)
        finally:
            wait(jobs)
        for job in jobs:
            job.result()

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait=False)
            self._pool = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Threads, (self._simulation, self._count)
