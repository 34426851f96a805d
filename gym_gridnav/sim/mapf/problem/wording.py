"""A plan's faults, as users get them."""

from collections.abc import Iterator
from typing import TypedDict

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.sim.mapf.problem.faults import KINDS

# The kinds of ``faults``, between two that need the task. Of faults at one time, these come first.
WRONG_START, MISSED_GOAL = -1, len(KINDS)
_NAMES = (*KINDS, "missed_goal", "wrong_start")

_MESSAGES = {
    "wrong_start": "agent {agents[0]} is at {cells[0]}, not at its start {cells[1]}",
    "out_of_bounds": "agent {agents[0]} is off the map at {cells[0]}",
    "on_obstacle": "agent {agents[0]} is on an obstacle at {cells[0]}",
    "illegal_move": "agent {agents[0]} cannot move from {cells[0]} to {cells[1]}",
    "vertex_collision": "agents {agents[0]} and {agents[1]} are both at {cells[0]}",
    "edge_collision": (
        "agents {agents[0]} and {agents[1]} pass through each other into {cells[0]} and {cells[1]}"
    ),
    "missed_goal": "agent {agents[0]} ends at {cells[0]}, not at its goal {cells[1]}",
}


class PlanError(TypedDict):
    time: int
    type: str  # a key of the messages
    agents: list[int]
    cells: list[tuple[int, int]]
    message: str


class FaultList:
    """Faults in order of time. Each is put into words only when it is asked for."""

    def __init__(
        self, log: Array, paths: Array, starts: Array | None, goals: Array | None, ends: Array
    ) -> None:
        """``log`` is that of ``faults``, and ``ends`` has each agent's last cell."""
        self._paths, self._mismatches, rows = paths, {}, [log]
        for kind, t, found, expected in (
            (WRONG_START, 0, paths[0], starts),
            (MISSED_GOAL, len(paths) - 1, ends, goals),
        ):
            if expected is not None and len(agents := np.flatnonzero((found != expected).any(1))):
                self._mismatches[kind] = found, expected, np.array_equal(found[:, ::-1], expected)
                rows.append(np.transpose(np.broadcast_arrays(t, kind, agents, agents)))
        self._rows = np.concatenate(rows)
        self._rows = self._rows[np.lexsort((self._rows[:, 1], self._rows[:, 0]))]
        self.times = self._rows[:, 0]

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[PlanError]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> PlanError:
        t, kind, first, second = self._rows[index].tolist()
        name, agents, hint = _NAMES[kind], list(dict.fromkeys([first, second])), ""
        if kind in self._mismatches:
            found, expected, is_swapped = self._mismatches[kind]
            places = np.array([found[first], expected[first]])
            hint = "; swapping x and y would fix it: paths hold (row, col)" * is_swapped
        elif name == "edge_collision":
            places = self._paths[t, agents]
        else:
            places = self._paths[t - (name == "illegal_move") : t + 1, first]
        cells = [(row, col) for row, col in places.tolist()]
        message = f"at time {t}, {_MESSAGES[name].format(agents=agents, cells=cells)}{hint}"
        return PlanError(time=t, type=name, agents=agents, cells=cells, message=message)
