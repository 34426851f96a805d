"""Levels of equal square rooms in rows and columns. A room is its (column, row)."""

from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.core.jit.random import draw_below, draw_between, shuffle_range
from gym_gridnav.sim.minigrid import cells as c
from gym_gridnav.sim.minigrid.cells import CLOSED, DOOR, EMPTY, KEY, LOCKED, WALL, WANTED, thing
from gym_gridnav.sim.minigrid.levels import building as b
from gym_gridnav.sim.minigrid.state import UNLOCK, World, cell_at, offset

type Room = tuple[int, int]

_EAST, _SOUTH, _WEST = range(3)
_CORNERS = ((2, 0), (2, 2), (0, 2), (0, 0))


@helper
def unlock(world: World) -> None:
    """A locked door, perhaps behind a ball, and perhaps with a box to pick up beyond it."""
    _lay_out(world)
    colour, box_colour = b.draw_colour(world), b.draw_colour(world)
    door = _add_door(world, (0, 0), _EAST, colour, LOCKED)
    if world.settings.aim == UNLOCK:
        world.cells[door] |= WANTED
    else:
        _add(world, (1, 0), thing(c.BOX, box_colour) | WANTED)
        world.agent.mission = box_colour
    if world.settings.blocked:
        world.cells[door - offset(world, _EAST)] = thing(c.BALL, b.draw_colour(world))
    _add(world, (0, 0), thing(KEY, colour))
    _add_agent(world, (0, 0))


@helper
def obstructed_door(world: World) -> None:
    _lay_out(world)
    colour = b.draw_colour(world)
    _add_obstructed_door(world, (0, 0), _EAST, colour)
    _add_key(world, (0, 0), colour)
    _add(world, (1, 0), thing(c.BALL, c.BLUE) | WANTED)
    _add_agent(world, (0, 0))


@helper
def obstructed_maze(world: World) -> None:
    """Side rooms around a hall, each with locked doors to two corners, and their keys."""
    settings, colours = world.settings, world.scratch
    _lay_out(world)
    shuffle_range(world.rng, colours, b.NUM_COLOURS)
    for way in range(settings.count):
        side = _next_room((1, 1), way)
        _add_door(world, (1, 1), way, int(colours[way]), CLOSED)
        left, right = int(colours[(way - 1) % b.NUM_COLOURS]), int(colours[way + 1])
        _add_obstructed_door(world, side, (way - 1) & 3, left)
        if not settings.keys_last:  # As in version 0, the next ball may then replace this key.
            _add_key(world, side, left)
        _add_obstructed_door(world, side, (way + 1) & 3, right)
        if settings.keys_last:
            _add_key(world, side, left)
        _add_key(world, side, right)
    _add(world, _CORNERS[draw_below(world.rng, settings.count)], thing(c.BALL, c.BLUE) | WANTED)
    _add_agent(world, (settings.start_x, settings.start_y))


@helper
def key_corridor(world: World) -> None:
    """A corridor with a locked room on the east and the key somewhere on the west."""
    side, rng = world.settings.room_size - 1, world.rng
    rows = world.settings.height // side
    _lay_out(world)
    b.fill(world, (side + 1, 1, side - 1, world.settings.height - 2), EMPTY)
    locked, colour = draw_below(rng, rows), b.draw_colour(world)
    _add_door(world, (2, locked), _WEST, colour, LOCKED)
    world.agent.mission = b.draw_colour(world)
    _add(world, (2, locked), thing(world.settings.prize, world.agent.mission) | WANTED)
    _add(world, (0, draw_below(rng, rows)), thing(KEY, colour))
    _add_agent(world, (1, rows // 2))
    _connect(world, rows, 3 * locked + 2)


@helper
def _connect(world: World, rows: int, locked: int) -> None:
    """Add doors at random, though none to the locked room, until every room can be reached."""
    group, has_door = world.scratch[: 3 * rows], world.scratch[3 * rows :]
    for room in range(3 * rows):  # The corridor is one room, with the locked one joined to it.
        group[room] = 1 if room % 3 == 1 or room == locked else room
        has_door[2 * room] = room % 3 == 2
        has_door[2 * room + 1] = room % 3 == 1 or room >= 3 * rows - 3
    groups = 2 * rows
    while groups > 1:
        wall = draw_below(world.rng, 6 * rows)
        room, way = divmod(wall, 2)
        other = room + (3 if way == _SOUTH else 1)
        if has_door[wall] or locked in (room, other):
            continue
        has_door[wall] = True
        _add_door(world, (room % 3, room // 3), way, b.draw_colour(world), CLOSED)
        kept, joined = group[room], group[other]
        groups -= int(kept != joined)
        for each in range(3 * rows):
            group[each] = kept if group[each] == joined else group[each]


@helper
def _lay_out(world: World) -> None:
    settings, side = world.settings, world.settings.room_size - 1
    b.clear(world)
    for x in range(0, settings.width, side):
        b.column(world, x, 0, settings.height, WALL)
    for y in range(0, settings.height, side):
        b.row(world, 0, y, settings.width, WALL)


@helper
def _area(world: World, room: Room) -> b.Rectangle:
    size = world.settings.room_size
    return room[0] * (size - 1), room[1] * (size - 1), size, size


@helper
def _next_room(room: Room, way: int) -> Room:
    step = 1 - (way & 2)
    return (room[0], room[1] + step) if way & 1 else (room[0] + step, room[1])


@helper
def _add_door(world: World, room: Room, way: int, colour: int, state: int) -> int:
    left, top, size, _ = _area(world, room)
    along, wall = draw_between(world.rng, 1, size - 2), 0 if way & 2 else size - 1
    x, y = (along, wall) if way & 1 else (wall, along)
    return b.put(world, left + x, top + y, thing(DOOR, colour) | state)


@helper
def _add_obstructed_door(world: World, room: Room, way: int, colour: int) -> None:
    door = _add_door(world, room, way, colour, LOCKED)
    if world.settings.blocked:
        world.cells[door - offset(world, way)] = thing(c.BALL, c.GREEN)


@helper
def _add_key(world: World, room: Room, colour: int) -> None:
    key = thing(KEY, colour)
    _add(world, room, c.holding(thing(c.BOX, c.GREY), key) if world.settings.key_in_box else key)


@helper
def _add(world: World, room: Room, content: int) -> None:
    """As in MiniGrid, the middle of the middle room and the four cells beside it stay free."""
    settings, side = world.settings, world.settings.room_size - 1
    left, top, size, _ = _area(world, (settings.width // side // 2, settings.height // side // 2))
    middle = cell = cell_at(world, left + size // 2, top + size // 2)
    while abs(cell - middle) in (0, 1, settings.stride):
        cell = b.draw_free(world, _area(world, room))
    world.cells[cell] = content


@helper
def _add_agent(world: World, room: Room) -> None:
    """It never starts facing a door or an object. It may start where a corridor's wall was."""
    left, top, size, _ = _area(world, room)
    while True:
        b.scatter_agent(world, (left, top - 1, size, size + 2))
        if world.cells[world.agent.cell + offset(world, world.agent.direction)] in (EMPTY, WALL):
            return
