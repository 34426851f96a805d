"""Splits a batch over threads. Kernels release the GIL, so they really run side by side."""

import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any


class Threads:
    def __init__(self, count: int, batch_size: int) -> None:
        self._count, self._batch_size = min(count, batch_size), batch_size
        bounds = [batch_size * index // self._count for index in range(self._count + 1)]
        self._own_share, *self._other_shares = itertools.pairwise(bounds)
        self._pool: ThreadPoolExecutor | None = None
        self._pool_owner = 0

    def run(self, job: Callable[[Any, int, int], None], argument: Any) -> None:
        """Call ``job(argument, first, last)`` for each share of the batch."""
        if not self._other_shares:
            job(argument, *self._own_share)
            return
        if self._pool is None or self._pool_owner != os.getpid():  # A fork leaves threads behind.
            self._pool = ThreadPoolExecutor(len(self._other_shares), "gridnav")
            self._pool_owner = os.getpid()
        others = [self._pool.submit(job, argument, *share) for share in self._other_shares]
        try:
            job(argument, *self._own_share)
        finally:
            wait(others)
        for other in others:
            other.result()

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait=False)
            self._pool = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Threads, (self._count, self._batch_size)
