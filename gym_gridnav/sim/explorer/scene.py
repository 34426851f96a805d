"""How the explorer looks: the whole map, or a view that follows the agent."""

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.scene import FLOOR, WALL, Lines, Marks, Scene, Shape
from gym_gridnav.sim.explorer.config import ITEM_RADIUS, RADIUS, TILE, ExplorerConfig
from gym_gridnav.sim.explorer.observe import DISTANCE, HIT
from gym_gridnav.sim.explorer.rules import battery_after
from gym_gridnav.sim.explorer.state import APPLE, NOTHING, POISON, ExplorerState

_AGENT, _HOME, _VISITED, _FAR = (41, 119, 204), (240, 150, 10), (206, 226, 244), (176, 182, 192)
_COLOUR_OF = {NOTHING: WALL, APPLE: (30, 170, 70), POISON: (200, 40, 160)}
_SAMPLES, _VIEW = 672, 110.0  # along the longer side: pixels, and the units that following shows


def state_scene(config: ExplorerConfig, state: ExplorerState, rays: Array, follow: bool) -> Scene:
    extent = np.array(state.grid.shape) * TILE  # height, width
    shape = np.maximum(1, (extent / extent.max() * _SAMPLES).round()).astype(int)
    unit = (_VIEW if follow else extent.max()) / _SAMPLES  # of one sample

    def from_top_left(points: Array) -> Array:
        return np.asarray(points)[..., ::-1] * (-1, 1) + (extent[0], 0)

    corner = from_top_left(state.position) - shape * unit / 2 if follow else np.zeros(2)

    def places(points: Array) -> Array:
        return (from_top_left(points) - corner) / unit - 0.5

    shades = state.grid + 2 * state.visited if state.visited.size else state.grid
    rows, cols = (
        np.clip((start + (np.arange(count) + 0.5) * unit) // TILE + 1, 0, tiles + 1).astype(int)
        for start, count, tiles in zip(corner, shape, state.grid.shape, strict=True)
    )
    cells = np.pad(shades.astype(np.uint8), 1, constant_values=1).take(cols, 1).take(rows, 0)

    marks: list[Marks | Lines] = []
    for kind in (APPLE, POISON):
        items = places(state.items[state.kinds == kind])
        marks.append(Marks(Shape.DISC, items, _COLOUR_OF[kind], 2 * ITEM_RADIUS / unit, 4))
    caption = f"step {state.t}    score {state.score:g}"
    if config.mode == "explore":
        marks.append(Marks(Shape.FRAME, places(state.spawn), _HOME, TILE / unit))
        caption += f"    battery {battery_after(state.effort, config.battery_drain):.1f}%"
    agent, ends = places(state.position), places(state.position + rays[:, :2] * rays[:, [DISTANCE]])
    for end, (distance, hit) in zip(ends, rays[:, [DISTANCE, HIT]].tolist(), strict=True):
        colour = _COLOUR_OF[int(hit)] if distance < config.sensor_range else _FAR
        marks.append(Lines([agent, end], colour, 2 if hit else 1))
    marks.append(Marks(Shape.DISC, agent, _AGENT, 2 * RADIUS / unit))
    return Scene(cells, (FLOOR, WALL, _VISITED), marks, caption, continuous=True)
