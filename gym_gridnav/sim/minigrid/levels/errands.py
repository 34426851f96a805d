"""Levels of one room, whose mission names an object or a door.

An object's number is ``6 × (kind - KEY) + colour``. Missions are listed in that order.
"""

from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.core.jit.random import draw_below, draw_between, shuffle_range
from gym_gridnav.sim.minigrid.cells import BLUE, CLOSED, DOOR, KEY, RED, WANTED, thing
from gym_gridnav.sim.minigrid.levels import building as b
from gym_gridnav.sim.minigrid.levels.building import NUM_COLOURS
from gym_gridnav.sim.minigrid.rules import are_near
from gym_gridnav.sim.minigrid.state import PUT_NEAR, World

NUM_OBJECTS = 3 * NUM_COLOURS
FETCH_WORDINGS = ("get a", "go get a", "fetch a", "go fetch a", "you must fetch a")
_NUM_WORDINGS = len(FETCH_WORDINGS)


@helper
def numbered_object(number: int) -> int:
    return thing(KEY + number // NUM_COLOURS, number % NUM_COLOURS)


@helper
def fetch(world: World) -> None:
    """Keys and balls. Several may fit the mission."""
    b.clear_within_walls(world)
    wanted = draw_below(world.rng, 2 * NUM_COLOURS)
    for index in range(world.settings.count):
        number = draw_below(world.rng, 2 * NUM_COLOURS) if index else wanted
        b.scatter(world, b.whole(world), numbered_object(number) | WANTED * (number == wanted))
    b.scatter_agent(world, b.whole(world))
    world.agent.mission = wanted * _NUM_WORDINGS + draw_below(world.rng, _NUM_WORDINGS)


@helper
def distinct_objects(world: World) -> None:
    """To go to one; or to put one near another, in which case none start near each other."""
    count, keeps_apart = world.settings.count, world.settings.aim == PUT_NEAR
    numbers, places = world.scratch, world.scratch[NUM_OBJECTS:]
    b.clear_within_walls(world)
    shuffle_range(world.rng, numbers, NUM_OBJECTS)
    placed = 0
    while placed < count:
        places[placed] = cell = b.draw_free(world, b.whole(world))
        is_crowded = False
        for other in places[: placed * keeps_apart]:
            is_crowded |= are_near(world, cell, other)
        if not is_crowded:
            world.cells[cell] = numbered_object(int(numbers[placed]))
            placed += 1
    b.scatter_agent(world, b.whole(world))
    wanted = draw_below(world.rng, count)
    world.cells[places[wanted]] |= WANTED
    world.agent.mission = numbers[wanted]
    if keeps_apart:
        other = b.draw_other(world, count, wanted)
        world.spots[0] = places[other]
        world.agent.mission = numbers[wanted] * NUM_OBJECTS + numbers[other]


@helper
def go_to_door(world: World) -> None:
    """A room of random size, with a door of another colour in each wall."""
    rng, size, colours = world.rng, world.settings.width, world.scratch
    width, height = draw_between(rng, 5, size), draw_between(rng, 5, size)
    b.clear(world)
    b.enclose(world, (0, 0, width, height))
    shuffle_range(rng, colours, NUM_COLOURS)
    wanted = draw_below(rng, 4)
    for wall in range(4):
        door = thing(DOOR, int(colours[wall])) | CLOSED | WANTED * (wall == wanted)
        if wall < 2:
            b.put(world, draw_between(rng, 2, width - 3), wall * (height - 1), door)
        else:
            b.put(world, (wall - 2) * (width - 1), draw_between(rng, 2, height - 3), door)
    b.scatter_agent(world, (0, 0, width, height))
    world.agent.mission = colours[wanted]


@helper
def red_blue_doors(world: World) -> None:
    size = world.settings.height
    room = (size // 2, 0, size, size)
    b.clear_within_walls(world)
    b.enclose(world, room)
    b.scatter_agent(world, room)
    for side, colour in enumerate((RED, BLUE)):
        x, y = size // 2 + side * (size - 1), draw_between(world.rng, 1, size - 2)
        world.spots[side] = b.put(world, x, y, thing(DOOR, colour) | CLOSED)
