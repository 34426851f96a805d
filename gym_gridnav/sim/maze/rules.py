"""One step in the maze."""

from gym_gridnav.core.grid.distances import UNSEEN, flood
from gym_gridnav.core.grid.moves import has, offset
from gym_gridnav.core.jit.compiler import helper, inlined
from gym_gridnav.sim.maze.generate import draw_task
from gym_gridnav.sim.maze.state import DIRECTION_OF_ACTION, World


@inlined
def reset(world: World) -> None:
    draw_task(world)
    world.episode.is_success = False
    if world.settings.shaping:
        world.distance[:] = UNSEEN
        flood(world.exits, world.maze.cols, world.maze.target, world.distance, world.scratch.cells)


@helper
def step(world: World, action: int) -> tuple[float, bool]:
    """``action`` is 0 to 3, or the no-op: -1 or 4."""
    settings, maze = world.settings, world.maze
    tries = 0 <= action < 4
    direction = DIRECTION_OF_ACTION[action & 3]
    moves = tries & has(world.exits[maze.agent], direction)
    before = maze.agent
    maze.agent += moves * offset(direction, maze.cols)

    standing_reward = settings.bump_reward if tries else settings.noop_reward
    reward = settings.step_reward if moves else standing_reward
    world.episode.is_success = arrived = maze.agent == maze.target
    if arrived and moves:
        reward = settings.goal_reward
    if settings.shaping:
        progress = world.distance[before] - settings.shaping_gamma * world.distance[maze.agent]
        reward += settings.shaping * progress
    return reward, arrived
