"""A guess at the steps that are left, which steers the search.

It is the cheapest way over (cell, key in hand) in a simpler game: turning is free, and an object in
the way only costs the time to move it.
"""

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.sim.minigrid import cells as c
from gym_gridnav.sim.minigrid import state as st
from gym_gridnav.sim.minigrid.cells import EMPTY, WANTED, colour_of, kind_of
from gym_gridnav.sim.minigrid.state import World, offset

HANDS = 8  # a key of each colour, or none
HOPELESS = 1 << 30
_NO_KEY = len(c.COLOURS)
_DROPPING, _CLEARING, _CLEARING_WITH_A_KEY = 2, 4, 10
_STAGE = 1000  # for a part of the aim, or a lock, that lies beyond the way that was measured


@helper
def estimate(world: World, costs: Array, queue: Array) -> int:
    """``costs`` and ``queue`` are work space, of ``HANDS`` entries for each cell."""
    agent, cells, aim = world.agent, world.cells, world.settings.aim
    if aim == st.GO_TO and agent.hand & WANTED:
        return _DROPPING
    spot, later = _next_spot(world)
    keys = 1 << _key_in(agent.hand)
    for cell in range(len(cells)):
        keys |= 1 << _key_in(int(cells[cell]))
    costs[:] = HOPELESS
    queue[0] = start = agent.cell * HANDS + _key_in(agent.hand)
    costs[start] = 0 if agent.hand == EMPTY or kind_of(agent.hand) == c.KEY else _DROPPING
    best, first, last = HOPELESS, 0, 1
    while first < last:
        node = int(queue[first % len(queue)])
        first, key = first + 1, node % HANDS
        for direction in range(4):
            near = node // HANDS + offset(world, direction)
            content = int(cells[near])
            cost = costs[node] + _cost_of_entering(content, key, keys)
            if near == spot or (spot < 0 and (content & WANTED or kind_of(content) == c.GOAL_KIND)):
                best = min(best, cost)
            found = _key_in(content)
            for hand in range(1 + (found != _NO_KEY)):
                to = near * HANDS + (found if hand else key)
                if cost < min(costs[to], best) and last - first < len(queue):
                    costs[to], queue[last % len(queue)], last = cost, to, last + 1
    return min(best + later, HOPELESS)


@helper
def _next_spot(world: World) -> tuple[int, int]:
    """The cell to head for, or -1 for any goal or wanted thing; and the cost of what follows."""
    aim, spots = world.settings.aim, world.spots
    if aim == st.RED_THEN_BLUE:
        return (spots[1], 0) if c.is_walkable(int(world.cells[spots[0]])) else (spots[0], _STAGE)
    if aim == st.PUT_NEAR and world.cells[spots[0]] == EMPTY:
        return -1, HOPELESS
    if aim == st.PUT_NEAR and world.agent.hand == EMPTY:
        return -1, _STAGE
    return (spots[0], 0) if aim in (st.PUT_NEAR, st.REMEMBER) else (-1, 0)


@helper
def _key_in(cell: int) -> int:
    content = c.contents_of(cell) if kind_of(cell) == c.BOX else cell
    return colour_of(content) if kind_of(content) == c.KEY else _NO_KEY


@helper
def _cost_of_entering(content: int, key: int, keys: int) -> int:
    """``keys`` has a bit for each colour of which there is a key at all."""
    kind = kind_of(content)
    if kind in (c.WALL_KIND, c.LAVA):
        return HOPELESS
    if c.is_portable(content):
        return 1 + int(kind == c.BOX) + (_CLEARING if key == _NO_KEY else _CLEARING_WITH_A_KEY)
    if c.door_state(content) == c.LOCKED and colour_of(content) != key:
        return _STAGE if keys >> colour_of(content) & 1 else HOPELESS
    return 1 if c.is_walkable(content) else 2
