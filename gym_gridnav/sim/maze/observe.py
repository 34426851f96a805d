"""The three observations.

Two of them see the maze as *blocks*: cell (row, col) is block (2 row + 1, 2 col + 1), and the
blocks between are walls or openings.
"""

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.parts import Part
from gym_gridnav.core.grid.moves import DOWN, RIGHT, has, row_and_col
from gym_gridnav.core.grid.windows import clamped_into_window, copy_bytes, copy_window
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.jit.intrinsics import flat
from gym_gridnav.sim.maze.state import PASSAGES_OF_EXITS, MazeConfig, World

_ACTIONS_OF_EXITS = np.packbits(PASSAGES_OF_EXITS, axis=1, bitorder="little").ravel()


def observation_parts(config: MazeConfig) -> tuple[Part, ...]:
    rows, cols = config.max_rows, config.max_cols
    if config.observation == "channels":
        return (Part("planes", (3, 2 * rows + 1, 2 * cols + 1), np.uint8, 1),)
    if config.observation == "window":
        side = 4 * config.obs_radius + 3
        return (Part("planes", (2, side, side), np.uint8, 1),)
    return (
        Part.cells("agent", (), (rows - 1, cols - 1)),
        Part("maze", (rows, cols, 4), np.int8, 1, binary=True),
        Part.cells("target", (), (rows - 1, cols - 1)),
    )


def backdrop_shape(config: MazeConfig) -> tuple[int, int]:
    if config.observation == "dict":
        return config.max_rows, config.max_cols
    margin = 2 * config.obs_radius if config.observation == "window" else 0
    return 2 * (config.max_rows + margin) + 1, 2 * (config.max_cols + margin) + 1


@helper
def observe_dict(world: World, observation: tuple[Array, Array, Array]) -> None:
    agent, passages, target = observation
    maze, backdrop = world.maze, flat(world.backdrop)
    if not maze.drawn:
        backdrop[:] = 0
        for row in range(maze.rows):
            into, exits = world.backdrop[row], world.exits[row * maze.cols :]
            for col in range(maze.cols):
                into[col] = _ACTIONS_OF_EXITS[exits[col]]
        maze.drawn = True
    # One multiplication spreads four bits over four bytes, and the loop vectorises.
    words = flat(passages).view(np.uint32)
    for cell in range(len(words)):
        words[cell] = backdrop[cell] * 0x00204081 & 0x01010101
    agent[0], agent[1] = row_and_col(maze.agent, maze.cols)
    target[0], target[1] = row_and_col(maze.target, maze.cols)


@helper
def observe_channels(world: World, observation: tuple[Array]) -> None:
    planes, maze = observation[0], world.maze
    _update_blocks(world, 0)
    flat(planes)[world.backdrop.size :] = 0
    copy_bytes(flat(planes), flat(world.backdrop))
    for plane, cell in ((1, maze.agent), (2, maze.target)):
        row, col = row_and_col(cell, maze.cols)
        planes[plane, 2 * row + 1, 2 * col + 1] = 1


@helper
def observe_window(world: World, observation: tuple[Array]) -> None:
    planes, maze = flat(observation[0]), world.maze
    side, stride = observation[0].shape[1], world.backdrop.shape[1]
    radius = side // 4
    _update_blocks(world, 2 * radius)
    row, col = row_and_col(maze.agent, maze.cols)
    copy_window(planes, 0, flat(world.backdrop), 2 * (row * stride + col), stride, side)
    planes[side * side :] = 0
    down, across = clamped_into_window(maze.agent, maze.target, maze.cols, radius)
    observation[0][1, 2 * down + 1, 2 * across + 1] = 1


@helper
def _update_blocks(world: World, margin: int) -> None:
    maze = world.maze
    if not maze.drawn:
        draw_blocks(world.backdrop, margin, world.exits, maze.rows, maze.cols)
        maze.drawn = True


@kernel
def draw_blocks(blocks: Array, margin: int, exits: Array, rows: int, cols: int) -> None:
    """Draw a maze as 0/1 blocks, ``margin`` blocks from the top left. All around it is wall."""
    flat(blocks)[:] = 1
    for row in range(rows):
        level, below = blocks[margin + 2 * row + 1][margin:], blocks[margin + 2 * row + 2][margin:]
        for col in range(cols):
            ways = exits[row * cols + col]
            level[2 * col + 1] = 0
            level[2 * col + 2] = not has(ways, RIGHT)
            below[2 * col + 1] = not has(ways, DOWN)
