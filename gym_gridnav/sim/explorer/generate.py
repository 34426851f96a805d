"""Drawing mazes by recursive division, and placing items."""

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.jit.intrinsics import flat
from gym_gridnav.core.jit.random import draw_below, draw_between, draw_in
from gym_gridnav.sim.explorer.config import ITEM_GAP, ITEM_RADIUS, PATCH, RADIUS, TILE
from gym_gridnav.sim.explorer.motion import box_hits_wall
from gym_gridnav.sim.explorer.state import APPLE, NOTHING, POISON, World

_INSET = 3  # No cut or door is nearer than this to a room's walls.
_CROWDED_TRIES, _ALL_TRIES = 100, 10_000
_FROM_AGENT, _FROM_ITEM = ITEM_RADIUS + RADIUS + ITEM_GAP, 2 * ITEM_RADIUS + ITEM_GAP


@kernel
def divide(walls: Array, rooms: Array, rng: Array) -> None:
    """Draw a maze with a solid outer ring. A room is given by the four lines of its walls."""
    flat(walls)[:] = 1
    for row in range(2, walls.shape[0] - 2):
        walls[row][2:-2] = 0
    rooms[0, 0] = rooms[0, 1] = 1
    rooms[0, 2], rooms[0, 3] = walls.shape[0] - 2, walls.shape[1] - 2
    waiting = 1
    while waiting:
        waiting -= 1
        room = rooms[waiting]
        height, width = room[2] - room[0], room[3] - room[1]
        if min(height, width) < 2 * _INSET:
            continue
        axis = draw_below(rng, 2) if height == width else int(width > height)
        low, high, first, last = room[axis], room[axis + 2], room[1 - axis], room[3 - axis]
        cut = draw_between(rng, low + _INSET, high - _INSET)
        while cut <= high - _INSET and not (
            _at(walls, axis, cut, first) and _at(walls, axis, cut, last)
        ):
            cut += 1  # It would block a door.
        if cut > high - _INSET:
            continue
        door = draw_between(rng, first + _INSET, last - _INSET)
        for along in range(first + 1, last):
            walls[(along, cut) if axis else (cut, along)] = along != door
        for side in range(4):
            rooms[waiting + 1, side] = room[side]
        rooms[waiting, axis + 2] = rooms[waiting + 1, axis] = cut
        waiting += 2


@helper
def _at(walls: Array, axis: int, cut: int, along: int) -> bool:
    return walls[(along, cut) if axis else (cut, along)] != 0


@kernel
def place_item(world: World, index: int) -> None:
    """Put an item clear of the walls, the agent and the others; if there is no room, nowhere."""
    item, crowded = world.items[index], 0
    item.kind = NOTHING
    for _ in range(_ALL_TRIES):
        corner = world.floor[draw_below(world.rng, len(world.floor))]
        x, y = corner[0] + draw_in(world.rng, 0, TILE), corner[1] + draw_in(world.rng, 0, TILE)
        if box_hits_wall(world.walls, x, y, ITEM_RADIUS):
            continue
        if not _is_crowded(world, x, y):
            item.x, item.y, item.kind = x, y, APPLE if index < world.settings.num_apples else POISON
            world.item_on[int(y / PATCH), int(x / PATCH)] = index
            return
        crowded += 1
        if crowded == _CROWDED_TRIES:
            return


@helper
def _is_crowded(world: World, x: float, y: float) -> bool:
    crowded = (x - world.agent.x) ** 2 + (y - world.agent.y) ** 2 < _FROM_AGENT**2
    bottom, left = max(0, int((y - _FROM_ITEM) / PATCH)), max(0, int((x - _FROM_ITEM) / PATCH))
    top, right = int((y + _FROM_ITEM) / PATCH), int((x + _FROM_ITEM) / PATCH)
    for row in range(bottom, min(top + 1, len(world.item_on))):
        for index in world.item_on[row][left : right + 1]:
            other = world.items[index]
            is_near = (x - other.x) ** 2 + (y - other.y) ** 2 < _FROM_ITEM**2
            crowded |= is_near & (other.kind != NOTHING)
    return crowded
