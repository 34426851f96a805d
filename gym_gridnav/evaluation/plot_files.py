"""Where a sweep may save its plot. A mark in the file tells its own plots from other pictures."""

from contextlib import suppress
from pathlib import Path

from gym_gridnav.core.errors import SettingError
from gym_gridnav.io.figures import FIGURE_SUFFIXES
from gym_gridnav.io.files import PathLike, as_path

MARK = {"Software": "gridnav evaluate"}


def checked_file(out: PathLike) -> Path:
    if (file := as_path(out)).suffix.lower() not in FIGURE_SUFFIXES:
        raise SettingError(f"cannot write {file}: a plot's name ends in .png, .svg or .pdf")
    return file


def may_plot_to(out: Path) -> bool:
    """Whether nothing is there but, at most, an earlier sweep's plot."""
    if not out.exists():
        return True
    from PIL.PngImagePlugin import PngImageFile

    with suppress(OSError, SyntaxError, ValueError), PngImageFile(out) as picture:
        return MARK.items() <= picture.info.items()
    return False
