"""Pictures in notebooks."""

import base64
import importlib
from collections.abc import Callable
from typing import Any, Self

from gym_gridnav.core.errors import NoPictureError
from gym_gridnav.core.scene import Scene


class ShownInline:
    """A notebook shows this as ``plot`` draws it."""

    def _repr_png_(self) -> bytes | None:
        # Drawing lives in a higher layer. Only notebooks call this, so no code here depends on it.
        return importlib.import_module("gym_gridnav.figures").png_of(self)


class DrawnByOrigin(ShownInline):
    """A snapshot lacks the settings that a picture needs, so it remembers where it was taken.

    That is in a slot, so comparisons and copies leave it out.
    """

    __slots__ = ("_draw",)

    def drawn_by(self, draw: Callable[[Any], Scene]) -> Self:
        """Remember how the environment that took this snapshot draws it."""
        object.__setattr__(self, "_draw", draw)
        return self

    def scene(self) -> Scene:
        """What ``plot`` draws."""
        if (draw := getattr(self, "_draw", None)) is None:
            raise NoPictureError(
                "to plot a stored or copied snapshot, set_state it, and plot the environment"
            )
        return draw(self)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)


def data_url(contents: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(contents).decode()}"
