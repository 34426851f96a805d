"""Prints what the kernels give on small inputs, to compare compiled and uncompiled runs."""

import functools
import json
import sys
import tempfile
import warnings
from pathlib import Path

import gymnasium
import numba
import numpy as np

import gym_gridnav
from examples import sokoban  # noqa: F401
from gym_gridnav.io import save_scen

ROBOT = {"resolution": 0.25, "path_delta": 0.5, "observation": "state", "max_steps": 12}
GAMES = [
    ("gridnav/MAPF-v0", {"size": 6, "num_agents": 5, "observation": "guided", "obs_radius": 1}),
    ("gridnav/MAPF-v0", {"map": "maze", "size": 7, "motion": 8, "on_goal": "vanish"}),
    ("gridnav/MAPF-v0", {"map": [[0] * 300], "num_agents": 1, "max_steps": 2}),  # Past a byte.
    ("gridnav/LifelongMAPF-v0", {"map": "rooms", "size": 8, "collisions": "priority"}),
    (
        "gridnav/MAPF-v0",
        {"map": "warehouse", "size": 7, "collisions": "allow", "observation": "global"},
    ),
    ("gridnav/MAPF-v0", {"map": "corridors", "size": 7, "num_agents": 3, "observation": "intent"}),
    ("gridnav/LifelongMAPF-v0", {"map": "rooms", "size": 7, "observation": "intent"}),
    ("gridnav/Maze-v0", {"shaping": 1, "flatten": True}),
    ("gridnav/Maze-v0", {"observation": "window"}),
    ("gridnav/Maze-v0", {"observation": "channels"}),
    ("gridnav/KeyDoor-v0", {"levels": ["HKD", "H.\nWG"], "observation": "window"}),
    ("gridnav/KeyDoor-v0", {"level": "vault", "pixel_size": 20}),
    ("gridnav/KeyDoorRandom-v0", {"keys": 3, "observation": "window", "size": 9}),
    ("gridnav/KeyDoorRandom-v0", {"motion": 8, "observation": "tiles"}),
    ("gridnav/MazeExplorerEat-v0", {"size": 9, "num_apples": 3, "num_poison": 2, "respawn": True}),
    ("gridnav/MazeExplorerExplore-v0", {"size": 9}),
    ("gridnav/RandomMini-v0", ROBOT | {"observation": "egocentric", "max_steps": 1}),
    ("gridnav/AisleTurn-v0", ROBOT | {"reward": "pursuit", "dt": 1.0}),
    ("gridnav/TJunction-v0", ROBOT | {"robot": "diffdrive", "dt": 1.0, "in_order": True}),
    ("gridnav/Corridor-v0", ROBOT),
    ("gridnav/MiniGrid-DoorKey-5x5-v0", {"max_steps": 20}),
    ("gridnav/MiniGrid-Dynamic-Obstacles-5x5-v0", {}),
    ("gridnav/MiniGrid-PutNear-6x6-N2-v1", {}),
    ("Sokoban-v0", {"size": 6, "crates": 1, "walls": 1}),
]


def play(env_id, settings):
    envs = gymnasium.make_vec(env_id, 2, **{"max_steps": 12, **settings})
    results = [envs.reset(seed=0)]
    envs.action_space.seed(0)
    for _ in range(2 * envs.simulation.max_steps):
        results.append(envs.step(envs.action_space.sample()))
    if "resolution" not in settings:  # The robot's search is too long for plain Python.
        envs.reset(seed=1)
        results += [envs.action_masks(), envs.expert_action()]
    return results


def plan():
    grid = [[0, 0, 0, 0, 0], [0, 1, 0, 1, 0], [0, 0, 0, 0, 0]]
    starts = [(0, 0), (0, 4), (2, 0), (2, 4), (1, 2), (0, 2)]
    instance = gym_gridnav.MAPFInstance(grid, starts, starts[::-1])
    paths = gym_gridnav.solve(instance, None, max_iterations=8).paths
    with tempfile.TemporaryDirectory() as folder:
        save_scen(scen := Path(folder, "a.scen"), starts, starts[::-1], grid)
        return paths, gym_gridnav.validate_paths(grid, paths[::2]), scen.read_text()


@functools.wraps(np.empty)
def dirty(*arguments, **options):
    """``np.empty`` at its worst, so that no result depends on what the memory held."""
    array = dirty.__wrapped__(*arguments, **options)
    if not array.dtype.hasobject:
        array.reshape(-1, order="A").view(np.uint8)[:] = 255
    return array


if __name__ == "__main__":
    warnings.simplefilter("error")
    if numba.config.DISABLE_JIT:
        np.empty = dirty
    json.dump([*(play(*game) for game in GAMES), plan()], sys.stdout, default=lambda x: x.tolist())
