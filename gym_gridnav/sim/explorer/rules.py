"""One step of the explorer, in either mode."""

from gym_gridnav.core.grid.moves import COL_STEP, ROW_STEP
from gym_gridnav.core.jit.compiler import helper, inlined
from gym_gridnav.core.jit.intrinsics import flat
from gym_gridnav.core.jit.random import draw_below
from gym_gridnav.sim.explorer.config import FORWARD, FULL_BATTERY, ITEM_RADIUS, LEFT, RADIUS, RIGHT
from gym_gridnav.sim.explorer.generate import divide, place_item
from gym_gridnav.sim.explorer.motion import move, tile_of
from gym_gridnav.sim.explorer.state import APPLE, NOTHING, World


@inlined
def reset(world: World) -> None:
    agent, episode = world.agent, world.episode
    if world.settings.draws_mazes:
        divide(world.walls, world.scratch.rooms, world.rng)
    spawn = world.spawns[draw_below(world.rng, len(world.spawns))]
    agent.x = agent.spawn_x = spawn[0]
    agent.y = agent.spawn_y = spawn[1]
    agent.heading, agent.speed, agent.effort = spawn[2], 0.0, 0
    episode.is_success = episode.bumped = False
    episode.battery, episode.score = FULL_BATTERY, 0.0
    for item in world.items:
        item.x, item.y, item.kind = 0.0, 0.0, NOTHING
    # Apples and poison take turns, so that a crowded map loses both alike.
    apples = world.settings.num_apples
    for turn in range(len(world.items)):
        if turn < apples:
            place_item(world, turn)
        if apples + turn < len(world.items):
            place_item(world, apples + turn)
    if world.settings.explores:
        flat(world.visited)[:] = False
        _mark_visited(world)


@helper
def step(world: World, action: int) -> tuple[float, bool]:
    agent, episode, settings = world.agent, world.episode, world.settings
    was_home = _is_home(world)
    agent.x, agent.y, agent.heading, agent.speed, episode.bumped = move(
        world.walls, agent.x, agent.y, agent.heading, agent.speed, action
    )
    reward, ended = settings.wall_reward if episode.bumped else 0.0, False
    if settings.explores:
        agent.effort += (action != FORWARD) + (LEFT < action < RIGHT)
        episode.battery = battery_after(agent.effort, settings.battery_drain)
        returning, seen = episode.battery <= FULL_BATTERY / 2, _mark_visited(world)
        came_home = returning and _is_home(world) and not was_home
        is_flat = episode.battery <= 0 and not settings.god_mode
        reward += came_home * settings.home_reward + is_flat * settings.battery_reward
        reward += 0.0 if returning else seen * settings.tile_reward
        died = is_flat or (episode.bumped and not settings.god_mode)
        agent.speed *= not died  # So a snapshot tells a crash at home from an arrival.
        ended, episode.is_success = came_home or died, came_home and not died
    else:
        reward += _eat(world)
    episode.score += reward
    if not settings.explores:
        episode.is_success = episode.score > 0
    return reward, ended


@helper
def battery_after(effort: int, drain: float) -> float:
    return max(0.0, FULL_BATTERY - effort * drain)


@helper
def _is_home(world: World) -> bool:
    agent = world.agent
    return tile_of(agent.x) == tile_of(agent.spawn_x) and tile_of(agent.y) == tile_of(agent.spawn_y)


@helper
def _mark_visited(world: World) -> int:
    """Mark the agent's tile and its open neighbours; return how many were new."""
    row, col = tile_of(world.agent.y), tile_of(world.agent.x)
    new = int(not world.visited[row, col])
    world.visited[row, col] = True
    for direction in range(4):
        tile = row + ROW_STEP[direction], col + COL_STEP[direction]
        is_open = world.walls[tile] == 0
        new += is_open & (not world.visited[tile])
        world.visited[tile] = is_open
    return new


@helper
def _eat(world: World) -> float:
    agent, settings, reward = world.agent, world.settings, 0.0
    for index in range(len(world.items)):
        item = world.items[index]
        touches = (item.x - agent.x) ** 2 + (item.y - agent.y) ** 2 < (RADIUS + ITEM_RADIUS) ** 2
        if touches and item.kind != NOTHING:
            reward += settings.apple_reward if item.kind == APPLE else settings.poison_reward
            item.kind = NOTHING
            if settings.respawn:
                place_item(world, index)
    return reward
