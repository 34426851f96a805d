"""Splits a batch over threads. Kernels release the GIL, so they really run side by side."""

import itertools
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.loop import Stepper
from gym_gridnav.core.batch.simulation import Simulation


class Threads:
    def __init__(self, simulation: Simulation[Any, Any], count: int) -> None:
        self._simulation, self._count = simulation, min(count, simulation.num_envs)
        bounds = [simulation.num_envs * index // self._count for index in range(self._count + 1)]
        self._shares = list(itertools.starmap(slice, itertools.pairwise(bounds)))
        self._other_steppers = [simulation.new_stepper() for _ in range(self._count - 1)]
        self._pool: ThreadPoolExecutor | None = None
        self._pool_owner = 0

    def advance(self, observations: tuple[Array, ...], results: Sequence[Array]) -> list[Array]:
        """``Simulation.advance`` for the whole batch; returns copies of ``results`` after it."""
        if self._count == 1:
            self._simulation.advance(observations, 0, self._simulation.num_envs)
            return [result.copy() for result in results]
        if self._pool is None or self._pool_owner != os.getpid():  # A fork leaves threads behind.
            self._pool = ThreadPoolExecutor(self._count - 1, "gridnav")
            self._pool_owner = os.getpid()
        copies = [np.empty(result.shape, result.dtype) for result in results]

        def work(stepper: Stepper, share: slice) -> None:
            stepper(observations, share.start, share.stop)
            for copy, result in zip(copies, results, strict=True):  # while still in this cache
                copy[share] = result[share]

        others = zip(self._other_steppers, self._shares[1:], strict=True)
        jobs = [self._pool.submit(work, *other) for other in others]
        try:
            work(self._simulation.advance, self._shares[0])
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
