"""The figure of a report, fit for a paper."""

import itertools
from pathlib import Path
from typing import Any

from gym_gridnav.evaluation.plot_files import MARK
from gym_gridnav.evaluation.published import CREDIT
from gym_gridnav.evaluation.summaries import Summary, grouped
from gym_gridnav.io.figures import save_figure

_TITLES = {
    "success": "Success rate",
    "seconds": "Runtime (s)",
    "cost_ratio": "Cost / lower bound",
    "throughput": "Goals per step",
    "return": "Return",
    "steps": "Steps",
}
# Okabe and Ito's colours, which suit colour-blind readers. The markers serve in grey print.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "osD^vPX<>h*"
_PANEL_INCHES, _MOST_COLUMNS, _MOST_TICKS = (2.7, 1.9), 5, 8
_STYLE: Any = {
    "font.size": 9,
    "text.parse_math": False,  # Names are users' text.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "axes.formatter.useoffset": False,
}

type Styles = dict[str, dict[str, Any]]


def label_of(row: Summary) -> str:
    return row["contestant"] + " (published)" * row.get("published", False)


def save(figure: Any, out: Path) -> None:
    import matplotlib

    with matplotlib.rc_context(_STYLE):
        save_figure(out, figure, metadata=MARK if out.suffix.lower() == ".png" else None)


def draw(summary: list[Summary], published: list[Summary]) -> Any:
    """Curves over the number of agents; or, where tasks have none, a line of dots for each task."""
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    rows = [*summary, *published]
    looks = zip(itertools.cycle(_COLOURS), itertools.cycle(_MARKERS))
    styles = {name: _style(own[0], *next(looks)) for name, own in grouped(rows, label_of).items()}
    with matplotlib.rc_context(_STYLE):
        figure = Figure(layout="constrained")
        layout = _draw_curves if all(row["agents"] for row in rows) else _draw_dots
        width, height = layout(figure, rows, styles)
        width = max(width, 4.4)
        columns = max(1, int(width / (0.7 + 0.075 * max(map(len, styles)))))
        handles = [Line2D([], [], **style) for style in styles.values()]
        figure.legend(handles, styles, loc="outside upper center", ncols=columns, frameon=False)
        if published:
            figure.supxlabel(CREDIT, fontsize=7, color="0.35")
        figure.set_size_inches(width, height + 0.25 * (1 + -(-len(styles) // columns)))
    return figure


def _style(row: Summary, colour: str, marker: str) -> dict[str, Any]:
    style = {"color": colour, "marker": marker, "markersize": 4, "linewidth": 1.5}
    hollow = {"linestyle": "--", "markerfacecolor": "white", "linewidth": 1}
    return style | hollow if row.get("published") else style


def _draw_curves(figure: Any, rows: list[Summary], styles: Styles) -> tuple[float, float]:
    """A column of panels for each task; returns the figure's size."""
    tasks = grouped(rows, lambda row: row["task"])
    names = {task: _figures_of(own) for task, own in tasks.items()}
    depth, bands = max(map(len, names.values())), -(-len(tasks) // _MOST_COLUMNS)
    columns = -(-len(tasks) // bands)
    grid = figure.add_gridspec(depth * bands, columns)
    for place, (task, own) in enumerate(tasks.items()):
        band, column = divmod(place, columns)
        for level, name in enumerate(names[task]):
            axes = figure.add_subplot(grid[band * depth + level, column])
            _draw_panel(axes, own, name, styles)
            axes.set_title(task if level == 0 else "", fontsize=9, fontweight="bold")
            axes.set_xlabel("Agents" if name == names[task][-1] else "")
    return columns * _PANEL_INCHES[0], depth * bands * _PANEL_INCHES[1]


def _figures_of(rows: list[Summary]) -> list[str]:
    def any_has(name: str) -> bool:
        return any(name in row for row in rows)

    if any_has("throughput") and not any_has("lower_bound"):
        return ["throughput", "seconds"]
    return ["success", "seconds", "cost_ratio"]


def _draw_panel(axes: Any, rows: list[Summary], name: str, styles: Styles) -> None:
    from matplotlib.ticker import LogLocator, NullFormatter

    for label, own in grouped(rows, label_of).items():
        points = sorted((row["agents"], row[name]) for row in own if name in row)
        counts = [count for count, _ in points]
        mean, low, high = ([x[part] for _, x in points] for part in ("mean", "low", "high"))
        if points and None not in low:
            shade = {"color": styles[label]["color"], "linewidth": 0}
            axes.fill_between(counts, low, high, alpha=0.13, **shade)
            axes.vlines(counts, low, high, alpha=0.5, **shade | {"linewidth": 0.8})
        axes.plot(counts, mean, **styles[label], zorder=2 if own[0].get("published") else 3)
    axes.set_ylabel(_TITLES[name])
    counts = sorted({row["agents"] for row in rows})
    if len(counts) <= _MOST_TICKS:
        gaps = [high - low for low, high in itertools.pairwise(counts)]
        if gaps and max(gaps) > 3 * min(gaps):
            axes.set_xscale("log")
            axes.xaxis.set_tick_params(which="minor", bottom=False, labelbottom=False)
        axes.set_xticks(counts, map(str, counts))
    means = [row[name]["mean"] for row in rows if name in row]
    if name == "success":
        axes.set_ylim(-0.04, 1.04)
    elif means and max(means) > 10 * min(means) > 0 and name != "throughput":
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(
            LogLocator(subs=(1, 3) if max(means) < 300 * min(means) else (1,))
        )
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_ylim(bottom=min(1, axes.get_ylim()[0]) if name == "cost_ratio" else 0)


def _draw_dots(figure: Any, rows: list[Summary], styles: Styles) -> tuple[float, float]:
    def line_of(row: Summary) -> str:
        return row["task"] + (f", {row['agents']} agents" if row["agents"] else "")

    lines, names = grouped(rows, line_of), [x for x in _TITLES if any(x in row for row in rows)]
    (panels,) = figure.subplots(1, max(1, len(names)), sharey=True, squeeze=False)
    for axes, name in zip(panels, names, strict=False):
        for place, own in enumerate(lines.values()):
            for rank, row in enumerate(own):
                if name in row:
                    style, y = styles[label_of(row)], place + (rank + 1) / (len(own) + 1) - 0.5
                    axes.plot(row[name]["mean"], y, **style)
                    axes.plot([row[name]["low"], row[name]["high"]], [y, y], color=style["color"])
        axes.set_xlabel(_TITLES[name])
        axes.set_yticks(range(len(lines)), lines)
        axes.set_ylim(len(lines) - 0.5, -0.5)
        axes.locator_params(axis="x", nbins=3)
    return 2.2 + 1.8 * len(panels), min(60, 0.8 + 0.15 * (len(rows) + len(lines)))
