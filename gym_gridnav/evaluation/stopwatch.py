"""How contestants are timed."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core.event import install_timer

type Times = dict[str, float]


@contextmanager
def stopwatch() -> Iterator[Times]:
    """Afterwards it holds ``seconds`` and ``cpu_seconds``, less any time that numba compiled."""
    times: Times = {}
    compiling: list[float] = []
    with install_timer("numba:compiler_lock", compiling.append):
        wall, cpu = time.perf_counter(), _cpu_seconds()
        yield times
        times.update(seconds=time.perf_counter() - wall, cpu_seconds=_cpu_seconds() - cpu)
    times.update({name: round(max(0.0, x - sum(compiling)), 6) for name, x in times.items()})


def _cpu_seconds() -> float:
    """Of all threads, and of the child processes that have ended."""
    spent = os.times()
    return time.process_time() + spent.children_user + spent.children_system
