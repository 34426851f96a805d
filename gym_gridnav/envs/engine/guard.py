"""Keeps a second thread out of an environment, whose compiled code it could crash."""

import functools
import threading
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


class Guard:
    def __init__(self) -> None:
        # Re-entrant, so that methods can call each other, and Ctrl-C cannot lock its thread out.
        lock = threading.RLock()
        self.enter, self.leave = lock.acquire, lock.release

    def __reduce__(self) -> tuple[Any, ...]:
        return Guard, ()


def refuse_second_thread() -> NoReturn:
    raise RuntimeError(
        "another thread is using this environment: give each thread its own, or use "
        "gymnasium.make_vec(..., num_threads=...)"
    )


def exclusive(method: Method) -> Method:
    """For a method of an object that has a ``_guard``."""

    @functools.wraps(method)
    def guarded(self: Any, *arguments: Any, **keywords: Any) -> Any:
        if not self._guard.enter(False):
            refuse_second_thread()
        try:
            return method(self, *arguments, **keywords)
        finally:
            self._guard.leave()

    return cast(Method, guarded)
