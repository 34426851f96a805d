"""Random levels that can always be won.

Walls split the level into a tree of rooms. Some doorways are locked, and each key lies in the part
that the key before it opens; the last key opens the exit.
"""

from gym_gridnav.core.arrays import Array, Record
from gym_gridnav.core.grid.moves import offset
from gym_gridnav.core.grid.windows import copy_bytes
from gym_gridnav.core.jit.compiler import helper, inlined
from gym_gridnav.core.jit.intrinsics import flat
from gym_gridnav.core.jit.random import draw_below, draw_between
from gym_gridnav.sim.tiles.legend import BASIC_NAMES, FLOOR, LOCK_LETTERS, STANDARD_LEGEND
from gym_gridnav.sim.tiles.state import World

# A legend can replace the standard tiles but not reorder them. Each key's door has the next id.
_WALL, _KEY, _EXIT, _FIRST_LOCK_KEY = (
    len(BASIC_NAMES) + list(STANDARD_LEGEND).index(letter) for letter in f"WKD{LOCK_LETTERS[0]}"
)
_UNASSIGNED_LOCK = 255
_NOWHERE = -1


def most_rooms(shape: tuple[int, int]) -> int:
    """Half as many as could be built, so that there is floor to spare for the keys."""
    return max(1, ((shape[0] - 1) // 2) * ((shape[1] - 1) // 2) // 2)


@inlined
def draw_level(world: World) -> None:
    while True:
        copy_bytes(flat(world.tiles), world.fresh_tiles)
        _build_rooms(world)
        if _furnish(world):
            break


@helper
def _build_rooms(world: World) -> None:
    """Keep splitting the largest room.

    Walls stand an odd number of cells from one corner of the floor and doorways an even number, so
    no wall blocks a doorway. Which corner that is, is random.
    """
    rooms, rng, tiles = world.scratch.rooms, world.rng, world.tiles
    edge = world.settings.margin + 1
    whole = rooms[0]
    whole.top, whole.bottom = edge, tiles.shape[0] - edge - 1
    whole.left, whole.right = edge, tiles.shape[1] - edge - 1
    corner = draw_below(rng, 4)
    even_row = whole.top if corner & 1 else whole.bottom
    even_col = whole.left if corner & 2 else whole.right
    for count in range(1, world.settings.rooms):
        old, new = rooms[_largest(rooms, count)], rooms[count]
        new.top, new.left, new.bottom, new.right = old.top, old.left, old.bottom, old.right
        taller = 2 * (old.bottom - old.top) + draw_below(rng, 2) > 2 * (old.right - old.left)
        if taller:
            row = _draw_wall(rng, old.top, old.bottom, even_row + 1)
            col = _draw_alike(rng, old.left, old.right, even_col)
            tiles[row, old.left : old.right + 1] = _WALL
            old.bottom, new.top = row - 1, row + 1
        else:
            col = _draw_wall(rng, old.left, old.right, even_col + 1)
            row = _draw_alike(rng, old.top, old.bottom, even_row)
            tiles[old.top : old.bottom + 1, col] = _WALL
            old.right, new.left = col - 1, col + 1
        tiles[row, col] = FLOOR
        new.doorway = row * tiles.shape[1] + col


@helper
def _largest(rooms: Record, count: int) -> int:
    """Of the rooms that are long enough to split."""
    best = largest_area = 0
    for index in range(count):
        room = rooms[index]
        height, width = room.bottom - room.top + 1, room.right - room.left + 1
        if max(height, width) >= 3 and height * width > largest_area:
            best, largest_area = index, height * width
    return best


@helper
def _draw_wall(rng: Array, first: int, last: int, parity: int) -> int:
    inset = max(1, (last - first) // 4)
    return _draw_alike(rng, first + inset, last - inset, parity)


@helper
def _draw_alike(rng: Array, low: int, high: int, parity: int) -> int:
    """A number from ``low`` to ``high`` that is even or odd as ``parity`` is."""
    low += (low ^ parity) & 1
    return low + 2 * draw_between(rng, 0, (high - low) >> 1)


@helper
def _furnish(world: World) -> bool:
    """Place the hero, the locks, the keys and the exit; false if they do not fit."""
    tiles, rooms, locks = flat(world.tiles), world.scratch.rooms, world.settings.keys - 1
    for index in range(1, locks + 1):
        chosen = rooms[draw_between(world.rng, index, world.settings.rooms - 1)]
        rooms[index].doorway, chosen.doorway = chosen.doorway, rooms[index].doorway
        tiles[rooms[index].doorway] = _UNASSIGNED_LOCK
    world.hero.cell = _NOWHERE
    world.hero.cell = _draw_floor(world)
    if locks:
        return _chain_keys(world, locks)
    tiles[_draw_floor(world)] = _KEY
    tiles[_draw_floor(world)] = _EXIT
    return True


@helper
def _draw_floor(world: World) -> int:
    rows, stride = world.tiles.shape
    edge = world.settings.margin + 1
    while True:
        row = draw_between(world.rng, edge, rows - edge - 1)
        col = draw_between(world.rng, edge, stride - edge - 1)
        if world.tiles[row, col] == FLOOR and row * stride + col != world.hero.cell:
            return row * stride + col


@helper
def _chain_keys(world: World, locks: int) -> bool:
    tiles, (_, _, reached, queue) = flat(world.tiles), world.scratch
    reached[:] = False
    entrance, end = world.hero.cell, 0
    for lock in range(locks + 1):
        # Flood the part behind the entrance. Locks that it meets stay behind in `reached`.
        first = head = end
        queue[end], reached[entrance] = entrance, True
        end += 1
        while head < end:
            for direction in range(4):
                cell = queue[head] + offset(direction, world.tiles.shape[1])
                if tiles[cell] == FLOOR and not reached[cell]:
                    queue[end] = cell
                    end += 1
                reached[cell] = True
            head += 1
        floor = queue[first + 1 : end]
        if len(floor) < (1 if lock < locks else 2):
            return False
        place = draw_below(world.rng, len(floor))
        tiles[floor[place]] = _FIRST_LOCK_KEY + 2 * lock if lock < locks else _KEY
        if lock < locks:
            entrance = _draw_reached_lock(world, locks)
            tiles[entrance] = _FIRST_LOCK_KEY + 2 * lock + 1
        else:
            tiles[floor[(place + draw_between(world.rng, 1, len(floor) - 1)) % len(floor)]] = _EXIT
    return True


@helper
def _draw_reached_lock(world: World, locks: int) -> int:
    while True:
        cell = world.scratch.rooms[draw_between(world.rng, 1, locks)].doorway
        if flat(world.tiles)[cell] == _UNASSIGNED_LOCK and world.scratch.reached[cell]:
            return cell
