"""Animations as GIF or MP4, and single pictures."""

import importlib.util
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import TracebackType
from typing import IO, Self

import numpy as np
from PIL import Image

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import MissingExtraError, SettingError
from gym_gridnav.io.files import PathLike, as_path
from gym_gridnav.io.gif import gif_writer
from gym_gridnav.io.writing import whole_file

ANIMATION_SUFFIXES, PICTURE_SUFFIX = (".gif", ".mp4"), ".png"


class VideoWriter:
    """Writes RGB frames to a GIF or MP4, by the suffix of ``out``.

    The file appears, whole, on ``close``; not if there are no frames or a ``with`` block fails.
    """

    def __init__(self, out: PathLike, fps: float) -> None:
        self._out, self._fps = as_path(out), checks.number("fps", fps, 0.01, 1000)
        suffix = self._out.suffix.lower()
        if suffix not in ANIMATION_SUFFIXES:
            raise SettingError(f"cannot write {out}: an animation's name ends in .gif or .mp4")
        if suffix == ".mp4" and importlib.util.find_spec("imageio_ffmpeg") is None:
            raise MissingExtraError.needed_for("Writing MP4", "video")
        self._writer = gif_writer if suffix == ".gif" else _mp4_writer
        self._open_files = ExitStack()
        self._shape: tuple[int, ...] | None = None

    def add(self, frame: Array) -> None:
        frame = np.asarray(frame)
        if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3 or frame.size == 0:
            raise SettingError(f"a frame must be uint8 (H, W, 3), not {frame.dtype} {frame.shape}")
        if self._shape is None:
            file = self._open_files.enter_context(whole_file(self._out))
            writer = self._writer(file, frame.shape[0], frame.shape[1], self._fps)
            self._add = self._open_files.enter_context(writer)
            self._shape = frame.shape
        elif frame.shape != self._shape:
            raise SettingError(f"the frame's shape changed from {self._shape} to {frame.shape}")
        self._add(frame)

    def close(self) -> None:
        self._open_files.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._open_files.__exit__(kind, error, traceback)


@contextmanager
def _mp4_writer(
    file: IO[bytes], height: int, width: int, fps: float
) -> Iterator[Callable[[Array], None]]:
    import imageio.v2 as imageio

    # H.264 needs even sizes, and by default imageio rescales to multiples of 16.
    padding = ((0, height % 2), (0, width % 2), (0, 0))
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder, "video.mp4")  # ffmpeg needs a name.
        with imageio.get_writer(video, fps=fps, macro_block_size=2, quality=8) as writer:
            yield lambda frame: writer.append_data(np.pad(frame, padding, mode="edge"))
        if not video.exists() or video.stat().st_size == 0:
            raise OSError("ffmpeg wrote no video")
        with video.open("rb") as written:
            shutil.copyfileobj(written, file)


def save_picture(out: PathLike, frame: Array) -> None:
    if as_path(out).suffix.lower() != PICTURE_SUFFIX:
        raise SettingError(f"cannot write {out}: a picture's name ends in .png")
    with whole_file(out) as file:
        Image.fromarray(frame).save(file, "PNG")
