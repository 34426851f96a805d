"""Drawing a maze with an agent and a target, and one step in it."""

from gym_gridnav.core.grid.distances import UNSEEN, flood
from gym_gridnav.core.grid.growing_tree import grow_maze
from gym_gridnav.core.grid.moves import has, offset
from gym_gridnav.core.jit.compiler import helper, inlined
from gym_gridnav.core.jit.random import draw_below, draw_between
from gym_gridnav.sim.maze.state import DIRECTION_OF_ACTION, World


@inlined
def reset(world: World) -> None:
    settings, maze, rng = world.settings, world.maze, world.rng
    maze.rows = draw_between(rng, settings.min_rows, settings.max_rows)
    maze.cols = draw_between(rng, settings.min_cols, settings.max_cols)
    grow_maze(world.exits, maze.rows, maze.cols, settings.nr_ratio, rng, world.scratch)
    maze.drawn = world.episode.is_success = False
    cells = maze.rows * maze.cols
    maze.agent = draw_below(rng, cells)
    maze.target = (maze.agent + draw_between(rng, 1, cells - 1)) % cells
    if settings.shaping:
        world.distance[:] = UNSEEN
        flood(world.exits, maze.cols, maze.target, world.distance, world.scratch)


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
