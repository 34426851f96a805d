"""What the generators are made of. A rectangle is (x, y, width, height), its walls included."""

from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.core.jit.intrinsics import unsigned
from gym_gridnav.core.jit.random import draw_below
from gym_gridnav.sim.minigrid.cells import COLOURS, EMPTY, GOAL, WALL
from gym_gridnav.sim.minigrid.state import ANYWHERE, World, cell_at

type Rectangle = tuple[int, int, int, int]

NUM_COLOURS = len(COLOURS)


@helper
def whole(world: World) -> Rectangle:
    return 0, 0, world.settings.width, world.settings.height


@helper
def clear(world: World) -> None:
    """Start a level with nothing in it, not even the agent."""
    fill(world, whole(world), EMPTY)
    agent = world.agent
    agent.cell, agent.direction, agent.hand, agent.mission = 0, 0, EMPTY, 0
    world.episode.is_success = False


@helper
def clear_within_walls(world: World) -> None:
    clear(world)
    enclose(world, whole(world))


@helper
def fill(world: World, area: Rectangle, content: int) -> None:
    left, top, width, height = area
    for x in range(left, left + width):
        first = cell_at(world, x, top)
        for cell in range(first, first + height):
            world.cells[unsigned(cell)] = content


@helper
def line(world: World, first: int, step: int, length: int, content: int) -> None:
    for index in range(length):
        world.cells[unsigned(first + index * step)] = content


@helper
def column(world: World, x: int, y: int, length: int, content: int) -> None:
    line(world, cell_at(world, x, y), 1, length, content)


@helper
def row(world: World, x: int, y: int, length: int, content: int) -> None:
    line(world, cell_at(world, x, y), world.settings.stride, length, content)


@helper
def enclose(world: World, area: Rectangle) -> None:
    left, top, width, height = area
    for side in range(2):
        column(world, left + side * (width - 1), top, height, WALL)
        row(world, left, top + side * (height - 1), width, WALL)


@helper
def put(world: World, x: int, y: int, content: int) -> int:
    cell = cell_at(world, x, y)
    world.cells[cell] = content
    return cell


@helper
def put_goal_in_the_corner(world: World) -> None:
    put(world, world.settings.width - 2, world.settings.height - 2, GOAL)


@helper
def draw_free(world: World, area: Rectangle) -> int:
    """An empty cell within the area's walls, other than the agent's. There must be one."""
    left, top, width, height = area
    while True:
        x, y = draw_below(world.rng, width - 2), draw_below(world.rng, height - 2)
        cell = cell_at(world, left + 1 + x, top + 1 + y)
        if world.cells[cell] == EMPTY and cell != world.agent.cell:
            return cell


@helper
def scatter(world: World, area: Rectangle, content: int) -> int:
    cell = draw_free(world, area)
    world.cells[cell] = content
    return cell


@helper
def scatter_agent(world: World, area: Rectangle) -> None:
    world.agent.cell = 0
    world.agent.cell = draw_free(world, area)
    world.agent.direction = draw_below(world.rng, 4)


@helper
def start_agent(world: World) -> None:
    """Where the settings say, with chance deciding what they leave open."""
    settings = world.settings
    scatter_agent(world, whole(world))
    if settings.start_x != ANYWHERE:
        world.agent.cell = cell_at(world, settings.start_x, settings.start_y)
        if settings.start_direction != ANYWHERE:
            world.agent.direction = settings.start_direction


@helper
def draw_colour(world: World) -> int:
    return draw_below(world.rng, NUM_COLOURS)


@helper
def draw_other(world: World, bound: int, taken: int) -> int:
    """An integer below ``bound`` that is not ``taken``."""
    return (taken + 1 + draw_below(world.rng, bound - 1)) % bound
