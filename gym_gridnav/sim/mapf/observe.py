"""The local, guided and global observations."""

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.parts import Part
from gym_gridnav.core.grid.distances import fill_flow
from gym_gridnav.core.grid.moves import row_and_col
from gym_gridnav.core.grid.terrain import stride_of
from gym_gridnav.core.grid.windows import clamped_into_window, copy_bytes, copy_window
from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.core.jit.intrinsics import flat
from gym_gridnav.sim.mapf.config import MAPFConfig
from gym_gridnav.sim.mapf.intent import intent_part
from gym_gridnav.sim.mapf.state import World

_LOCAL_PLANES = 3


def observation_parts(config: MAPFConfig) -> tuple[Part, ...]:
    if config.observation == "intent":
        return (intent_part(config.num_agents),)
    if config.observation == "global":
        team, last = (config.num_agents,), max(config.shape) - 1
        return (
            Part.cells("goals", team, last),
            Part("grid", config.shape, np.uint8, 1),
            Part.cells("pos", team, last),
        )
    planes, side = view_planes(config.observation, config.directions), 2 * config.obs_radius + 1
    return (Part("views", (config.num_agents, planes, side, side), np.uint8, 1, per_agent=True),)


def view_planes(observation: str, directions: int) -> int:
    return _LOCAL_PLANES + (directions if observation == "guided" else 0)


@helper
def observe_views(world: World, observation: tuple[Array]) -> None:
    """Each agent's window: obstacles, agents, its goal, and any planes of guidance after them."""
    views = flat(observation[0])
    _, planes, side, _ = observation[0].shape
    radius, area, stride = side // 2, side * side, stride_of(world.terrain)
    blocked = flat(world.terrain.blocked)
    for index in range(len(world.agents)):
        agent = world.agents[index]
        at = index * planes * area
        corner = agent.cell - radius * stride - radius
        copy_window(views, at, blocked, corner, stride, side)
        copy_window(views, at + area, world.occupied, corner, stride, side)
        goal_plane = views[at + 2 * area : at + 3 * area]
        goal_plane[:] = 0
        row, col = clamped_into_window(agent.cell, agent.goal, stride, radius)
        goal_plane[row * side + col] = 1
        if planes > _LOCAL_PLANES:
            _update_flow(world, index)
            flow = world.flows[index]
            for way in range(planes - _LOCAL_PLANES):
                plane = at + (_LOCAL_PLANES + way) * area
                copy_window(views, plane, flow, corner, stride, side, 1 << way)


@helper
def _update_flow(world: World, index: int) -> None:
    agent, flow = world.agents[index], world.flows[index]
    if agent.flow_goal != agent.goal:
        terrain, marks, queue = world.terrain, world.scratch.marks, world.scratch.queue
        flow[:] = 0
        directions = terrain.facts.directions
        fill_flow(
            flow, None, terrain.exits, stride_of(terrain), directions, agent.goal, marks, queue
        )
        agent.flow_goal = agent.goal


@helper
def observe_global(world: World, observation: tuple[Array, Array, Array]) -> None:
    goals, grid, pos = observation
    stride, margin = stride_of(world.terrain), world.terrain.facts.margin
    for row in range(grid.shape[0]):
        copy_bytes(grid[row], world.terrain.blocked[row + margin][margin:-margin])
    for index in range(len(world.agents)):
        agent = world.agents[index]
        for places, cell in ((pos, agent.cell), (goals, agent.goal)):
            row, col = row_and_col(cell, stride)
            places[index, 0], places[index, 1] = row - margin, col - margin
