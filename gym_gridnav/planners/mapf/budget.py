"""When to stop. Searches ask between short compiled calls, so Ctrl-C and deadlines both work."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Work is counted in nanoseconds of a usual processor.
_WORK_PER_ITERATION, _WORK_PER_SECOND = 100_000, 1e9


class Budget:
    """Only stopping depends on the clock, so a budget of iterations alone is reproducible."""

    def __init__(
        self,
        seconds: float = math.inf,
        iterations: float = math.inf,
        should_stop: Callable[[], bool] | None = None,
    ) -> None:
        self.iterations = iterations  # that are left
        self._start = time.perf_counter()
        self._deadline, self._should_stop = self._start + seconds, should_stop

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._start

    def in_time(self) -> bool:
        stopped = self._should_stop is not None and self._should_stop()
        return not stopped and time.perf_counter() < self._deadline

    def allows_more(self) -> bool:
        return self.iterations > 0 and self.in_time()

    def has_room_for(self, work: float) -> bool:
        """Whether it is worth starting. A limit on iterations decides alone, to be reproducible."""
        if self.iterations < math.inf:
            return work <= self.iterations * _WORK_PER_ITERATION
        return work <= (self._deadline - time.perf_counter()) * _WORK_PER_SECOND

    def spend(self, work: int) -> None:
        self.iterations -= work / _WORK_PER_ITERATION

    @contextmanager
    def at_most(self, iterations: float) -> Iterator[None]:
        """Hold back the other iterations for after the block."""
        held_back = max(0.0, self.iterations - iterations)
        self.iterations = min(self.iterations, iterations)
        yield
        self.iterations += held_back

    def set_aside(self, seconds: float) -> None:
        """Keep time for work that must follow the search."""
        self._deadline -= seconds
