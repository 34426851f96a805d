"""The ``intent`` observation: what an agent's neighbours want, and how they have fared.

A view is a row of small integers, in the blocks of ``LAYOUT``. It is turned so that a move which
brings the agent nearer to its goal points ahead. ``docs/learned.md`` says what each block means.
"""

import itertools
from types import MappingProxyType

import numpy as np

from gym_gridnav.core.arrays import Array, Record
from gym_gridnav.core.batch.parts import Part
from gym_gridnav.core.grid.distances import UNSEEN
from gym_gridnav.core.grid.moves import DOWN, LEFT, RIGHT, UP, has, offset, row_and_col
from gym_gridnav.core.grid.terrain import stride_of
from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.core.jit.intrinsics import flat, lowest_bit, unsigned
from gym_gridnav.sim.mapf import rules
from gym_gridnav.sim.mapf.state import NOBODY, UNKNOWN, World
from gym_gridnav.sim.mapf.ways import toll_of, update_distances

RADIUS = 4

_CLOCKWISE = np.array([UP, RIGHT, DOWN, LEFT, UP])
_STEEPEST, _FARTHEST, _LONGEST, _BUSIEST = 8, 6, 7, 4


def _ring(radius: int) -> list[tuple[int, int]]:
    quarter = [(radius - step, step) for step in range(radius)]
    half = quarter + [(-right, ahead) for ahead, right in quarter]
    return half + [(-ahead, -right) for ahead, right in half]


# Steps ahead and to the right: the agent's own cell, and then each ring, clockwise from ahead.
CELLS = np.array([(0, 0), *itertools.chain(*map(_ring, range(1, RADIUS + 1)))])
_ALL, _NEAR = len(CELLS), 13
_APART = np.abs(CELLS[:, None] - CELLS[:_NEAR]).sum(2)  # in rows and columns

_BLOCKS = {  # the size, and the lowest and highest value
    "actions": (5, 0, 4),
    "blocked": (_ALL, 0, 1),
    "rise": (_ALL, -_STEEPEST, _STEEPEST),
    "dead_end": (_NEAR, 0, 1),
    "wanted": (_NEAR, 0, _BUSIEST),
    "travelling": (_ALL, 0, 1),
    "on_goal": (_ALL, 0, 1),
    "prefers": (4 * _ALL, 0, 1),
    "its_rise_here": (_ALL, -_STEEPEST, _STEEPEST),
    "my_goal_in_its_way": (_ALL, 0, 1),
    "its_goal_in_my_way": (_ALL, 0, 1),
    "last_move": (4 * _NEAR, 0, 1),
    "stopped": (_NEAR, 0, 1),
    "distance": (_NEAR, 0, _FARTHEST),
    "stalled": (_NEAR, 0, _LONGEST),
    "has_priority": (_NEAR, 0, 1),
}
_SIZES, _LOW, _HIGH = np.array(list(_BLOCKS.values())).T
_STARTS = [0, *np.cumsum(_SIZES).tolist()]
_SLICES = itertools.starmap(slice, itertools.pairwise(_STARTS))
LAYOUT = MappingProxyType(dict(zip(_BLOCKS, _SLICES, strict=True)))
(
    _ACTIONS, _BLOCKED, _RISE, _DEAD_END, _WANTED, _TRAVELLING, _ON_GOAL, _PREFERS, _ITS_RISE,
    _IN_ITS_WAY, _IN_MY_WAY, _LAST_MOVE, _STOPPED, _DISTANCE, _STALLED, _PRIORITY, SIZE,
) = _STARTS  # fmt: skip


def intent_part(agents: int) -> Part:
    high, low = np.repeat(_HIGH, _SIZES), np.repeat(_LOW, _SIZES)
    return Part("views", (agents, SIZE), np.int8, high, low, per_agent=True)


@helper
def step(world: World, actions: Array) -> tuple[float, bool]:
    """The usual step, which also notes each agent's action and progress."""
    update_distances(world)
    for index in range(len(world.agents)):
        agent = world.agents[index]
        agent.last_action = actions[index] * agent.active
        if agent.nearest == UNKNOWN:
            agent.nearest = world.intent.distances[index, agent.cell]
    outcome = rules.step(world, actions)
    for index in range(len(world.agents)):
        agent = world.agents[index]
        distance = world.intent.distances[index, agent.cell]
        agent.stalled = 0 if distance < agent.nearest or distance == 0 else agent.stalled + 1
        agent.nearest = min(agent.nearest, distance) if agent.goal == agent.flow_goal else UNKNOWN
    return outcome


@helper
def observe(world: World, observation: tuple[Array]) -> None:
    update_distances(world)
    toll = toll_of(world)
    stride, traffic, around = stride_of(world.terrain), world.scratch.traffic, world.scratch.around
    for turn in range(4):
        ahead, right = offset(_CLOCKWISE[turn], stride), offset(_CLOCKWISE[turn + 1], stride)
        for place in range(_ALL):
            around[turn, place] = CELLS[place, 0] * ahead + CELLS[place, 1] * right
    for index in range(len(world.agents)):
        agent, own = world.agents[index], world.intent.whereabouts[index]
        distances, (row, col) = world.intent.distances[index], row_and_col(agent.cell, stride)
        own.row, own.col = row - RADIUS, col - RADIUS
        own.distance, own.prefers = distances[agent.cell], 0
        for side in range(4):
            beside = agent.cell + around[0, 1 + side]
            price = 1 + toll * has(world.intent.mouths[agent.cell], _CLOCKWISE[side])
            is_nearer = (distances[beside] == own.distance - price) & (distances[beside] != UNSEEN)
            own.prefers |= is_nearer << side
        if agent.active:
            traffic[agent.cell].claimant = index
    flat(observation[0])[:] = 0
    for index in range(len(world.agents)):
        _fill_view(world, index, toll, observation[0][index])
    for agent in world.agents:
        traffic[agent.cell].claimant = NOBODY


@helper
def _fill_view(world: World, index: int, toll: int, view: Array) -> None:
    # These are read once, since for all the compiler knows, any write to the view changes them.
    own = world.intent.whereabouts[index]
    centre, distance, turn = world.agents[index].cell, own.distance, _turn_for(own.prefers)
    distances, blocked = world.intent.distances[index], flat(world.terrain.blocked)
    around, traffic = world.scratch.around[turn], world.scratch.traffic
    for side in range(4):
        view[_ACTIONS + 1 + side] = 1 + _CLOCKWISE[(turn + side) & 3]
    occupied = 0  # A bit for each place, which spares a branch that nobody could predict.
    for place in range(_ALL):
        cell = unsigned(centre + around[place])
        view[_BLOCKED + place] = is_blocked = blocked[cell]
        view[_RISE + place] = _rise(distances[cell], distance) * (1 - is_blocked)
        occupied |= (traffic[cell].claimant != NOBODY) << place
    for place in range(_NEAR):
        view[_DEAD_END + place] = world.intent.ways[unsigned(centre + around[place])] == 1
    _put_agent(world, index, 0, turn, view)
    occupied &= ~1
    while occupied:
        place, occupied = unsigned(lowest_bit(occupied)), occupied & occupied - 1
        other = unsigned(traffic[unsigned(centre + around[place])].claimant)
        _put_agent(world, other, place, turn, view)
        _put_relation(world, index, other, place, around, toll, view)


@helper
def _turn_for(prefers: int) -> int:
    """Quarter turns, clockwise from up, to the first preferred move that has none on its left."""
    for turn in range(4):
        if prefers >> turn & 1 and not prefers >> (turn + 3 & 3) & 1:
            return turn
    return 0


@helper
def _rise(there: int, here: int) -> int:
    return _STEEPEST if there == UNSEEN else max(-_STEEPEST, min(there - here, _STEEPEST))


@helper
def _put_agent(world: World, index: int, place: int, turn: int, view: Array) -> None:
    agent: Record = world.agents[index]
    own = world.intent.whereabouts[index]
    view[(_TRAVELLING if own.distance else _ON_GOAL) + place] = 1
    for side in range(4):
        view[_PREFERS + 4 * place + side] = own.prefers >> (turn + side & 3) & 1
    if place < _NEAR:
        for side in range(4):
            view[_LAST_MOVE + 4 * place + side] = agent.last_action == view[_ACTIONS + 1 + side]
        view[_STOPPED + place] = agent.vertex_collision | agent.edge_collision | agent.invalid_move
        view[_DISTANCE + place] = _binary_digits(own.distance, _FARTHEST)
        view[_STALLED + place] = _binary_digits(agent.stalled, _LONGEST)


@helper
def _binary_digits(number: int, most: int) -> int:
    digits = 0
    for bit in range(most):
        digits += number >> bit > 0
    return digits


@helper
def _put_relation(
    world: World, index: int, other: int, place: int, around: Array, toll: int, view: Array
) -> None:
    me, it, whereabouts = world.agents[index], world.agents[other], world.intent.whereabouts
    mine, its = world.intent.distances[index], world.intent.distances[other]
    my_way, its_way = whereabouts[index].distance, whereabouts[other].distance
    view[_ITS_RISE + place] = _rise(its[me.cell], its_way)
    if place < _NEAR:
        view[_PRIORITY + place] = other < index
    if its[me.cell] == UNSEEN:
        return
    view[_IN_ITS_WAY + place] = mine[it.cell] + its[me.goal] == its_way
    view[_IN_MY_WAY + place] = its[me.cell] + mine[it.goal] == my_way
    cell = me.cell
    for near in range(_NEAR if its_way else 0):
        steps, there = _APART[place, near], its[unsigned(cell + around[near])]
        paid = its_way - steps - there
        is_direct = (paid == 0) | (paid == toll) | (paid == 2 * toll)
        is_on_its_way = is_direct & (there != UNSEEN) & (steps > 0)
        view[_WANTED + near] += is_on_its_way & (view[_WANTED + near] < _BUSIEST)
