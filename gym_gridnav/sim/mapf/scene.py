"""How MAPF looks, as a picture and as text."""

from collections.abc import Sequence

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.scene import ALARM, Marks, Scene, Shape, distinct_colours
from gym_gridnav.sim.mapf.state import MAPFState

_OUTLINE = (0, 0, 0)
_LARGE_MAP = 400  # cells a side, beyond which a cell gets three pixels or fewer


def agents_scene(
    grid: Array,
    pos: Array,
    goals: Array | None,
    caption: str,
    *,
    visible: Array | None = None,
    at_fault: Array | None = None,
    singled: Sequence[int] = (),
) -> Scene:
    """Agents as discs, their goals as squares of the same colour, and a ring around any fault."""
    shown = np.arange(len(pos)) if visible is None else np.flatnonzero(visible)
    colours = distinct_colours(len(pos))[shown]
    # On a large map, a few agents must still stand out, but they must not hide its corridors.
    smallest = (11, 7, 5, 3)[(len(pos) > 100) + 2 * (max(grid.shape) > _LARGE_MAP)]
    if len(singled):
        is_faded = ~np.isin(shown, singled)
        colours[is_faded] = colours[is_faded] // 4 + 170
    marks = [Marks(Shape.DISC, pos[shown], colours, 0.86, smallest, labels=shown)]
    if goals is not None:
        marks.insert(0, Marks(Shape.FRAME, goals[shown], colours, 0.92, smallest, labels=shown))
    if at_fault is not None:
        marks.append(Marks(Shape.RING, pos[at_fault], ALARM, 1.18, max(15, smallest + 8)))
    if len(singled):
        marks += _outlines(pos[list(singled)], None if goals is None else goals[list(singled)])
    return Scene(grid, marks=marks, caption=caption)


def state_scene(state: MAPFState, lifelong: bool) -> Scene:
    if lifelong:
        progress = f"goals reached {state.goals_reached.sum()}"
    else:
        progress = f"on goal {(state.pos == state.goals).all(axis=1).sum()}/{len(state.pos)}"
    return agents_scene(
        state.grid,
        state.pos,
        state.goals,
        f"step {state.t}    {progress}",
        visible=state.active,
        at_fault=state.vertex_collision | state.edge_collision,
    )


def highlight(state: MAPFState, agent: int) -> list[Marks]:
    return _outlines(state.pos[agent], state.goals[agent])


def _outlines(pos: Array, goals: Array | None) -> list[Marks]:
    """Dark ones, around some agents and their goals."""
    ring = Marks(Shape.RING, pos, _OUTLINE, 1.5, 23)
    return [ring] if goals is None else [Marks(Shape.FRAME, goals, _OUTLINE, 1.3, 19), ring]


def state_text(state: MAPFState) -> str:
    """``@`` obstacle, ``.`` floor, ``3`` agent 3, ``g3`` its goal, ``*3`` agent 3 on its goal."""
    cells = np.where(state.grid, "@", ".").astype(object)
    agents = np.flatnonzero(state.active)
    for agent in agents:
        cells[*state.goals[agent]] = f"g{agent}"
    for agent in agents:
        home = np.array_equal(state.pos[agent], state.goals[agent])
        cells[*state.pos[agent]] = f"*{agent}" if home else f"{agent}"
    width = len(f"g{len(state.pos) - 1}")
    return "".join(" ".join(cell.rjust(width) for cell in row) + "\n" for row in cells)
