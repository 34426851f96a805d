"""The planner that steers agents one step at a time, as lifelong tasks need.

Each has a guide at traffic prices, and a short path around the others' along it. In the order of
``right_of_way``, PIBT then makes their first moves collision-free.
"""

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.distances import distances_from
from gym_gridnav.core.grid.moves import has, offset, pop_direction
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.planners.mapf import guidance
from gym_gridnav.planners.mapf.board import NOWHERE, WAIT, Board, move_between
from gym_gridnav.planners.mapf.budget import Budget
from gym_gridnav.planners.mapf.guidance import CELLS_PER_CALL, STEP, Guides, Tariff, climb
from gym_gridnav.planners.mapf.local_guidance import Windows, advise
from gym_gridnav.planners.mapf.pibt import Advice
from gym_gridnav.planners.mapf.right_of_way import Streets, note_progress, prioritise

# Found by trial. Routes are counted as on a map where the usual trip has this length, since longer
# ones are spread over more time.
_USUAL_TRIP = 60
_ONCOMING_TOLL, _CROWD_TOLL = 0.6, 0.0005  # for the root and the square of the number of routes
_HINDRANCE = 7 * STEP // 16  # for being pushed on along the pusher's way
# Prices change, so agents take turns to reroute: this share of them, within this many cells.
_REROUTED_SHARE, _REROUTED_CELLS, _FIRST_REROUTED_CELLS = 0.1, 30_000, 10_000_000
_SAMPLED_TRIPS = 8
# Agents that stay make one trip each, so lanes matter less, and others' goals are best avoided.
_ONCOMING_TOLL_TO_STAY, _GOAL_TOLL, _REACHED_GOAL_TOLL, _ATTACHMENT = 0.2, 0.5, 2.0, 30


class LifelongPlanner:
    """What it does depends on the steps that it has seen, and on nothing else."""

    def __init__(self, board: Board, cells: Array, goals: Array, stay: bool = False) -> None:
        """With ``stay``, agents keep their goals, and leave them only to let others pass."""
        agents, self._trip = len(cells), _usual_trip(board, cells, goals)
        routes = np.arange(agents + 2) * _USUAL_TRIP / self._trip
        oncoming = _ONCOMING_TOLL_TO_STAY if stay else _ONCOMING_TOLL
        tariff = Tariff(oncoming * np.sqrt(routes), _CROWD_TOLL * routes**2, 0)
        self._guides, self._windows = Guides.of(board, tariff, with_heights=True), Windows.of(board)
        self._streets = Streets.of(board)
        self._to_go = np.zeros(agents, np.int64)  # the price of each one's way
        self._advice = Advice(np.zeros((agents, WAIT + 1), np.int32), _HINDRANCE)
        self._turn: int | None = None  # the agent that is the next to reroute
        self._stay = stay
        if stay:
            self._windows.plans["attachment"] = _ATTACHMENT
            guidance.set_tolls(self._guides, goals, _GOAL_TOLL)

    def catch_up(self, cells: Array, goals: Array, active: Array, budget: Budget) -> bool:
        """Route the agents from where they are, before each advice; false if time runs out."""
        agent = 0
        while agent < len(cells):
            if not budget.in_time():
                return False
            agent = _catch_up(self._guides, self._streets, self._to_go, cells, goals, active, agent)
        self._take_turns(budget)
        return True

    def advice(self, t: int, active: Array, waited: Array, rng: Array) -> tuple[Array, Advice]:
        """The order and the advice for PIBT. ``waited`` is the time since each one's last goal."""
        guides, to_go = self._guides, self._to_go
        present = np.flatnonzero(active).astype(np.int32)
        keys = np.empty(len(present))
        prioritise(
            guides, self._streets, self._windows, present, to_go, waited, self._trip, t, keys
        )
        if self._stay:
            is_home = guides.starts == guides.board.goals
            keys[is_home] = np.inf
            guidance.set_tolls(guides, guides.board.goals[is_home], _REACHED_GOAL_TOLL)
        order = present[np.argsort(keys, kind="stable")]
        advise(guides, self._windows, order, self._advice.ranks, rng)
        return order, self._advice

    def _take_turns(self, budget: Budget) -> None:
        """At first everybody gets one, since the earliest routes saw none of the others."""
        agents, first = len(self._to_go), self._turn or 0
        turns, cells = max(1, int(_REROUTED_SHARE * agents)), _REROUTED_CELLS
        if self._turn is None:
            turns, cells = agents, _FIRST_REROUTED_CELLS
        self._turn = first
        while cells > 0 and self._turn < first + turns and budget.in_time():
            share = min(cells, CELLS_PER_CALL)
            self._turn = _reroute_some(self._guides, self._to_go, self._turn, first + turns, share)
            cells -= share


def _usual_trip(board: Board, cells: Array, goals: Array) -> float:
    """The mean distance from a few of the agents to all the goals that they can reach."""
    sources = cells[:_SAMPLED_TRIPS].tolist()
    distances = np.array([distances_from(board.exits, board.stride, x)[goals] for x in sources])
    return max(1.0, distances[distances >= 0].mean())


@kernel
def _catch_up(
    guides: Guides,
    streets: Streets,
    to_go: Array,
    cells: Array,
    goals: Array,
    active: Array,
    first: int,
) -> int:
    """Bring the guides to where the agents are, from ``first`` on for a while; return the next."""
    board, searched = guides.board, 0
    for agent in range(first, len(cells)):
        if searched > CELLS_PER_CALL:
            return agent
        old, cell = guides.starts[agent], cells[agent]
        if not active[agent]:
            guidance.drop_route(guides, agent)
            continue
        move = WAIT if old == NOWHERE else move_between(board, old, cell)
        is_near = cell == old or has(board.exits[old], move)  # Else it went on unseen.
        is_followed = is_near and guidance.is_guided(guides, agent, cell)
        if is_followed:
            rise = climb(guides, agent, old, cell)
            to_go[agent] += rise
            if rise < 0:
                note_progress(streets, old, move)
        is_new = old == NOWHERE or goals[agent] != board.goals[agent]
        if is_followed and not is_new and _is_inside_guide(guides, agent, cell):
            guidance.move_start(guides, agent, cell)
        else:
            searched += _reroute(guides, to_go, agent, cell, goals[agent])
    return len(cells)


@helper
def _is_inside_guide(guides: Guides, agent: int, cell: int) -> bool:
    remaining, inside = guides.board.exits[cell], True
    while remaining:
        direction, remaining = pop_direction(remaining)
        inside &= guidance.is_guided(guides, agent, cell + offset(direction, guides.board.stride))
    return inside


@kernel
def _reroute_some(guides: Guides, to_go: Array, turn: int, last: int, cells: int) -> int:
    while turn < last and cells > 0:
        agent, turn = turn % len(to_go), turn + 1
        if guides.starts[agent] != NOWHERE:
            cells -= _reroute(guides, to_go, agent, guides.starts[agent], guides.board.goals[agent])
    return turn


@helper
def _reroute(guides: Guides, to_go: Array, agent: int, cell: int, goal: int) -> int:
    searched, to_go[agent] = guidance.reroute(guides, agent, cell, goal, True)
    return searched
