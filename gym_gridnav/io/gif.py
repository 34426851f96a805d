"""Looping GIFs, written frame by frame in flat memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

from PIL import GifImagePlugin, Image

from gym_gridnav.core.arrays import Array
from gym_gridnav.io.palette import UNCHANGED, ChangeFinder

# GIF counts time in hundredths of a second. Browsers show a delay of 1 as if it were 10.
_TICKS_PER_SECOND = 100
_SHORTEST_DELAY = 2
_KEEP_PREVIOUS_FRAME = 1
_TRAILER = b";"


@contextmanager
def gif_writer(
    file: IO[bytes], height: int, width: int, fps: float
) -> Iterator[Callable[[Array], None]]:
    stream = _Stream(file, height, width, fps)
    yield stream.add
    stream.finish()


class _Stream:
    """Rounds the time at which each frame ends, so that errors do not add up.

    Above 50 frames a second, frames are dropped in order to keep the speed right.
    """

    def __init__(self, file: IO[bytes], height: int, width: int, fps: float) -> None:
        self._file, self._fps = file, fps
        self._changes = ChangeFinder(height, width)
        self._frames = self._ticks_written = 0
        self._waiting: Array | None = None
        header, _ = GifImagePlugin.getheader(Image.new("P", (width, height)), info={"loop": 0})
        file.writelines(header)

    def add(self, frame: Array) -> None:
        self._frames += 1
        self._waiting = frame.copy()
        if self._ticks_due() >= _SHORTEST_DELAY:
            self._write_waiting()

    def finish(self) -> None:
        self._write_waiting()
        self._file.write(_TRAILER)

    def _ticks_due(self) -> int:
        return round(self._frames * _TICKS_PER_SECOND / self._fps) - self._ticks_written

    def _write_waiting(self) -> None:
        if self._waiting is None:
            return
        change, ticks = self._changes.next(self._waiting), self._ticks_due()
        image = Image.fromarray(change.pixels)
        image.putpalette(change.palette.tobytes())
        # A transparent first frame would make readers treat the whole animation as RGBA.
        transparency = {"transparency": UNCHANGED} if self._ticks_written else {}
        chunks = GifImagePlugin.getdata(
            image,
            (change.left, change.top),
            duration=ticks * 1000 // _TICKS_PER_SECOND,
            disposal=_KEEP_PREVIOUS_FRAME,
            include_color_table=True,
            **transparency,
        )
        self._file.writelines(chunks)
        chunks.clear()  # Pillow holds this list in a reference cycle.
        self._ticks_written += ticks
        self._waiting = None
