"""Outside solvers: programs that read a map and a scenario, and write a plan."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import psutil
from numpy.lib.format import MAGIC_PREFIX

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import FileFormatError, NoPlanError, SettingError
from gym_gridnav.evaluation.processes import kill_family
from gym_gridnav.evaluation.stopwatch import Times, stopwatch
from gym_gridnav.io import load_paths, save_map, save_scen
from gym_gridnav.io.files import expanded
from gym_gridnav.sim.mapf.problem.instance import MAPFInstance

PLACEHOLDERS = ("map", "scen", "agents", "time_limit", "seed", "out")

_PLACEHOLDER = re.compile(r"\{([A-Za-z_-]+)\}")
_SHELL_WORD = re.compile(r"[|&;]+|[0-9&]?[<>].*")
_TELLING_BYTES = 2**16
_LAST_WORDS = 300  # bytes of a failed program's output


class Program(NamedTuple):
    words: tuple[str, ...]

    @classmethod
    def of(cls, command: object, has_time_limit: bool) -> Self:
        try:
            words = shlex.split(str(command), posix=os.name != "nt")
        except ValueError as error:
            raise SettingError(f"cannot split the command {command!r}: {error}") from None
        used = set(_PLACEHOLDER.findall(" ".join(words)))
        if unknown := used - set(PLACEHOLDERS):
            offered = ", ".join(f"{{{name}}}" for name in PLACEHOLDERS)
            raise SettingError(f"a solver's command may use {offered}, but not {{{min(unknown)}}}")
        if special := next(filter(_SHELL_WORD.fullmatch, words), None):
            raise SettingError(f"a solver runs without a shell, so it cannot use {special}")
        if "out" not in used:
            raise SettingError(f"{command!r} lacks {{out}}, the file that the plan is written to")
        if "time_limit" in used and not has_time_limit:
            raise SettingError("the solver's command has {time_limit}, but there is no limit")
        return cls(tuple(words))

    def check_is_here(self) -> None:
        if shutil.which(expanded(self.words[0]) if "~" in self.words[0] else self.words[0]) is None:
            raise SettingError(f"the solver {self.words[0]} is not found, or may not be run")

    def run(
        self, instance: MAPFInstance, seed: int, limit: float | None, allowed: float | None
    ) -> tuple[Array | str, Times]:
        """Its plan, or the status that says why there is none; and the time that it alone took."""
        with tempfile.TemporaryDirectory(prefix="gridnav-") as name:
            folder = Path(name)
            files = {"map": "task.map", "scen": "task.scen", "out": "plan"}
            values: dict[str, Any] = {key: folder / file for key, file in files.items()}
            save_map(values["map"], instance.grid)
            save_scen(values["scen"], instance.starts, instance.goals, instance.grid, files["map"])
            seconds = np.format_float_positional(limit or 0, trim="-")  # Some take only "5".
            values |= {"agents": instance.num_agents, "seed": seed, "time_limit": seconds}
            words = [_PLACEHOLDER.sub(lambda x: str(values[x[1]]), word) for word in self.words]
            status, times = _run(words, folder / "output", allowed)
            if status is None:
                return "timeout", times
            if (plan := _read_plan(values["out"])) is None and status != 0:
                said = _end_of(folder / "output")
                raise ChildProcessError(f"{words[0]} ended with status {status}: {said}")
            return "unsolved" if plan is None else plan, times


def _run(words: list[str], output: Path, allowed: float | None) -> tuple[int | None, Times]:
    """The exit status, or None if it ran out of time. Nothing that it started is left."""
    words, is_late = [os.path.expanduser(words[0]), *words[1:]], threading.Event()  # noqa: PTH111

    def end_it() -> None:
        is_late.set()
        kill_family(leader)

    alarm = threading.Timer(threading.TIMEOUT_MAX if allowed is None else allowed, end_it)
    with output.open("wb") as file, stopwatch() as times:
        process = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=file, stderr=file, start_new_session=True
        )
        leader = psutil.Process(process.pid)
        alarm.start()
        status = process.wait()  # With a timeout this would poll, and notice the end late.
    alarm.cancel()
    kill_family(leader)
    return None if is_late.is_set() else status, times


def _read_plan(out: Path) -> Array | None:
    """A program may add a suffix to ``out``. If it does not, the contents tell the format."""
    names = [out.with_suffix(suffix) for suffix in ("", ".npy", ".txt", ".yaml", ".yml")]
    if (file := next((x for x in names if x.is_file()), None)) is None:
        return None
    if file == out:
        with out.open("rb") as opened:
            start = opened.read(_TELLING_BYTES)
        suffix = ".yaml" if b"schedule" in start.lower() else ".txt"
        file = out.replace(out.with_suffix(".npy" if start.startswith(MAGIC_PREFIX) else suffix))
    try:
        return load_paths(file)
    except NoPlanError:
        return None
    except FileFormatError as error:
        raise FileFormatError(str(error).replace(str(file), "the solver's plan")) from None


def _end_of(output: Path) -> str:
    with output.open("rb") as file:
        file.seek(max(0, output.stat().st_size - _LAST_WORDS))
        return file.read().decode(errors="replace") or "it printed nothing"
