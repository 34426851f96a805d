"""Splits a batch over threads. Kernels release the GIL, so they really run side by side."""

import itertools
import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.simulation import Simulation, Stepper

_PIECES = 4  # of each thread's share, so that one that is held up can be helped


class Threads:
    def __init__(self, simulation: Simulation[Any, Any], count: int) -> None:
        self._simulation, self._count = simulation, min(count, simulation.num_envs)
        cuts = self._count * _PIECES
        bounds = [simulation.num_envs * index // cuts for index in range(cuts + 1)]
        pieces = list(itertools.starmap(slice, itertools.pairwise(bounds)))
        self._shares = [pieces[first : first + _PIECES] for first in range(0, cuts, _PIECES)]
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
        waiting = list(map(deque, self._shares))

        def work(thread: int, stepper: Stepper) -> None:
            for piece in _claim(waiting, thread):
                stepper(observations, piece.start, piece.stop)
                for copy, result in zip(copies, results, strict=True):  # while still in this cache
                    copy[piece] = result[piece]

        jobs = [self._pool.submit(work, *other) for other in enumerate(self._other_steppers, 1)]
        try:
            work(0, self._simulation.advance)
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


def _claim(waiting: list[deque[slice]], thread: int) -> Iterator[slice]:
    """A thread's own pieces, and then the last of those that others have not come to."""
    own = waiting[thread]
    for share in waiting[thread:] + waiting[:thread]:
        with suppress(IndexError):  # Another thread may take a share's last piece at any moment.
            while share:
                yield share.popleft() if share is own else share.pop()
