"""What is wrong with a user's function, as one sentence and the line that it is about."""

import builtins
import dis
import linecache
import random
import re
from collections.abc import Sequence
from pathlib import PurePath
from types import CodeType, FunctionType

import numpy as np

from gym_gridnav.core.errors import RulesError
from gym_gridnav.core.jit.recipes import codes_in

_STYLE = re.compile(r"\x1b\[[0-9;]*m")
_PREAMBLE = re.compile(r"Failed in \w+ mode pipeline|During:|File \"")
_LONGEST_GIST = 200
_GENERATORS = (random.Random, np.random.RandomState, np.random.Generator)


def fault_in(code: CodeType, cause: str, line: int | None = None) -> RulesError:
    line = line or code.co_firstlineno
    linecache.checkcache(code.co_filename)
    source = linecache.getline(code.co_filename, line).strip()
    place = f"{code.co_filename}, line {line}, in {code.co_name}"
    return RulesError(f"{place}: {cause}" + f"\n    {source}" * bool(source))


def refuse_traps(function: FunctionType, checks_bounds: bool) -> None:
    """What numba would compile into something wrong, or refuse without saying where."""
    known = vars(builtins) | function.__globals__
    for code in codes_in(function.__code__):
        value: object = None
        for step in dis.get_instructions(code):
            name, line = step.argval, step.positions.lineno if step.positions else None
            is_attribute = step.opname in ("LOAD_ATTR", "LOAD_METHOD")
            if step.opname == "LOAD_GLOBAL" and name not in known:
                raise fault_in(code, f"the name {name!r} is not defined", line)
            if is_attribute and name == "flat" and checks_bounds:
                raise fault_in(code, "numba checks no index into .flat; use .ravel()", line)
            if is_attribute and value is np:
                value = getattr(np, name, None)
            else:
                value = known[name] if step.opname == "LOAD_GLOBAL" else None
            if value is random or value is np.random or _is_draw(value):
                cause = (
                    "seeds and snapshots would miss this; draw from game.rng, as with draw_below"
                )
                raise fault_in(code, cause, line)


def _is_draw(value: object) -> bool:
    return isinstance(getattr(value, "__self__", value), _GENERATORS)


def explained(error: Exception, codes: Sequence[CodeType]) -> RulesError | None:
    """From numba's report, which names the innermost place first; None if it is in no ``codes``."""
    report, places = _STYLE.sub("", str(error)), []
    for code in codes:
        file = re.escape(PurePath(code.co_filename).name)
        lines = {line for inner in codes_in(code) for *_, line in inner.co_lines()}
        mentions = rf'{file}(?:", line | \()(\d+)|<function (?:\S+\.)?{re.escape(code.co_name)}\.'
        for mention in re.finditer(mentions, report):
            if (line := int(mention[1] or code.co_firstlineno)) in lines:
                places.append((mention.start(), line, code))
    if not places:
        return None
    _, line, code = min(places, key=lambda place: place[0])
    return fault_in(code, f"numba cannot compile this: {_gist(report)}", line)


def _gist(report: str) -> str:
    lines = [line.strip() for line in report.splitlines() if line.strip()]
    first = next((line for line in lines if not _PREAMBLE.match(line)), "it gives no reason")
    if first.startswith("No implementation of function"):
        call = next((line for line in lines if line.startswith(">>>")), first)
        first = f"it has no {call.removeprefix('>>> ')}"
    return first if len(first) <= _LONGEST_GIST else f"{first[:_LONGEST_GIST]}..."
