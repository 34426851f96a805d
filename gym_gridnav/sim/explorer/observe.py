"""The range sensors."""

import math

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.parts import Part
from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.core.jit.intrinsics import flat
from gym_gridnav.sim.explorer.config import FULL_BATTERY, ITEM_RADIUS, RADIUS, TILE, ExplorerConfig
from gym_gridnav.sim.explorer.rays import distance_to_disc, distance_to_wall
from gym_gridnav.sim.explorer.state import APPLE, NOTHING, POISON, World

DX, DY, DISTANCE, HIT = range(4)


def observation_parts(config: ExplorerConfig) -> tuple[Part, ...]:
    count = config.num_sensors
    return (Part("readings", (count, 3) if config.mode == "eat" else (count + 1,), np.float32, 1),)


@helper
def cast_rays(world: World, rays: Array) -> None:
    """Each ray stops at the first wall or item, or at the end of its range."""
    agent, reach = world.agent, world.settings.sensor_range
    sin, cos = math.sin(agent.heading), math.cos(agent.heading)
    x, y = agent.x / TILE + 1, agent.y / TILE + 1
    for index in range(len(rays)):
        ray, (turn_sin, turn_cos) = rays[index], (world.sensors[index, 0], world.sensors[index, 1])
        ray[DX], ray[DY] = dx, dy = sin * turn_cos + cos * turn_sin, cos * turn_cos - sin * turn_sin
        ray[DISTANCE] = TILE * distance_to_wall(world.walls, x, y, dx, dy, reach / TILE)
        ray[HIT] = NOTHING
    for item in world.items:
        x, y = item.x - agent.x, item.y - agent.y
        if (x * x + y * y < (reach + ITEM_RADIUS) ** 2) & (item.kind != NOTHING):
            for index in range(len(rays)):
                ray = rays[index]
                distance = distance_to_disc(x, y, ITEM_RADIUS, ray[DX], ray[DY])
                if distance <= ray[DISTANCE]:
                    ray[DISTANCE], ray[HIT] = distance, item.kind


@helper
def observe(world: World, observation: tuple[Array]) -> None:
    readings, rays, settings = flat(observation[0]), world.scratch.rays, world.settings
    cast_rays(world, rays)
    for index in range(len(rays)):
        reading = max(0.0, rays[index, DISTANCE] - RADIUS) / settings.sensor_range
        if settings.explores:
            readings[index] = reading
        else:
            readings[3 * index] = reading
            readings[3 * index + 1] = reading if rays[index, HIT] == APPLE else 1.0
            readings[3 * index + 2] = reading if rays[index, HIT] == POISON else 1.0
    if settings.explores:
        readings[-1] = world.episode.battery / FULL_BATTERY
