"""Bounds from *cores*: sets of assumptions that the formula cannot satisfy together."""

import functools
import math
from collections.abc import Callable, Generator, Iterator

from gym_gridnav.core.arrays import Array
from gym_gridnav.planners.mapf.board import Board
from gym_gridnav.planners.mapf.incumbent import Aim, Finding
from gym_gridnav.planners.mapf.proofs.formula import Formula, TooLargeError

_WORK_PER_CALL, _WORK_TO_SHRINK = 30_000_000, 5_000_000

type _Steps = Iterator[Finding | None]


def search_cores(board: Board, starts: Array, distances: Array, aim: Aim) -> Iterator[Finding]:
    """Ever higher bounds, and in the end an optimal plan, unless the formula grows too large."""
    formula, done, last = Formula(board, starts, distances), 0, Finding()
    latest = [aim.max_makespan - distance for distance in distances.tolist()]
    steps = (
        _bound_makespan(formula, distances.tolist())
        if aim.is_makespan
        else _bound_cost(formula, int(distances.sum()), latest)
    )
    try:
        for finding in steps:
            before, done, last = done, formula.work, finding or last
            yield last._replace(work=done - before)
    except TooLargeError:
        return


def _bound_cost(formula: Formula, bound: int, most_delays: list[int]) -> _Steps:
    """The OLL algorithm (Morgado, Dodaro and Marques-Silva, CP 2014).

    Each forbidden variable would cost one step more. One of a core's must be true, so the bound
    rises by one; from then on they are allowed, but a second one among them is forbidden.
    """
    forbidden: dict[int, Callable[[], None]] = {}  # with what to forbid next, once it is allowed

    def forbid_delay(agent: int) -> None:
        formula.deepen(agent)
        late = formula.late(agent, formula.depth(agent))
        if formula.depth(agent) > most_delays[agent]:
            formula.add([[-late]])
        else:
            forbidden[late] = functools.partial(forbid_delay, agent)

    def forbid_count(core: tuple[int, ...], count: int) -> None:
        if count <= len(core):
            next_one = functools.partial(forbid_count, core, count + 1)
            forbidden[formula.at_least(core, count)] = next_one

    for agent in range(len(most_delays)):
        forbid_delay(agent)
        yield None
    while not (yield from _decide(formula, list(forbidden))):
        core = formula.core()
        bound += 1
        yield Finding(bound=bound if core else math.inf)
        core = yield from _shrunk(formula, core)
        if not core:
            yield Finding(bound=math.inf)
            return
        formula.add([core])
        for variable in core:
            forbidden.pop(variable)()
            yield None
        forbid_count(tuple(core), 2)
    yield Finding(bound=bound, plan=formula.plan())


def _bound_makespan(formula: Formula, distances: list[int]) -> _Steps:
    """The agents of a core get more delay. If all have as much as the bound allows, it rises."""
    bound, roomy = max(distances), list(range(len(distances)))
    while True:
        for agent in roomy:
            formula.deepen(agent)
            yield None
        owners = {formula.late(x, formula.depth(x)): x for x in range(len(distances))}
        if (yield from _decide(formula, list(owners))):
            yield Finding(bound=bound, plan=formula.plan())
            return
        agents = [owners[variable] for variable in formula.core()]
        roomy = [x for x in agents if distances[x] + formula.depth(x) <= bound]
        if not roomy:
            bound += 1
            yield Finding(bound=bound)


def _decide(formula: Formula, forbidden: list[int]) -> Generator[None, None, bool]:
    while (answer := formula.allows(forbidden, _WORK_PER_CALL)) is None:
        yield None
    return answer


def _shrunk(formula: Formula, core: list[int]) -> Generator[None, None, list[int]]:
    """Without the members that are quickly seen to be needless. Small cores keep proofs short."""
    for member in list(core):
        if len(core) > 1 and member in core:
            if formula.allows([x for x in core if x != member], _WORK_TO_SHRINK) is False:
                core = formula.core()
            yield None
    return core
