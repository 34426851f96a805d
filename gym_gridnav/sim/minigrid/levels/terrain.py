"""Levels in which the agent only has to walk."""

from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.core.jit.random import draw_below, draw_between, shuffle_range
from gym_gridnav.sim.minigrid.cells import BALL, BLUE, EMPTY, GOAL, GREEN, KEY, LAVA, WALL, thing
from gym_gridnav.sim.minigrid.levels import building as b
from gym_gridnav.sim.minigrid.state import ANYWHERE, World, cell_at, offset


@helper
def open_room(world: World) -> None:
    """Empty, or with moving obstacles."""
    b.clear_within_walls(world)
    b.put_goal_in_the_corner(world)
    b.start_agent(world)
    for index in range(len(world.spots)):
        world.spots[index] = b.scatter(world, b.whole(world), thing(BALL, BLUE))


@helper
def dist_shift(world: World) -> None:
    width = world.settings.width
    b.clear_within_walls(world)
    b.put(world, width - 2, 1, GOAL)
    for y in (1, world.settings.lava_row):
        b.row(world, 3, y, width - 6, LAVA)
    b.start_agent(world)


@helper
def _corner_to_corner(world: World) -> None:
    b.clear_within_walls(world)
    b.put_goal_in_the_corner(world)
    world.agent.cell = cell_at(world, 1, 1)


@helper
def lava_gap(world: World) -> None:
    _corner_to_corner(world)
    size = world.settings.width
    x = draw_between(world.rng, 2, size - 3)
    b.column(world, x, 1, size - 2, world.settings.obstacle)
    b.put(world, x, draw_between(world.rng, 1, size - 2), EMPTY)


@helper
def crossing(world: World) -> None:
    """Rivers on even rows and columns, with gaps along one way that goes only east and south."""
    _corner_to_corner(world)
    settings, rng, order = world.settings, world.rng, world.scratch
    size, places = settings.width, (settings.width - 3) // 2
    shuffle_range(rng, order, 2 * places)
    columns = 0
    for river in order[: settings.count]:
        if river < places:
            b.column(world, 2 + 2 * river, 1, size - 2, settings.obstacle)
            columns += 1
        else:
            b.row(world, 1, 2 + 2 * (river - places), size - 2, settings.obstacle)
    corner = cell_at(world, 1, 1)  # of the field that the way has reached
    for rivers in range(settings.count, 0, -1):
        goes_east = int(draw_below(rng, rivers) < columns)
        columns -= goes_east
        ahead, along = offset(world, 1 - goes_east), offset(world, goes_east)
        bank = corner + _field_length(world, corner, ahead) * ahead
        world.cells[bank + draw_below(rng, _field_length(world, corner, along)) * along] = EMPTY
        corner = bank + ahead


@helper
def _field_length(world: World, corner: int, step: int) -> int:
    length = 1
    while world.cells[corner + length * step] in (EMPTY, GOAL):
        length += 1
    return length


@helper
def maze(world: World) -> None:
    """Passages grow from a random cell, into cells that touch exactly one passage."""
    settings, rng, cells, frontier = world.settings, world.rng, world.cells, world.scratch
    size = settings.width
    b.clear_within_walls(world)
    frontier[0], waiting = b.draw_free(world, b.whole(world)), 1
    b.fill(world, (1, 1, size - 2, size - 2), LAVA)
    while waiting:
        index, waiting = draw_below(rng, waiting), waiting - 1
        cell, frontier[index] = int(frontier[index]), frontier[waiting]
        passages = 0
        for direction in range(4):
            passages += int(cells[cell + offset(world, direction)] == EMPTY)
        if passages <= 1:
            cells[cell] = EMPTY
            for direction in range(4):
                frontier[waiting] = near = cell + offset(world, direction)
                waiting += int(cells[near] == LAVA)
    for cell in range(cell_at(world, 1, 1), cell_at(world, size - 1, 0)):
        cells[cell] = settings.obstacle if cells[cell] == LAVA else cells[cell]
    world.agent.cell = b.draw_free(world, (0, 0, 3, size))
    b.scatter(world, (size - 3, 0, 3, size), GOAL)


@helper
def four_rooms(world: World) -> None:
    settings, size = world.settings, world.settings.width
    middle = size // 2
    b.clear_within_walls(world)
    b.column(world, middle, 0, size, WALL)
    b.row(world, 0, middle, size, WALL)
    for half in (0, middle):
        b.put(world, middle, half + draw_between(world.rng, 1, middle - 1), EMPTY)
        b.put(world, half + draw_between(world.rng, 1, middle - 1), middle, EMPTY)
    b.start_agent(world)
    world.cells[world.agent.cell] = EMPTY
    if settings.goal_x == ANYWHERE:
        b.scatter(world, b.whole(world), GOAL)
    else:
        b.put(world, settings.goal_x, settings.goal_y, GOAL)


@helper
def memory(world: World) -> None:
    """A room with a key or a ball, and a hallway to a junction that has one at each end."""
    size, rng = world.settings.width, world.rng
    middle = size // 2
    end = draw_between(rng, 4, size - 3) if world.settings.random_length else size - 3
    b.clear_within_walls(world)
    for side in (-1, 1):
        b.row(world, 1, middle + 2 * side, 4, WALL)
        b.row(world, 4, middle + side, end - 4, WALL)
    b.column(world, end, 0, size, WALL)
    b.column(world, end + 2, 0, size, WALL)
    b.put(world, end, middle, EMPTY)
    world.agent.cell = cell_at(world, draw_between(rng, 1, end), middle)
    shown, side = KEY + draw_below(rng, 2), 2 * draw_below(rng, 2) - 1
    b.put(world, 1, middle - 1, thing(shown, GREEN))
    world.spots[0] = b.put(world, end + 1, middle + 2 * side, thing(shown, GREEN)) - side
    world.spots[1] = (
        b.put(world, end + 1, middle - 2 * side, thing(KEY + BALL - shown, GREEN)) + side
    )
