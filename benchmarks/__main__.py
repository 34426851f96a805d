"""``python -m benchmarks [WORD ...]`` prints a Markdown table, of the groups that match a word."""

import sys

from benchmarks import adapters, explorer, grid_games, mapf, maze, planner, robot, startup


def figure(value):
    for size, suffix in ((1e6, "M"), (1e4, "k")):
        if value >= size:
            return f"{value / (1e6 if suffix == 'M' else 1e3):.3g}{suffix}"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table_line(row):
    judged, sign = (
        (row.ours, f" {row.unit}") if row.theirs is None else (row.ours / row.theirs, "×")
    )
    target = ""
    if row.at_least is not None:
        target = f"≥ {row.at_least:g}{sign}, {'met' if judged >= row.at_least else 'MISSED'}"
    elif row.at_most is not None:
        target = f"≤ {row.at_most:g}{sign}, {'met' if judged <= row.at_most else 'MISSED'}"
    beside = (
        ("", "")
        if row.theirs is None
        else (f"{row.peer}: {figure(row.theirs)}", f"{figure(judged)}×")
    )
    return f"| {' | '.join([row.work, f'{figure(row.ours)} {row.unit}', *beside, target])} |"


print("| Work | Ours | Beside | Ratio | Target |\n|---|---|---|---|---|")
for module in (mapf, planner, maze, grid_games, explorer, robot, adapters, startup):
    for group in module.GROUPS:
        name = f"{module.__name__}.{group.__name__}"
        if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
            for row in group():
                print(table_line(row), flush=True)
