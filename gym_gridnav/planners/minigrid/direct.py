"""The quick search, for the many levels that are won by walking, doors and at most one key.

It is breadth first over (pose, whether the key is held, whether the door ahead was just opened).
It forgets which doors are open, so a plan ends with the first door and is then made anew.
"""

from typing import NamedTuple, Self

import numpy as np

from gym_gridnav.core.arrays import Array, Record
from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.core.jit.intrinsics import unsigned
from gym_gridnav.planners.batched import NO_PLAN, NODE, trace
from gym_gridnav.sim.minigrid import cells as c
from gym_gridnav.sim.minigrid import state as st
from gym_gridnav.sim.minigrid.rules import handled
from gym_gridnav.sim.minigrid.state import World, offset

_HAS_KEY, _HAS_OPENED = 1, 2  # a node's ``keys``
_NOTHING = _NOWHERE = -1


class Search(NamedTuple):
    seen: Array  # for each pose, a bit for each value of ``keys``; all 0 between searches
    nodes: Record

    @classmethod
    def for_cells(cls, cells: int) -> Self:
        return cls(np.zeros(4 * cells, np.uint8), np.zeros(16 * cells + 1, NODE))


@helper
def direct_win(world: World, search: Search, actions: Array) -> int:
    settings = world.settings
    length = NO_PLAN
    if settings.aim < st.REMEMBER and not world.episode.terminated:
        count, won = _search(world, search)
        for node in search.nodes[:count]:
            search.seen[node.place] = 0
        in_time = world.episode.t + search.nodes[count].depth <= settings.max_steps
        if won and (in_time or settings.aim == st.DODGE):
            length = trace(search.nodes, count, actions)
    if settings.aim == st.DODGE or world.episode.terminated:  # The obstacles will have moved.
        actions[0, 0] = actions[0, 0] if length else st.LEFT
        return 1
    for step in range(length):
        if actions[step, 0] == st.TOGGLE:
            return step + 1
    return length


@helper
def _search(world: World, search: Search) -> tuple[int, bool]:
    """The number of nodes, and whether a win follows them."""
    agent, cells, nodes = world.agent, world.cells, search.nodes
    key = _first_key(world) if agent.hand == c.EMPTY else _NOWHERE
    nodes[0].place, nodes[0].keys, nodes[0].depth = 4 * agent.cell + agent.direction, 0, 0
    search.seen[nodes[0].place] = 1
    head, tail = 0, 1
    while head < tail:
        pose, keys = int(nodes[unsigned(head)].place), int(nodes[unsigned(head)].keys)
        front = (pose >> 2) + offset(world, pose & 3)
        hand = int(cells[key]) if keys & _HAS_KEY else agent.hand
        ahead = int(cells[unsigned(front)])
        if keys & _HAS_OPENED or (front == key and keys) or _will_be_gone(world, front, ahead):
            ahead = c.EMPTY
        winning = _winning_action(world, pose, ahead, hand)
        if winning != _NOTHING:
            _write(nodes, tail, head, winning, pose, keys)
            return tail, True
        if c.is_walkable(ahead) and c.kind_of(ahead) != c.LAVA:
            tail = _add(search, tail, head, st.FORWARD, 4 * front + (pose & 3), keys & _HAS_KEY)
        elif front == key:
            tail = _add(search, tail, head, st.PICKUP, pose, _HAS_KEY)
        elif _opens(world, ahead, hand) and world.settings.aim != st.GO_TO:
            tail = _add(search, tail, head, st.TOGGLE, pose, keys | _HAS_OPENED)
        if not keys & _HAS_OPENED:
            tail = _add(search, tail, head, st.LEFT, pose & ~3 | (pose - 1) & 3, keys)
            tail = _add(search, tail, head, st.RIGHT, pose & ~3 | (pose + 1) & 3, keys)
        head += 1
    return tail, False


@helper
def _add(search: Search, tail: int, parent: int, action: int, pose: int, keys: int) -> int:
    """The queue's new end. The node is always written, which is quicker than to branch."""
    _write(search.nodes, tail, parent, action, pose, keys)
    known = search.seen[unsigned(pose)]
    search.seen[unsigned(pose)] = known | 1 << keys
    return tail + 1 - (known >> keys & 1)


@helper
def _write(nodes: Record, index: int, parent: int, action: int, pose: int, keys: int) -> None:
    node = nodes[unsigned(index)]
    node.place, node.keys, node.parent, node.action = pose, keys, parent, action
    node.depth = nodes[unsigned(parent)].depth + 1


@helper
def _first_key(world: World) -> int:
    if world.settings.aim in (st.REACH, st.UNLOCK):
        for cell in range(world.settings.origin, len(world.cells) - world.settings.origin):
            if c.kind_of(world.cells[unsigned(cell)]) == c.KEY:
                return cell
    return _NOWHERE


@helper
def _will_be_gone(world: World, cell: int, content: int) -> bool:
    """Only walking into a moving obstacle is fatal, so only those beside the agent count."""
    if world.settings.aim != st.DODGE or c.kind_of(content) != c.BALL:
        return False
    apart = abs(cell - world.agent.cell)
    return apart != 1 and apart != world.settings.stride


@helper
def _opens(world: World, ahead: int, hand: int) -> bool:
    is_shut = c.kind_of(ahead) == c.DOOR and not c.is_walkable(ahead)
    return is_shut and handled(world, ahead, hand, st.TOGGLE)[0] != ahead


@helper
def _winning_action(world: World, pose: int, ahead: int, hand: int) -> int:
    aim = world.settings.aim
    if c.kind_of(ahead) == c.GOAL_KIND:
        return st.FORWARD
    if aim == st.GO_TO:
        for direction in range(4):
            if world.cells[(pose >> 2) + offset(world, direction)] & c.WANTED:
                return st.DONE
    elif ahead & c.WANTED and aim == st.UNLOCK:
        return st.TOGGLE if _opens(world, ahead, hand) else _NOTHING
    elif ahead & c.WANTED and aim in (st.FETCH, st.PICK_UP):
        return st.PICKUP if hand == c.EMPTY and c.is_portable(ahead) else _NOTHING
    return _NOTHING
