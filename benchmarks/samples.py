"""Files to read, at a usual size and at ten times that."""

import math
import tempfile
from contextlib import contextmanager
from pathlib import Path

import gymnasium
import numpy as np
import yaml
from PIL import Image

from gym_gridnav import evaluate
from gym_gridnav.io import save_map, save_paths, save_scen, save_task

SCALES = (1, 10)
SIDE, AGENTS, STEPS, LEVEL_SIDE, IMAGE_SIDE, CASES = 128, 500, 200, 32, 1000, 200


@contextmanager
def sample_folders():
    """A folder of samples for each of ``SCALES``."""
    with tempfile.TemporaryDirectory() as root:
        folders = {scale: Path(root, str(scale)) for scale in SCALES}
        for scale, folder in folders.items():
            _write_samples(folder, scale)
        yield folders


def _write_samples(folder, scale):
    """``scale`` times the cells and the agents. The plan is a random walk from the starts."""
    stretch = math.sqrt(scale)
    env = gymnasium.make(
        "gym_gridnav:gridnav/MAPF-v0", size=round(SIDE * stretch), num_agents=AGENTS * scale
    )
    env.reset(seed=0)
    env.action_space.seed(0)
    start, paths = env.state, []
    for _ in range(STEPS):
        paths.append(env.state.pos)
        env.step(env.action_space.sample())
    save_map(folder / "a.map", start.grid)
    save_scen(folder / "a-random-1.scen", start.pos, start.goals, start.grid, "a.map")
    save_paths(folder / "plan.npy", paths)
    save_paths(folder / "plan.txt", paths)
    save_paths(folder / "eecbs.txt", paths, "eecbs")
    (folder / "drawing.txt").write_text("\n".join(map("".join, np.where(start.grid, "#", "."))))
    save_task(folder / "task.json", start.pos, np.stack(paths[::10], axis=1))
    _write_yaml(folder, start, paths[: STEPS // 10])
    evaluate("random", envs="Maze", seeds=CASES * scale, out=folder / "sweep.csv")

    level = gymnasium.make("gridnav/KeyDoorRandom-v0", size=round(LEVEL_SIDE * stretch), rooms=10)
    level.reset(seed=0)
    (folder / "level.txt").write_text(str(level.state))

    side = round(IMAGE_SIDE * stretch)
    shades = np.random.default_rng(0).choice(np.uint8([0, 205, 254]), (side, side))
    Image.fromarray(shades).save(folder / "ros.pgm")
    (folder / "ros.yaml").write_text(
        "image: ros.pgm\nresolution: 0.05\norigin: [0, 0, 0]\n"
        "occupied_thresh: 0.65\nfree_thresh: 0.196\n"
    )


def _write_yaml(folder, start, paths):
    pairs = np.stack([start.pos, start.goals], axis=1)[..., ::-1].tolist()
    instance = {
        "map": {
            "dimensions": list(start.grid.shape[::-1]),
            "obstacles": np.argwhere(start.grid.T).tolist(),
        },
        "agents": [{"name": f"agent{x}", "start": a, "goal": b} for x, (a, b) in enumerate(pairs)],
    }
    schedule = {
        f"agent{agent}": [{"x": col, "y": row, "t": t} for t, (row, col) in enumerate(path)]
        for agent, path in enumerate(np.stack(paths, axis=1).tolist())
    }
    for name, data in (("instance", instance), ("schedule", {"schedule": schedule})):
        (folder / f"{name}.yaml").write_text(yaml.dump(data, Dumper=yaml.CSafeDumper))
