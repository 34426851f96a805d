"""The distances behind the ``intent`` observation.

In a lifelong task, shortest ways would keep a crowd queueing at the same few gaps for ever. So
there, a step through the mouth of a gap pays a toll, which grows with the crowd.
"""

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.dead_ends import peel
from gym_gridnav.core.grid.distances import UNSEEN, flood
from gym_gridnav.core.grid.moves import count_exits, has, offset, opposite, pop_direction
from gym_gridnav.core.grid.terrain import stride_of
from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.sim.mapf.config import RESPAWN
from gym_gridnav.sim.mapf.state import NOWHERE, World

_FULL_TOLL = 25  # with an agent on every free cell


@helper
def toll_of(world: World) -> int:
    is_lifelong = world.settings.on_goal == RESPAWN
    return is_lifelong * _FULL_TOLL * len(world.agents) // world.terrain.facts.free


@helper
def update_distances(world: World) -> None:
    exits, stride, queue = world.terrain.exits, stride_of(world.terrain), world.scratch.queue
    toll = toll_of(world)
    if world.agents[0].flow_goal == NOWHERE:  # The map is new.
        peel(exits, stride, world.intent.ways, queue)
        if toll:
            _find_mouths(exits, stride, world.intent.mouths)
    for index in range(len(world.agents)):
        agent, distances = world.agents[index], world.intent.distances[index]
        if agent.flow_goal != agent.goal:
            distances[:] = UNSEEN
            if toll:
                _flood_with_toll(world, agent.goal, toll, distances)
            else:
                flood(exits, stride, agent.goal, distances, queue)
            agent.flow_goal = agent.goal


@helper
def _find_mouths(exits: Array, stride: int, mouths: Array) -> None:
    """The steps between a cell with four exits and its only narrow neighbour, which has two."""
    mouths[:] = 0
    for cell in range(len(exits)):
        narrow = way = 0
        for direction in range(4 if count_exits(exits[cell]) == 4 else 0):
            if count_exits(exits[cell + offset(direction, stride)]) == 2:
                narrow, way = narrow + 1, direction
        if narrow == 1:
            mouths[cell] |= 1 << way
            mouths[cell + offset(way, stride)] |= 1 << opposite(way)


@helper
def _flood_with_toll(world: World, goal: int, toll: int, distances: Array) -> None:
    """Dijkstra's search. Steps have only two prices, so a plain queue for each stays in order."""
    exits, stride, queue = world.terrain.exits, stride_of(world.terrain), world.scratch.queue
    distances[goal], queue[0] = 0, goal
    head, tail, paid_head, paid_tail = 0, 1, len(exits), len(exits)
    while head < tail or paid_head < paid_tail:
        if head == tail or (
            paid_head < paid_tail and distances[queue[paid_head]] < distances[queue[head]]
        ):
            cell, paid_head = queue[paid_head], paid_head + 1
        else:
            cell, head = queue[head], head + 1
        remaining = exits[cell]
        while remaining:
            direction, remaining = pop_direction(remaining)
            neighbour = cell + offset(direction, stride)
            pays = has(world.intent.mouths[cell], direction)
            distance = distances[cell] + 1 + pays * toll
            if distances[neighbour] == UNSEEN or distance < distances[neighbour]:
                distances[neighbour] = distance
                queue[paid_tail if pays else tail] = neighbour
                tail, paid_tail = tail + (not pays), paid_tail + pays
