"""When key presses become steps. Times are seconds on any clock."""

import math
from collections import deque
from collections.abc import Callable

from gym_gridnav.play.bindings import Binding, Bindings

REPEAT_DELAY = 0.35
REPEATS_PER_SECOND = 12


class TurnBased:
    """One step for each press, at once. A held key repeats after a delay; idling does nothing."""

    def __init__(self, bindings: Bindings, rate: float) -> None:
        self._bindings, self._interval = bindings, 1 / rate
        self._held: list[int] = []
        self._due = math.inf

    def press(self, key: int) -> Binding | None:
        """What to do now."""
        self._held.append(key)
        return self._bindings.find(key, self._held)

    def release(self, key: int) -> None:
        self._held = [other for other in self._held if other != key]

    def pressed_at(self, now: float) -> None:
        """Called once a press has been dealt with, however long that took."""
        self._due = now + REPEAT_DELAY

    def interrupt(self) -> None:
        """An episode has ended, and a key held from before must not move in the next."""
        self._due = math.inf

    def poll(self, now: float) -> Binding | None:
        """What to do now that time has passed."""
        if now < self._due:
            return None
        self._due += self._interval
        if self._due <= now:  # Time that was lost is not made up for.
            self._due = now + self._interval
        return self._unprompted()

    def _unprompted(self) -> Binding | None:
        """The newest held key that repeats."""
        found = (self._bindings.find(key, self._held) for key in reversed(self._held))
        return next((binding for binding in found if binding and binding.repeats), None)


class RealTime(TurnBased):
    """One step for each tick: a tap since the last, else the held keys, else ``idle`` if any."""

    def __init__(self, bindings: Bindings, rate: float, idle: Callable[[], None] | None) -> None:
        super().__init__(bindings, rate)
        self._idle = None if idle is None else Binding("idle", idle, is_step=True)
        self._taps: deque[Binding] = deque()
        self._due = -math.inf

    def press(self, key: int) -> Binding | None:
        binding = super().press(key)
        if binding is None or not binding.is_step:
            return binding
        self._taps.append(binding)
        return None

    def pressed_at(self, now: float) -> None:
        pass

    def interrupt(self) -> None:
        self._taps.clear()

    def _unprompted(self) -> Binding | None:
        return self._taps.popleft() if self._taps else super()._unprompted() or self._idle
