"""Drawing maps, starts and goals."""

from gym_gridnav.core.arrays import Array, Record
from gym_gridnav.core.grid.generators import generate
from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.core.jit.compiler import helper, inlined
from gym_gridnav.core.jit.random import draw_below
from gym_gridnav.sim.mapf.state import NO_GENERATOR, NOWHERE, World

_RANDOM_TRIES = 64


@inlined
def draw_task(world: World) -> None:
    """Give every agent a start and a goal, on a new map if maps are generated."""
    settings, terrain, agents = world.settings, world.terrain, world.agents
    for agent in agents:
        world.occupied[agent.cell] = 0
        world.is_goal[agent.goal] = 0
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
    if len(candidates) < len(agents):
        candidates = terrain.free_cells[: terrain.facts.free]
    for index in range(len(agents)):
        agent = agents[index]
        if len(world.fixed):
            agent.cell, agent.goal = world.fixed[index, 0], world.fixed[index, 1]
            world.is_goal[agent.goal] = 1
        else:
            agent.cell = _draw_unmarked(candidates, world.occupied, NOWHERE, world.rng)
            draw_goal(world, agent)
        world.occupied[agent.cell] = 1


@helper
def draw_goal(world: World, agent: Record) -> None:
    """Give an agent that holds no goal a reachable one that is nobody else's.

    It is the agent's own cell only if there is no other.
    """
    reachable = _region_cells(world.terrain, world.terrain.region[agent.cell])
    agent.goal = _draw_unmarked(reachable, world.is_goal, agent.cell, world.rng)
    world.is_goal[agent.goal] = 1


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
