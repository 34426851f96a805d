"""Records the manual's gallery: the experts at work, shrunk to thumbnails."""

import argparse
import runpy
from pathlib import Path

import gymnasium
import numpy as np
from PIL import Image

import gym_gridnav  # noqa: F401
from gym_gridnav.io.video import VideoWriter

runpy.run_path(str(Path(__file__).with_name("sokoban.py")))  # registers it

SIDE, CAPTION, MOST_FRAMES = 224, 30, 70
# Goals lie beside the shelves and at the stations on the left.
AISLE, PICKING, SHELVES = "$@@@@@@@@@@@@@@@@", "!@$$$$$$@$$$$$$@!", "!@######@######@!"
WAREHOUSE = [AISLE, *[PICKING, SHELVES, PICKING, AISLE] * 4]
# The id, its settings, the seed, and how many steps each frame stands for.
GALLERY = {
    "lifelong": ("gridnav/LifelongMAPF-v0", {"map": WAREHOUSE, "num_agents": 36}, 0, 1),
    "mapf": ("gridnav/MAPF-v0", {"map": "rooms", "size": 15, "num_agents": 20}, 0, 1),
    "maze": ("gridnav/Maze-v0", {"height_range": 10, "width_range": 10}, 3, 1),
    "key-door": ("gridnav/KeyDoorRandom-v0", {"size": 11, "rooms": 5, "keys": 3}, 1, 1),
    "explorer": (
        "gridnav/MazeExplorerEat-v0",
        {"size": 14, "num_apples": 10, "num_poison": 6},
        0,
        3,
    ),
    "robot": ("gridnav/RandomMini-v0", {}, 3, 6),
    "minigrid": ("gridnav/MiniGrid-KeyCorridorS4R3-v0", {}, 2, 1),
    "sokoban": ("Sokoban-v0", {}, 4, 1),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--out", type=Path, default=Path("docs/gallery"))
folder = parser.parse_args().out

for name, (env_id, settings, seed, stride) in GALLERY.items():
    env = gymnasium.make(env_id, render_mode="rgb_array", **settings)
    env.reset(seed=seed)
    with VideoWriter(folder / f"{name}.gif", fps=8) as video:
        for step in range(MOST_FRAMES * stride):
            ended = any(env.step(env.unwrapped.expert_action())[2:4])
            if ended or step % stride == 0:
                picture = Image.fromarray(env.render()[CAPTION:])
                video.add(np.asarray(picture.resize((SIDE, SIDE), Image.Resampling.BOX)))
            if ended:
                break
print(f"Wrote {len(GALLERY)} GIFs in {folder}")
