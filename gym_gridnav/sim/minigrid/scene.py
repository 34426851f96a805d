"""How a level looks, as a picture and as text."""

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.scene import Lines, Marks, Scene, Shape
from gym_gridnav.sim.minigrid import cells
from gym_gridnav.sim.minigrid.sprites import AGENT_RGB, LAVA_RGB, RGB, SEEN_RGB
from gym_gridnav.sim.minigrid.state import MiniGridState

_STEPS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])  # (x, y) for each direction
_LIT = (SEEN_RGB, LAVA_RGB, *RGB)
_PALETTE = (*_LIT, *((red * 5 // 9, green * 5 // 9, blue * 5 // 9) for red, green, blue in _LIT))
# By kind and state.
_SHAPES = {
    (cells.FLOOR, 0): (Shape.SQUARE, 0.3),
    (cells.DOOR, 0): (Shape.FRAME, 1.0),
    (cells.DOOR, 1): (Shape.ARCH, 1.0),
    (cells.DOOR, 2): (Shape.DOOR, 1.0),
    (cells.KEY, 0): (Shape.KEY, 0.9),
    (cells.BALL, 0): (Shape.DISC, 0.64),
    (cells.BOX, 0): (Shape.SQUARE, 0.62),
}
_LETTERS = np.array(list("?.#,_kobG~"))


def state_scene(state: MiniGridState, view: Array, highlight: bool) -> Scene:
    """The whole level. With ``highlight``, what is not in the agent's ``view`` is darker."""
    lit = np.full(state.grid.shape[:2], not highlight)
    across, row = np.nonzero(view[..., 0])
    ahead, right = _STEPS[state.agent_dir], _STEPS[(state.agent_dir + 1) % 4]
    places = np.outer(len(view) - 1 - row, ahead) + np.outer(across - len(view) // 2, right)
    places += state.agent_pos
    lit[*places[((places >= 0) & (places < lit.shape)).all(axis=1)].T] = True
    return _scene(state, state.grid, lit, state.agent_pos, state.agent_dir)


def view_scene(state: MiniGridState, view: Array) -> Scene:
    """Only what the agent sees."""
    place, view = np.array([len(view) // 2, len(view) - 1]), view.copy()
    view[*place] = cells.EMPTY, 0, 0
    return _scene(state, view, view[..., 0] != cells.UNSEEN, place, 3)


def _scene(state: MiniGridState, grid: Array, lit: Array, place: Array, direction: int) -> Scene:
    kinds, colours, states = grid[..., :3].T
    is_solid = (kinds == cells.WALL_KIND) | (kinds == cells.GOAL_KIND)
    shades = np.where(is_solid, 2 + colours, kinds == cells.LAVA) + len(_LIT) * ~lit.T
    marks: list[Marks | Lines] = []
    for (kind, door_state), (shape, size) in _SHAPES.items():
        if (where := (kinds == kind) & (states == door_state)).any():
            marks.append(Marks(shape, np.argwhere(where), np.take(RGB, colours[where], 0), size))
    ahead, right = _STEPS[direction], _STEPS[(direction + 1) % 4]
    corners = place + np.array([[0.4, 0], [-0.34, 0.36], [-0.34, -0.36]]) @ [ahead, right]
    marks.append(Lines(corners[:, ::-1], AGENT_RGB, closed=True, fill=AGENT_RGB))
    kind, colour = state.carrying[:2].tolist()
    if kind != cells.EMPTY:
        shape, size = _SHAPES[kind, 0]
        marks.append(Marks(shape, (place - 0.08 * ahead)[::-1], RGB[colour], 0.55 * size, 5))
    return Scene(shades.astype(np.uint8), _PALETTE, marks, f"step {state.t}    {state.mission}")


def state_text(state: MiniGridState) -> str:
    """Two letters for each cell: its kind, and then its colour, where that can vary."""
    kinds, colours, states = state.grid[..., :3].T
    first = np.where(states > 0, np.array(list("_DL"))[states], _LETTERS[kinds])
    is_coloured = (kinds >= cells.DOOR) & (kinds <= cells.BOX)
    letters = np.char.add(first, np.where(is_coloured, np.array(list("rgbpye"))[colours], first))
    letters[*state.agent_pos[::-1]] = 2 * ">v<^"[state.agent_dir]
    kind, colour = state.carrying[:2].tolist()
    hand = "" if kind == cells.EMPTY else f" (has a {cells.COLOURS[colour]} {cells.KINDS[kind]})"
    return "".join("".join(row) + "\n" for row in letters) + f"{state.mission}{hand}\n"
