"""Keeps a second thread out of an environment, whose compiled code it could crash.

A lock would add a tenth to a small step. The name of the thread is enough, because Python switches
threads only at calls and loops, and so never between looking at that name and setting it.
"""

import functools
from collections.abc import Callable
from threading import get_ident
from typing import Any, cast


class Guarded:
    _user: int | None = None  # the thread that is in one of the exclusive methods

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_user": None}


def second_thread_error() -> RuntimeError:
    return RuntimeError(
        "another thread is using this environment: give each thread its own, or use "
        "gymnasium.make_vec(..., num_threads=...)"
    )


def exclusive[Method: Callable[..., Any]](method: Method) -> Method:
    """For a method of a ``Guarded``. Such methods may call each other."""

    @functools.wraps(method)
    def guarded(self: Guarded, *arguments: Any, **keywords: Any) -> Any:
        thread = get_ident()
        outer = self._user
        if outer is not None and outer != thread:
            raise second_thread_error()
        try:
            self._user = thread
            return method(self, *arguments, **keywords)
        finally:
            self._user = outer

    return cast(Method, guarded)
