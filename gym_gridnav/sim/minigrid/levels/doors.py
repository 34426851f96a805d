"""Levels of several rooms, each with a layout of its own."""

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.core.jit.random import draw_below, draw_between, shuffle_range
from gym_gridnav.sim.minigrid.cells import CLOSED, DOOR, GOAL, KEY, LOCKED, WALL, YELLOW, thing
from gym_gridnav.sim.minigrid.levels import building as b
from gym_gridnav.sim.minigrid.levels.building import NUM_COLOURS, Rectangle
from gym_gridnav.sim.minigrid.levels.errands import NUM_OBJECTS, numbered_object
from gym_gridnav.sim.minigrid.state import World, cell_at

_SMALLEST_ROOM, _TRIES_PER_ROOM = 4, 8
_PATIENCE = 2_000_000  # failed chains, after which the largest room halves, so that a reset ends
_ROOM_FIELDS = 5  # its rectangle, and the cell of the door into it


@helper
def door_key(world: World) -> None:
    size, rng = world.settings.width, world.rng
    b.clear_within_walls(world)
    b.put_goal_in_the_corner(world)
    split = draw_between(rng, 2, size - 3)
    b.column(world, split, 0, size, WALL)
    b.put(world, split, draw_between(rng, 1, size - 3), thing(DOOR, YELLOW) | LOCKED)
    b.scatter_agent(world, (0, 0, split + 1, size))
    b.scatter(world, (0, 0, split + 1, size), thing(KEY, YELLOW))


@helper
def locked_room(world: World) -> None:
    """Three rooms on each side of a hallway. One is locked, and another holds its key."""
    size, colours = world.settings.width, world.scratch
    west, east, depth = size // 2 - 2, size // 2 + 2, size // 3
    b.clear_within_walls(world)
    b.column(world, west, 0, size, WALL)
    b.column(world, east, 0, size, WALL)
    shuffle_range(world.rng, colours, NUM_COLOURS)
    locked = draw_below(world.rng, 6)
    with_key = b.draw_other(world, 6, locked)
    for room in range(6):
        left, top = room % 2 * east, room // 2 * depth
        b.row(world, left, top, size - east if left else west, WALL)
        state = LOCKED if room == locked else CLOSED
        b.put(world, east if left else west, top + 3, thing(DOOR, int(colours[room])) | state)
        if room in (locked, with_key):
            content = GOAL if room == locked else thing(KEY, int(colours[locked]))
            b.scatter(world, (left, top, west + 1, depth + 1), content)
    b.scatter_agent(world, (west, 0, east - west + 1, size))
    world.agent.mission = colours[locked] * NUM_COLOURS + colours[with_key]


@helper
def playground(world: World) -> None:
    """Nine rooms with doors between them, twelve objects, and nothing to win."""
    size, rng = world.settings.width, world.rng
    side = size // 3
    b.clear_within_walls(world)
    for wall in (side, 2 * side):
        b.column(world, wall, 0, size, WALL)
        b.row(world, 0, wall, size, WALL)
    for door in range(12):
        wall, along = (1 + door % 2) * side, door // 4 * side + draw_between(rng, 1, side - 2)
        x, y = (wall, along) if door & 2 else (along, wall)
        b.put(world, x, y, thing(DOOR, b.draw_colour(world)) | CLOSED)
    b.scatter_agent(world, b.whole(world))
    for _ in range(12):
        b.scatter(world, b.whole(world), numbered_object(draw_below(rng, NUM_OBJECTS)))


@helper
def multi_room(world: World) -> None:
    """A chain of rooms, in which no two doors in a row have the same colour."""
    settings, rooms = world.settings, world.scratch
    count, failures = draw_between(world.rng, settings.fewest_rooms, settings.count), 0
    while not _chain(
        world, count, max(_SMALLEST_ROOM, settings.room_size >> failures // _PATIENCE)
    ):
        failures += 1
    b.clear(world)
    colour = b.draw_colour(world)
    for index in range(count):
        b.enclose(world, _room(rooms, index))
        if index:
            colour = b.draw_other(world, NUM_COLOURS, colour)
            world.cells[rooms[index * _ROOM_FIELDS + 4]] = thing(DOOR, colour) | CLOSED
    b.scatter_agent(world, _room(rooms, 0))
    b.scatter(world, _room(rooms, count - 1), GOAL)


@helper
def _room(rooms: Array, index: int) -> Rectangle:
    at = index * _ROOM_FIELDS
    return int(rooms[at]), int(rooms[at + 1]), int(rooms[at + 2]), int(rooms[at + 3])


@helper
def _chain(world: World, count: int, largest: int) -> bool:
    """Try to lay out the rooms in ``scratch``. A room is never left the way it was entered."""
    rng, rooms, heading = world.rng, world.scratch, 0
    for index in range(count):
        for _ in range(_TRIES_PER_ROOM if index else 1):
            width = draw_between(rng, _SMALLEST_ROOM, largest)
            height = draw_between(rng, _SMALLEST_ROOM, largest)
            way = b.draw_other(world, 4, heading ^ 2) if index else 0
            if index:
                left, top, old_width, old_height = _room(rooms, index - 1)
                x, door_x = _beside(rng, left, old_width, width, way)
                y, door_y = _beside(rng, top, old_height, height, (way - 1) & 3)
            else:
                x = door_x = draw_below(rng, world.settings.width - 2)
                y = door_y = draw_below(rng, world.settings.width - 2)
            if _fits(world, (x, y, width, height), index - 1):
                break
        else:
            return False
        heading = way
        for field, value in enumerate((x, y, width, height, cell_at(world, door_x, door_y))):
            rooms[index * _ROOM_FIELDS + field] = value
    return True


@helper
def _beside(rng: Array, start: int, old_length: int, length: int, way: int) -> tuple[int, int]:
    """On one axis, where a new room starts and where its door is. Way 0 is up that axis."""
    if way == 0:
        return start + old_length - 1, start + old_length - 1
    if way == 2:
        return start - length + 1, start
    door = start + draw_between(rng, 1, old_length - 2)
    return door - draw_between(rng, 1, length - 2), door


@helper
def _fits(world: World, room: Rectangle, others: int) -> bool:
    """As in MiniGrid, the last row stays empty, and so does a line east and south of the room."""
    x, y, width, height = room
    fits = min(x, y) >= 0 and x + width <= world.settings.width
    for index in range(others):
        left, top, old_width, old_height = _room(world.scratch, index)
        fits &= not (left - width <= x < left + old_width and top - height <= y < top + old_height)
    return fits and y + height < world.settings.height
