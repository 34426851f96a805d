"""Shortest wins in key-door levels: breadth-first search over (cell, keys held).

Nothing else matters, since a tile that vanishes could be entered before it did.
"""

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.errors import LevelError
from gym_gridnav.core.jit.compiler import kernel
from gym_gridnav.core.jit.intrinsics import select
from gym_gridnav.sim.tiles.config import KeyDoorConfig
from gym_gridnav.sim.tiles.rules import try_move
from gym_gridnav.sim.tiles.simulation import KeyDoorSimulation
from gym_gridnav.sim.tiles.state import KeyDoorState, Tables

MAX_SEARCH_STATES = 2**28

_NODE = record_type(cell=np.int32, keys=np.int32, first_action=np.uint8, depth=np.int32)
_NODES_PER_CALL = 1 << 20
_NOT_YET = -1


class KeyDoorExpert:
    def __init__(self, config: KeyDoorConfig) -> None:
        self._simulation = KeyDoorSimulation(config, 1)

    def __call__(self, state: KeyDoorState) -> int:
        """The first action of a shortest win; where there is none, a harmless one."""
        self._simulation.restore(0, state)
        win = shortest_win(self._simulation)
        return int(self._simulation.action_masks()[0].argmax()) if win is None else win[1]


def shortest_win(simulation: KeyDoorSimulation) -> tuple[int, int] | None:
    """The length and first action of a shortest win for the first environment, if it has one."""
    world = simulation.world
    tiles, (cell, keys, _) = world.tiles[0].ravel(), world.hero.item(0)
    states = len(tiles) << len(simulation.config.key_names)
    if states > MAX_SEARCH_STATES:
        raise LevelError(
            f"the level's cells × sets of keys are {states:,}, and at most {MAX_SEARCH_STATES:,} "
            "can be searched; allow_unwinnable=True makes it without an expert"
        )
    # The system provides the memory of these only where the search comes to use it.
    seen = np.zeros((states // len(tiles), len(tiles)), np.bool_)
    nodes = np.empty(states + 1, _NODE)
    seen[keys, cell], nodes[0] = True, (cell, keys, 0, 0)
    head, tail = 0, 1
    while head < tail:
        head, tail, win = _search(world.tables, tiles, seen, nodes, head, tail)
        if win != _NOT_YET:
            _, _, first_action, depth = nodes.item(win)
            return depth, first_action
    return None


@kernel
def _search(
    all_tables: Tables, tiles: Array, seen: Array, nodes: Record, head: int, tail: int
) -> tuple[int, int, int]:
    """Go on for a while; return the queue's new ends, and the winning node if there is one."""
    tables = select(all_tables, 0)
    last = head + _NODES_PER_CALL
    while head < min(tail, last):
        parent = nodes[head]
        head += 1
        for action in range(len(tables.steps)):
            cell, tile = try_move(tables, tiles, parent.cell, parent.keys, action)
            rule = tables.legend[tile]
            keys = parent.keys | rule.gives
            if not rule.wins and (rule.ends or seen[keys, cell]):
                continue
            child = nodes[tail]
            child.cell, child.keys, child.depth = cell, keys, parent.depth + 1
            child.first_action = parent.first_action if parent.depth else action
            if rule.wins:
                return head, tail, tail
            seen[keys, cell] = True
            tail += 1
    return head, tail, _NOT_YET
