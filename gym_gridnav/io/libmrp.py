"""libMultiRobotPlanning's YAML instances and schedules, whose cells are x, y."""

import re
import reprlib
from typing import Any

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import FileFormatError, NoPlanError
from gym_gridnav.io.files import INTEGER, PathLike, checked_map_size
from gym_gridnav.io.yaml_files import Fields, Items, read_yaml

_NUMBERED_NAME = re.compile(r"[^0-9]*([0-9]{1,9})")
_NOTHING = ("", "~", "null")


def read_map(path: PathLike) -> Array:
    layout = _field(path, _read_instance(path), "map", Fields)
    shape = _cell(path, layout.line, "the dimensions", _field(path, layout, "dimensions", Items))
    height, width = checked_map_size(path, layout.line, *shape)
    grid = np.zeros((height, width), np.uint8)
    obstacles = _field(path, layout, "obstacles", Items)
    for obstacle in obstacles:
        row, col = _cell(path, obstacles.line, "an obstacle", obstacle)
        if not (0 <= row < height and 0 <= col < width):
            cause = f"the obstacle [{col}, {row}] is off the map, {width} wide and {height} high"
            raise FileFormatError.at(path, obstacle.line, cause)
        grid[row, col] = 1
    return grid


def read_agents(path: PathLike) -> list[tuple[int, tuple[int, int, int, int]]]:
    """Each agent's line, and its start row, start col, goal row and goal col."""
    agents, rows = _field(path, _read_instance(path), "agents", Items), []
    for agent in _mappings(path, agents, "an agent with a start and a goal"):
        if "potentialgoals" in agent:
            cause = "potentialGoals are not supported: give each agent one goal"
            raise FileFormatError.at(path, agent.line, cause)
        start, goal = (
            _cell(path, agent.line, f"the {key}", _field(path, agent, key, Items))
            for key in ("start", "goal")
        )
        rows.append((agent.line, (*start, *goal)))
    return rows


def read_schedule(path: PathLike) -> list[Array]:
    """For each agent, rows of (time, row, col). Times start at 0, and skip only while it waits."""
    schedule = _field(path, read_yaml(path), "schedule", Fields)
    if not schedule:
        raise NoPlanError(f"{path} holds no plan")
    names = list(schedule)
    # Python's yaml.dump sorts keys as text, which puts agent10 before agent2.
    numbers = {name: int(match[1]) for name in names if (match := _NUMBERED_NAME.fullmatch(name))}
    if len(numbers) == len(names):
        names.sort(key=numbers.__getitem__)
    return [_route(path, name, _field(path, schedule, name, Items)) for name in names]


def _route(path: PathLike, name: str, states: Items) -> Array:
    route: list[list[int]] = []
    for state in _mappings(path, states, "a state with x, y and t"):
        values = [state.get(key) for key in "tyx"]
        if not all(map(_is_integer, values)):
            cause = f"x, y and t must be integers, but {name} has {reprlib.repr(dict(state))}"
            raise FileFormatError.at(path, state.line, cause)
        time, *cell = now = list(map(int, values))
        expected = route[-1][0] + 1 if route else 0
        if time != expected and not (route and time > expected and cell == route[-1][1:]):
            cause = f"expected {name} at time {expected}, found time {time}"
            raise FileFormatError.at(path, state.line, cause)
        route.append(now)
    if not route:
        raise FileFormatError.at(path, states.line, f"the solver found no path for {name}")
    return np.array(route, np.int64)


def _read_instance(path: PathLike) -> Fields:
    fields = read_yaml(path)
    if "image" in fields:
        raise FileFormatError(f"{path} is a ROS map, which only load_costmap and preview read")
    return fields


def _field(path: PathLike, fields: Fields, key: str, kind: type[Items | Fields]) -> Any:
    if key not in fields:
        cause = f"expected the key {key!r} of libMultiRobotPlanning's format"
        raise FileFormatError.at(path, fields.line, f"{cause}, found {reprlib.repr(list(fields))}")
    value = fields[key]
    if value in _NOTHING:
        value = kind()
        value.line = fields.line
    if not isinstance(value, kind):
        cause = f"{key} must be a {'list' if kind is Items else 'mapping'}"
        raise FileFormatError.at(path, fields.line, f"{cause}, not {reprlib.repr(value)}")
    return value


def _mappings(path: PathLike, items: Items, what: str) -> Items:
    for item in items:
        if not isinstance(item, Fields):
            cause = f"expected {what}, found {reprlib.repr(item)}"
            raise FileFormatError.at(path, getattr(item, "line", items.line), cause)
    return items


def _cell(path: PathLike, line: int, name: str, value: Any) -> tuple[int, int]:
    if not (isinstance(value, Items) and len(value) == 2 and all(map(_is_integer, value))):
        cause = f"{name} must be two integers [x, y], not {reprlib.repr(value)}"
        raise FileFormatError.at(path, getattr(value, "line", line), cause)
    return int(value[1]), int(value[0])


def _is_integer(value: object) -> bool:
    return isinstance(value, str) and INTEGER.fullmatch(value) is not None
