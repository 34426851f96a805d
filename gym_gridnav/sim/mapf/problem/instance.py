"""A MAPF problem: a map, and a start and a goal for each agent."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array, frozen, same_fields
from gym_gridnav.core.errors import InstanceError, SettingError
from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.core.immutable import Immutable
from gym_gridnav.core.inline import ShownInline
from gym_gridnav.core.limits import MAX_AGENTS


@dataclass(frozen=True, eq=False, init=False)
class MAPFInstance(Immutable, ShownInline):
    """A checked, read-only problem: starts and goals are distinct, free and connected.

    Args:
        grid: 2-D array, 0 free and 1 obstacle.
        starts: (N, 2) cells as (row, col).
        goals: the same.
        num_agents: if given, it must be N.
        strict_diagonals: False admits goals that only a corner-cutting diagonal reaches.
    """

    grid: Array
    starts: Array
    goals: Array

    __eq__ = same_fields

    def __init__(
        self,
        grid: ArrayLike,
        starts: ArrayLike,
        goals: ArrayLike,
        num_agents: int | None = None,
        *,
        strict_diagonals: bool = True,
    ) -> None:
        starts, goals = paired_cells(starts, goals)
        vars(self).update(
            grid=frozen(checks.grid(grid)), starts=frozen(starts), goals=frozen(goals)
        )
        count = checks.integer("the number of agents", len(self.starts), 1, MAX_AGENTS)
        if num_agents is not None and checks.integer("num_agents", num_agents) != count:
            raise InstanceError(f"num_agents is {num_agents}, but there are {count} starts")
        cut_corners = not checks.flag("strict_diagonals", strict_diagonals)
        self.check_on(Terrain.of(self.grid, 8 if cut_corners else 4, cut_corners))

    @property
    def num_agents(self) -> int:
        """How many agents there are."""
        return len(self.starts)

    def check_on(self, terrain: Terrain) -> None:
        """Raise ``InstanceError`` unless the agents fit this map under the terrain's motion."""
        error = find_misfit(terrain, self.starts, self.goals)
        if error is None:
            return
        if find_misfit(terrain, self.starts[:, ::-1], self.goals[:, ::-1]) is None:
            hint = "swapping x and y would fix it: arrays hold (row, col), scenario files x, y"
            raise InstanceError(f"{error}; {hint}", error.agents)
        raise error

    def __repr__(self) -> str:
        rows, cols = self.grid.shape
        return f"<MAPFInstance of {self.num_agents} agents on {rows}×{cols} cells>"


def instance_from_scen(
    grid: ArrayLike,
    scen_starts: ArrayLike,
    scen_goals: ArrayLike,
    k: int | None = None,
    offset: int = 0,
) -> MAPFInstance:
    """The instance of ``k`` rows of a scenario (by default all), from row ``offset`` on."""
    starts, goals = paired_cells(scen_starts, scen_goals)
    rows = chosen_rows(len(starts), k, offset)
    return MAPFInstance(grid, starts[rows], goals[rows])


def paired_cells(starts: ArrayLike, goals: ArrayLike) -> tuple[Array, Array]:
    starts, goals = checks.cells("starts", starts), checks.cells("goals", goals)
    if len(starts) != len(goals):
        raise InstanceError(f"there are {len(starts)} starts but {len(goals)} goals")
    return starts, goals


def chosen_rows(available: int, k: int | None, offset: int) -> slice:
    offset = checks.integer("offset", offset)
    count = max(1, available - offset) if k is None else checks.integer("k", k, 1)
    if offset + count > available:
        after = f" after offset {offset}" if offset else ""
        raise SettingError(f"asked for {count} agents{after}, but there are only {available} rows")
    return slice(offset, offset + count)


def find_misfit(
    terrain: Terrain,
    starts: Array,
    goals: Array,
    index: int = 0,
    sharing: ArrayLike = False,
    share_goals: bool = False,
    owners: Array | None = None,
) -> InstanceError | None:
    """The first reason why agents cannot use a map. Agents marked ``sharing`` may share a start.

    Where an agent has several goals, ``owners`` says whose each row is.
    """

    def blame(at_fault: Array, role: str, places: Array, cause: str) -> InstanceError:
        row = int(np.argmax(at_fault))
        agent = row if owners is None else int(owners[row])
        return InstanceError(f"agent {agent}'s {role} {_spell(places[row])} {cause}", (agent,))

    grid = terrain.grid(index)
    for role, places in (("start", starts), ("goal", goals)):
        if (outside := (places < 0) | (places >= grid.shape)).any():
            cause = "is out of bounds: the map has {} rows and {} columns".format(*grid.shape)
            return blame(outside[:, 0] | outside[:, 1], role, places, cause)
        if (on_wall := grid[places[:, 0], places[:, 1]]).any():
            return blame(on_wall, role, places, "is on an obstacle")
    start_cells, goal_cells = terrain.cells_at(starts), terrain.cells_at(goals)
    exclusive = [("start", starts, np.where(sharing, -1 - np.arange(len(starts)), start_cells))]
    for role, places, cells in exclusive + [("goal", goals, goal_cells)] * (not share_goals):
        ascending = np.sort(cells)
        if (ascending[1:] == ascending[:-1]).any():
            second = int(np.argsort(cells, kind="stable")[1:][np.diff(ascending) == 0].min())
            first = int(np.argmax(cells == cells[second]))
            message = f"agents {first} and {second} have the same {role} {_spell(places[first])}"
            return InstanceError(f"{message}; duplicate {role}s are not allowed", (first, second))
    region = terrain.region[index]
    if (cut_off := region[start_cells] != region[goal_cells]).any():
        start = starts[np.argmax(cut_off)]
        return blame(cut_off, "goal", goals, f"is unreachable from its start {_spell(start)}")
    return None


def _spell(place: Array) -> str:
    return f"(row {place[0]}, col {place[1]})"
