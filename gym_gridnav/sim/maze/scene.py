"""How the maze looks, as a picture and as text."""

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.scene import Marks, Scene, Shape
from gym_gridnav.sim.maze.observe import draw_blocks
from gym_gridnav.sim.maze.state import MazeState

_AGENT, _TARGET = (41, 119, 204), (240, 150, 10)


def state_scene(state: MazeState, largest: tuple[int, int]) -> Scene:
    rows, cols, _ = state.maze.shape
    smallest = max(9, min(24, max(rows, cols) // 16))  # In a huge maze, both must be easy to find.
    return Scene(
        _blocks(state),
        marks=[
            Marks(Shape.STAR, state.target, _TARGET, 0.78, smallest + smallest // 3),
            Marks(Shape.DISC, state.agent, _AGENT, 0.6, smallest),
        ],
        caption=f"step {state.t}    {rows}×{cols}",
        thin_walls=True,
        largest=largest,
    )


def state_text(state: MazeState) -> str:
    """``#`` wall, ``A`` agent, ``T`` target."""
    letters = np.where(_blocks(state), "#", " ")
    letters[*2 * state.target + 1] = "T"
    letters[*2 * state.agent + 1] = "A"
    return "".join("".join(row) + "\n" for row in letters)


def _blocks(state: MazeState) -> Array:
    rows, cols, _ = state.maze.shape
    blocks = np.empty((2 * rows + 1, 2 * cols + 1), np.uint8)
    draw_blocks(blocks, 0, state.exits(), rows, cols)
    return blocks
