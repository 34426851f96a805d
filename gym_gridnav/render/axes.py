"""Draws scenes on Matplotlib axes, as vector graphics. x is the column, and y the row."""

import functools
from dataclasses import replace
from typing import Any

import contourpy
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.patches import PathPatch, Polygon
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.ticker import LogLocator, NullFormatter
from matplotlib.transforms import Affine2D, AffineDeltaTransform

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.scene import Lines, Marks, Ramp, Scene, Shape
from gym_gridnav.render.shapes import coverage
from gym_gridnav.render.sizes import SMALLEST_LABELLED, inks_for, label_height, usual_scale

_POINTS_PER_PIXEL = 0.6
_THIN_WALL = 1 / 9  # of a cell
_OUTLINE_SAMPLES = 96
_MOST_VECTOR_RUNS = 200_000  # More would make a file too slow to open.


def draw_scene(scene: Scene, axes: Axes) -> None:
    _draw_cells(scene, axes)
    scale, plain = usual_scale(replace(scene, largest=None)), []
    for item in [*scene.backdrop, *scene.marks, None]:
        if isinstance(item, Lines) and not item.closed:
            plain.append(item)  # One collection is far quicker than an artist for each.
            continue
        if plain:
            _draw_lines(plain, axes)
            plain = []
        if isinstance(item, Lines):
            _draw_polygon(item, axes)
        elif item is not None:
            _draw_marks(item, axes, scale)
    top, left, bottom, right = scene.window or (0, 0, *scene.shape)
    edge = 0.5 + scene.thin_walls * _THIN_WALL / 2
    axes.set(xlim=(left - edge, right - 1 + edge), ylim=(bottom - 1 + edge, top - edge))
    axes.set(aspect="equal", xticks=[], yticks=[])
    for spine in axes.spines.values():
        spine.set(color="0.7", linewidth=0.5)
    if scene.caption:
        axes.set_title(scene.caption, loc="left", fontsize="medium", parse_math=False)
    if scene.ramp is not None:
        _draw_ramp(scene.ramp, axes)


def _draw_cells(scene: Scene, axes: Axes) -> None:
    """Each colour is one shape, made of its runs in each row."""
    cells, (ys, xs) = scene.cells, (_edges(x, scene.thin_walls) for x in scene.cells.shape)
    rows, firsts = np.nonzero(np.diff(cells, axis=1, prepend=-1))
    ends = np.append(firsts[1:], 0)
    ends[ends == 0] = cells.shape[1]
    across, down = xs[[firsts, ends, ends, firsts]], ys[[rows, rows, rows + 1, rows + 1]]
    corners, shades = np.stack([across.T, down.T], axis=2), cells[rows, firsts]
    commonest = np.bincount(cells.ravel()).argmax()
    whole = np.array([[(xs[0], ys[0]), (xs[-1], ys[0]), (xs[-1], ys[-1]), (xs[0], ys[-1])]])
    for shade in dict.fromkeys([commonest, *np.unique(shades)]):
        path = Path.make_compound_path_from_polys(
            whole if shade == commonest else corners[shades == shade]
        )
        patch = PathPatch(path, facecolor=_rgb(scene.palette[int(shade)]), linewidth=0, snap=False)
        # Smoothing would leave seams between the many shades of a heat map.
        patch.set(rasterized=len(rows) > _MOST_VECTOR_RUNS, antialiased=scene.ramp is None)
        axes.add_artist(patch)


def _edges(count: int, thin_walls: bool) -> Array:
    places = np.arange(count + 1)
    return (places // 2 + (places % 2 - 0.5) * _THIN_WALL if thin_walls else places) - 0.5


def _draw_lines(lines: list[Lines], axes: Axes) -> None:
    collection = LineCollection(
        [_xy(line.places) for line in lines],
        colors=_rgb([line.colour for line in lines]),
        linewidths=[_POINTS_PER_PIXEL * line.width for line in lines],
    )
    collection.set(zorder=1, capstyle="round", joinstyle="round")
    axes.add_collection(collection, autolim=False)


def _draw_polygon(lines: Lines, axes: Axes) -> None:
    fill = "none" if lines.fill is None else _rgb(lines.fill)
    style = {"edgecolor": _rgb(lines.colour), "linewidth": _POINTS_PER_PIXEL * lines.width}
    axes.add_artist(Polygon(_xy(lines.places), facecolor=fill, **style))


def _draw_marks(marks: Marks, axes: Axes, scale: float) -> None:
    places, size = _xy(marks.places), max(marks.size, marks.min_pixels / scale)
    if not len(places):
        return
    colours = np.broadcast_to(marks.colours, (len(places), 3)).astype(np.int64)

    def stamp(paths: list[Path], inks: Array) -> None:
        collection = PathCollection(
            paths, offsets=places, offset_transform=axes.transData, facecolors=_rgb(inks)
        )
        in_cells = Affine2D().scale(size) + AffineDeltaTransform(axes.transData)  # type: ignore[arg-type]
        collection.set(transform=in_cells, linewidth=0, snap=False)
        axes.add_collection(collection, autolim=False)

    stamp([_outline(marks.shape)], colours)
    if marks.labels is not None and size * scale >= SMALLEST_LABELLED:
        is_hollow = not coverage(marks.shape, _OUTLINE_SAMPLES)[(_OUTLINE_SAMPLES // 2,) * 2]
        stamp([_lettering(str(x)) for x in np.ravel(marks.labels)], inks_for(colours, is_hollow))


@functools.cache
def _outline(shape: Shape) -> Path:
    """Traced from its pixels, one unit wide."""
    axis = (np.arange(-1, _OUTLINE_SAMPLES + 1) + 0.5) / _OUTLINE_SAMPLES - 0.5
    tracer = contourpy.contour_generator(
        axis, axis, np.pad(coverage(shape, _OUTLINE_SAMPLES), 1), line_type="SeparateCode"
    )
    return Path.make_compound_path(*map(Path, *tracer.lines(127.5), strict=True))


@functools.lru_cache(maxsize=4096)
def _lettering(label: str) -> Path:
    path = TextPath((0, 0), label.replace("$", r"\$"), size=0.62 * label_height(label))
    centre = (path.vertices.min(axis=0) + path.vertices.max(axis=0)) / 2
    return path.transformed(Affine2D().translate(*-centre).scale(1, -1))


def _draw_ramp(ramp: Ramp, axes: Axes) -> None:
    colours = ScalarMappable(LogNorm(1, ramp.highest), ListedColormap(_rgb(ramp.colours)))
    bar = axes.figure.colorbar(colours, cax=axes.inset_axes((1.03, 0, 0.04, 1)), label=ramp.label)
    bar.set_ticks(LogLocator(subs=(1, 2, 5) if ramp.highest < 500 else (1,)))
    bar.ax.yaxis.set_major_formatter("{x:g}")
    bar.ax.yaxis.set_minor_formatter(NullFormatter())


def _xy(places: Any) -> Array:
    return np.reshape(places, (-1, 2))[:, ::-1]


def _rgb(colours: Any) -> Any:
    return np.asarray(colours) / 255
