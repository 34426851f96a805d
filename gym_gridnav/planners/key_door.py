"""Shortest wins in key-door levels: breadth-first search over (cell, keys held).

Nothing else matters, since a tile that vanishes could be entered before it did.
"""

from typing import NamedTuple, Self

import numpy as np

from gym_gridnav.core.arrays import Array, Record
from gym_gridnav.core.errors import LevelError
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.jit.intrinsics import flat, select
from gym_gridnav.planners.batched import NO_PLAN, NODE, PlanFollower, trace
from gym_gridnav.sim.tiles.rules import try_move
from gym_gridnav.sim.tiles.simulation import KeyDoorSimulation
from gym_gridnav.sim.tiles.state import Tables, World

MAX_SEARCH_STATES = 2**28

_NODES_PER_CALL = 1 << 20
_NOT_YET = -1


class _Work(NamedTuple):
    """The system provides the memory of these only where a search comes to use it."""

    seen: Array  # (sets of keys, cells); all false between searches
    nodes: Record

    @classmethod
    def of(cls, simulation: KeyDoorSimulation) -> Self:
        cells = simulation.world.tiles[0].size
        states = cells << len(simulation.config.key_names)
        if states > MAX_SEARCH_STATES:
            raise LevelError(
                f"the level's cells × sets of keys are {states:,}, and at most "
                f"{MAX_SEARCH_STATES:,} can be searched; allow_unwinnable=True makes it without "
                "an expert"
            )
        return cls(np.zeros((states // cells, cells), np.bool_), np.zeros(states + 1, NODE))


@helper
def _quick_win(world: World, work: _Work, actions: Array) -> int:
    _, tail, win = _search(world.tables, flat(world.tiles), world.hero, work, 0, 0)
    for node in work.nodes[:tail]:
        work.seen[node.keys, node.place] = False
    return NO_PLAN if win == _NOT_YET else trace(work.nodes, win, actions)


class KeyDoorExpert(PlanFollower):
    """Follows a shortest win; where there is none, it takes a harmless action."""

    quick_search = _quick_win
    simulation: KeyDoorSimulation

    def __init__(self, simulation: KeyDoorSimulation) -> None:
        work = _Work.of(simulation)
        super().__init__(simulation, work, min(work.seen.size, _NODES_PER_CALL))

    def slow_search(self, env: int) -> list[int]:
        simulation = self.simulation
        return shortest_win(simulation, env) or [simulation.action_masks([env]).argmax().item()]


def shortest_win(simulation: KeyDoorSimulation, env: int = 0) -> list[int] | None:
    """The actions of a shortest win for one environment, if it has one."""
    work = _Work.of(simulation)
    head, tail, win = _search_on(simulation.world, env, work, 0, 0)
    while win == _NOT_YET and head < tail:
        head, tail, win = _search_on(simulation.world, env, work, head, tail)
    if win == _NOT_YET:
        return None
    _trace(work.nodes, win, actions := np.empty((work.nodes["depth"][win], 1), np.uint8))
    return actions.ravel().tolist()


@kernel
def _search_on(worlds: World, env: int, work: _Work, head: int, tail: int) -> tuple[int, int, int]:
    world = select(worlds, env)
    return _search(world.tables, flat(world.tiles), world.hero, work, head, tail)


@kernel
def _trace(nodes: Record, last: int, actions: Array) -> None:
    trace(nodes, last, actions)


@helper
def _search(
    tables: Tables, tiles: Array, hero: Record, work: _Work, head: int, tail: int
) -> tuple[int, int, int]:
    """Go on for a while; return the queue's new ends, and the winning node if there is one."""
    seen, nodes = work
    if tail == 0:
        nodes[0].place, nodes[0].keys, nodes[0].depth = hero.cell, hero.keys, 0
        seen[hero.keys, hero.cell], tail = True, 1
    last = head + _NODES_PER_CALL
    while head < min(tail, last):
        parent = nodes[head]
        for action in range(len(tables.steps)):
            cell, tile = try_move(tables, tiles, parent.place, parent.keys, action)
            rule = tables.legend[tile]
            keys = parent.keys | rule.gives
            if not rule.wins and (rule.ends or seen[keys, cell]):
                continue
            child = nodes[tail]
            child.place, child.keys, child.depth = cell, keys, parent.depth + 1
            child.parent, child.action = head, action
            if rule.wins:
                return head, tail, tail
            seen[keys, cell] = True
            tail += 1
        head += 1
    return head, tail, _NOT_YET
