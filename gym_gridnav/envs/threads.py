"""Splits a batch over threads. Kernels release the GIL, so they really run side by side."""

import itertools
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.simulation import Simulation, Stepper


class Threads:
    def __init__(self, simulation: Simulation[Any, Any], count: int) -> None:
        self._simulation, self._count = simulation, min(count, simulation.num_envs)
        bounds = [simulation.num_envs * index // self._count for index in range(self._count + 1)]
        self._own_share, *shares = itertools.pairwise(bounds)
        self._other_shares = [(simulation.new_stepper(), share) for share in shares]
        self._pool: ThreadPoolExecutor | None = None
        self._pool_owner = 0

    def advance(self, observations: tuple[Array, ...], results: Sequence[Array]) -> list[Array]:
        """``Simulation.advance`` for the whole batch; returns copies of ``results`` after it."""
        if not self._other_shares:
            self._simulation.advance(observations, *self._own_share)
            return [result.copy() for result in results]
        if self._pool is None or self._pool_owner != os.getpid():  # A fork leaves threads behind.
            self._pool = ThreadPoolExecutor(len(self._other_shares), "gridnav")
            self._pool_owner = os.getpid()
        copies = [np.empty(result.shape, result.dtype) for result in results]

        def work(stepper: Stepper, share: tuple[int, int]) -> None:
            stepper(observations, *share)
            for copy, result in zip(copies, results, strict=True):  # while they are in this cache
                copy[slice(*share)] = result[slice(*share)]

        jobs = [self._pool.submit(work, *other) for other in self._other_shares]
        try:
            work(self._simulation.advance, self._own_share)
        finally:
            wait(jobs)
        for job in jobs:
            job.result()
        return copies

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait=False)
            self._pool = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Threads, (self._simulation, self._count)
