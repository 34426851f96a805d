"""Draws the sample maps and scenarios of ``data/`` from the built-in generators."""

import argparse
from pathlib import Path

import gymnasium

import gym_gridnav  # noqa: F401
from gym_gridnav.io import save_map, save_scen

SAMPLES = {
    "sample-open": {"map": "empty", "size": 12, "num_agents": 30},
    "sample-scatter": {"map": "random", "size": 24, "density": 0.15, "num_agents": 100},
    "sample-rooms": {"map": "rooms", "size": 31, "num_agents": 100},
    "sample-maze": {"map": "maze", "size": (20, 29), "num_agents": 60},
    "sample-depot": {"map": "warehouse", "size": (26, 46), "num_agents": 150},
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--out", type=Path, default=Path("results/data"))
folder = parser.parse_args().out

for name, settings in SAMPLES.items():
    task, _ = gymnasium.make("gridnav/MAPF-v0", observation="global", **settings).reset(seed=0)
    save_map(folder / "mapf-map" / f"{name}.map", task["grid"])
    scenario = folder / "scens" / f"{name}-random-1.scen"
    save_scen(scenario, task["pos"], task["goals"], task["grid"], f"{name}.map")
print(f"Wrote {len(SAMPLES)} maps and scenarios under {folder}")
