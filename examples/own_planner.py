"""Bring your own planner: load an instance, plan, validate, animate.

The planner here routes agents one at a time, each around those before it. Put yours in its place.
"""

import argparse
from pathlib import Path

import numpy as np

from gym_gridnav import animate_paths, validate_paths
from gym_gridnav.io import load_instance, save_paths

STEPS = ((0, 0), (0, 1), (1, 0), (-1, 0), (0, -1))
SAMPLE_MAP = Path(__file__).parent.parent / "data" / "mapf-map" / "sample-scatter.map"


def plan(instance):
    """Paths of shape (T, N, 2), as (row, col)."""
    free = set(map(tuple, np.argwhere(instance.grid == 0).tolist()))
    horizon = 3 * sum(instance.grid.shape)
    routes = []
    for start, goal in zip(instance.starts.tolist(), instance.goals.tolist(), strict=True):
        routes.append(route(free, tuple(start), tuple(goal), routes, horizon))
    paths = np.array(routes).swapaxes(0, 1)
    last_arrival = np.flatnonzero((paths != paths[-1]).any(axis=(1, 2))).max(initial=-1) + 1
    return paths[: last_arrival + 1]


def route(free, start, goal, others, horizon):
    """Breadth-first search through space and time."""
    frontier = {start: [start]}
    for t in range(1, horizon):
        taken = {other[t] for other in others}
        swaps = {(other[t], other[t - 1]) for other in others}
        frontier = {
            target: [*way, target]
            for cell, way in frontier.items()
            for target in [(cell[0] + down, cell[1] + across) for down, across in STEPS]
            if target in free and target not in taken and (cell, target) not in swaps
        }
        if goal in frontier and not any(goal in other[t:] for other in others):
            return frontier[goal] + [goal] * (horizon - 1 - t)
    raise SystemExit(f"This simple planner finds no way from {start} to {goal}.")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--map", default=SAMPLE_MAP)
parser.add_argument("--k", type=int, default=15)
arguments = parser.parse_args()

instance = load_instance(arguments.map, k=arguments.k)
paths = plan(instance)
verdict = validate_paths(instance.grid, paths, instance.starts, instance.goals)
save_paths("results/own_planner.npy", paths)
animate_paths(instance.grid, paths, "results/own_planner.gif", instance.goals)
if not verdict["ok"]:
    raise SystemExit(f"Invalid: {verdict['first_error']['message']}")
print(f"Valid, sum of costs {verdict['sum_of_costs']}. Wrote results/own_planner.npy and .gif")
