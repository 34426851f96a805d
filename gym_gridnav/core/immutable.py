"""Values that copies of an environment can share."""

from typing import Any, Self


class Immutable:
    """Nothing in it ever changes, and copying it would be most of the work of ``deepcopy``."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


class SharedTuple(Immutable, tuple[Any, ...]):
    """A tuple of such values."""
