"""The check that a command makes of the files that it will write, before it does any work."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from gym_gridnav.core.errors import SettingError
from gym_gridnav.io.figures import FIGURE_SUFFIXES
from gym_gridnav.io.files import as_path
from gym_gridnav.io.video import ANIMATION_SUFFIXES, PICTURE_SUFFIX
from gym_gridnav.io.writing import check_writable, is_stream
from gym_gridnav.io.yaml_files import YAML_SUFFIXES

_NOT_A_PLAN = (*ANIMATION_SUFFIXES, PICTURE_SUFFIX, *YAML_SUFFIXES, ".map", ".scen", ".pgm", ".npz")


class Kind(NamedTuple):
    takes: Callable[[str], bool]  # a suffix
    rule: str


ANIMATION = Kind(lambda x: x in ANIMATION_SUFFIXES, "an animation's name ends in .gif or .mp4")
PICTURE = Kind(lambda x: x == PICTURE_SUFFIX, "a picture's name ends in .png")
FIGURE = Kind(lambda x: x in FIGURE_SUFFIXES, "a figure's name ends in .png, .svg or .pdf")
SCENARIO_OR_PICTURE = Kind(lambda x: x in (".scen", PICTURE_SUFFIX), "end it in .scen or .png")
TABLE = Kind(lambda x: x == ".csv", "a table's name ends in .csv")
PLAN = Kind(lambda x: x not in _NOT_A_PLAN, "that suffix is not a plan's; use .npy or .txt")


def check_outputs(inputs: Sequence[Path], *outputs: tuple[Path | None, Kind]) -> None:
    """Refuse an output that is an input or another output, is misnamed, or cannot be written."""
    wanted = [(as_path(file), kind) for file, kind in outputs if file is not None]
    taken = [(file, "input") for file in inputs]
    for file, kind in wanted:
        for other, role in taken:
            if _is_same(file, other) and not is_stream(file):
                raise SettingError(f"cannot write {file}: it would replace the {role} {other}")
        if not kind.takes(file.suffix.lower()):
            raise SettingError(f"cannot write {file}: {kind.rule}")
        taken.append((file, "other output"))
    for file, _ in wanted:  # This comes last, because it creates folders.
        check_writable(file)


def _is_same(one: Path, other: Path) -> bool:
    one, other = one.resolve(), other.resolve()
    return one == other or (one.exists() and other.exists() and one.samefile(other))
