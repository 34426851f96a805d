"""Drawing a maze, an agent and a target."""

from gym_gridnav.core.grid.growing_tree import grow_maze
from gym_gridnav.core.jit.compiler import inlined
from gym_gridnav.core.jit.random import draw_below, draw_between
from gym_gridnav.sim.maze.state import World


@inlined
def draw_task(world: World) -> None:
    settings, maze, rng = world.settings, world.maze, world.rng
    maze.rows = draw_between(rng, settings.min_rows, settings.max_rows)
    maze.cols = draw_between(rng, settings.min_cols, settings.max_cols)
    grow_maze(world.exits, maze.rows, maze.cols, settings.nr_ratio, rng, world.scratch.cells)
    maze.drawn = False
    cells = maze.rows * maze.cols
    maze.agent = draw_below(rng, cells)
    maze.target = (maze.agent + draw_between(rng, 1, cells - 1)) % cells
