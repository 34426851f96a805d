"""Drawing maps, starts and goals."""

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.generators import generate
from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.core.jit.compiler import helper, inlined
from gym_gridnav.core.jit.random import below, bits_at, draw_below, draw_bits
from gym_gridnav.sim.mapf.config import RESPAWN
from gym_gridnav.sim.mapf.state import NO_GENERATOR, NOWHERE, World

_RANDOM_TRIES = 64
_UNUSED_DRAW = 2**60  # so far ahead in a stream that no run gets there


@inlined
def draw_task(world: World) -> None:
    """Give every agent a start and a goal, on a new map if maps are generated."""
    settings, terrain, agents = world.settings, world.terrain, world.agents
    places, is_goal = world.places, world.scratch.is_goal
    for agent in agents:
        world.occupied[agent.cell] = 0
    if settings.generator != NO_GENERATOR:
        # The constructor has seen this generator make a map with room enough, so the loop ends.
        while True:
            generate(terrain, settings.generator, settings.density, world.rng)
            if terrain.facts.free >= len(agents):
                break
        for agent in agents:
            agent.flow_goal = NOWHERE

    # In a small pocket of the map, two agents could make each other's task impossible.
    candidates = _region_cells(terrain, terrain.facts.largest)
    if len(places.starts):
        candidates = places.starts
    elif len(candidates) < len(agents):
        candidates = terrain.free_cells[: terrain.facts.free]
    world.goal_seed[0] = bits_at(world.rng[0], _UNUSED_DRAW)
    for index in range(len(agents)):
        agent = agents[index]
        if len(places.fixed):
            agent.cell, agent.goal = places.fixed[index, 0], places.fixed[index, 1]
        else:
            agent.cell = _draw_unmarked(candidates, world.occupied, NOWHERE, world.rng)
            agent.goal = _draw_unmarked(
                _goal_cells(world, agent.cell), is_goal, agent.cell, world.rng
            )
        world.occupied[agent.cell] = is_goal[agent.goal] = 1
    for agent in agents:
        is_goal[agent.goal] = 0
    if len(places.fixed) and settings.on_goal == RESPAWN:
        draw_bits(world.rng)  # Nothing else was drawn, and the next episode needs other goals.


@helper
def next_goal(world: World, index: int, goal: int, reached: int) -> int:
    """What follows ``goal``, once an agent has reached that many. Nothing else has a say in it.

    A drawn goal is the same cell again only if there is no other.
    """
    places = world.places
    if world.settings.has_sequences:
        return places.goals[places.spans[index, 0] + reached % places.spans[index, 1]]
    cells = _goal_cells(world, goal)
    seed = bits_at(bits_at(world.goal_seed[0], index), reached)
    following, tries = goal, 0
    while following == goal and len(cells) > 1:
        following, tries = cells[below(bits_at(seed, tries), len(cells))], tries + 1
    return following


@inlined
def _goal_cells(world: World, cell: int) -> Array:
    """Those that can be reached from a cell."""
    places, region = world.places, world.terrain.region[cell]
    cells = _region_cells(world.terrain, region)
    if len(places.spans):
        cells = places.goals[places.spans[region, 0] :][: places.spans[region, 1]]
    return cells


@inlined
def _region_cells(terrain: Terrain, region: int) -> Array:
    return terrain.free_cells[region : region + terrain.region_size[region]]


@helper
def _draw_unmarked(cells: Array, marked: Array, last_resort: int, rng: Array) -> int:
    """A random one of ``cells`` that is not ``marked``, and not ``last_resort`` if possible."""
    for _ in range(_RANDOM_TRIES):
        cell = cells[draw_below(rng, len(cells))]
        if not marked[cell] and cell != last_resort:
            return cell
    first = draw_below(rng, len(cells))
    for index in range(first - len(cells), first):  # Negative indexes make this a full circle.
        if not marked[cells[index]] and cells[index] != last_resort:
            return cells[index]
    return last_resort
