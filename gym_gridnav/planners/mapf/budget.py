"""When to stop. Searches ask between short compiled calls, so Ctrl-C and deadlines both work."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Budget:
    """Only stopping depends on the clock, so a budget of iterations alone is reproducible."""

    def __init__(
        self,
        seconds: float = math.inf,
        iterations: float = math.inf,
        should_stop: Callable[[], bool] | None = None,
    ) -> None:
        self.iterations = iterations  # that are left
        self._deadline, self._should_stop = time.perf_counter() + seconds, should_stop

    def in_time(self) -> bool:
        stopped = self._should_stop is not None and self._should_stop()
        return not stopped and time.perf_counter() < self._deadline

    def allows_more(self) -> bool:
        return self.iterations > 0 and self.in_time()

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
