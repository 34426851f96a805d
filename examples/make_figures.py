"""Draws the manual's pictures. Every panel is what an environment really showed or returned."""

import argparse
import re
from pathlib import Path

import gymnasium
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from gym_gridnav import MAPFInstance, plot, solve
from gym_gridnav.io import load_instance

# For each encounter on a 2×3 map: the starts and the actions.
ENCOUNTERS = {
    "Following": ([(0, 0), (0, 1)], [1, 1]),
    "One cell": ([(0, 0), (0, 2)], [1, 4]),
    "A swap": ([(0, 0), (0, 1)], [1, 4]),
}
ARROWS = {1: "→", 4: "←"}
MINIGRID = """
Empty-8x8-v0 FourRooms-v0 DistShift1-v0 LavaGapS7-v0 LavaCrossingS9N2-v0 MazeS11-v0
Dynamic-Obstacles-8x8-v0 MemoryS11-v0 Fetch-8x8-N3-v0 GoToDoor-8x8-v0 GoToObject-8x8-N2-v1
PutNear-8x8-N3-v1 RedBlueDoors-6x6-v0 DoorKey-8x8-v0 BlockedUnlockPickup-v0 MultiRoom-N6-v0
LockedRoom-v0 KeyCorridorS4R3-v0 ObstructedMaze-Full-v1 Playground-v0
"""


def play(name, steps=0, seed=0, **settings):
    """The environment after some of the expert's steps."""
    env = gymnasium.make(f"gridnav/{name}-v0", **settings).unwrapped
    env.reset(seed=seed)
    for _ in range(steps):
        env.step(env.expert_action())
    return env


def picture(env):
    """The frame without its margins."""
    frame = env.frame(caption=False)
    rows, cols = np.nonzero(frame.min(axis=2) < 255)
    return frame[rows.min() : rows.max() + 1, cols.min() : cols.max() + 1]


def collisions():
    for title, (starts, actions) in ENCOUNTERS.items():
        instance = MAPFInstance(np.zeros((2, 3)), starts, goals=[(1, 2), (1, 0)])
        moves = ", ".join(f"{agent} {ARROWS[action]}" for agent, action in enumerate(actions))
        yield f"{title}: {moves}", picture(play("MAPF", instance=instance))
        for rule in ("block", "priority", "allow"):
            env = play("MAPF", instance=instance, collisions=rule)
            env.step(actions)
            yield f"after {rule}", picture(env)


def maps():
    for generator in ("random", "rooms", "maze", "corridors", "warehouse"):
        yield generator, picture(play("MAPF", map=generator, size=25, num_agents=6))


def views():
    env = play("MAPF", size=9, num_agents=5, obs_radius=2, observation="guided", seed=2)
    yield "the map", picture(env)
    planes = {0: "agent 0: obstacles", 1: "agents", 2: "its goal", 6: "guided: go left"}
    for plane, title in planes.items():
        yield title, env.observe()[0, plane]


def mazes():
    for ratio in (0, 0.75, 1):
        env = play("Maze", height_range=14, width_range=14, nr_ratio=ratio)
        yield f"nr_ratio={ratio}", picture(env)


def key_door():
    for steps in (0, 25):
        yield f"vault, step {steps}", picture(play("KeyDoor", steps, level="vault"))
    yield "its pixels observation", play("KeyDoor", 25, level="vault").observe()


def games():
    for name in ("Beacon", "Freeway", "Platformer"):
        yield name, picture(play(name, 2, seed=1))


def explorer():
    yield "Eat", picture(play("MazeExplorerEat", 60))
    yield "the same with follow=True", picture(play("MazeExplorerEat", 60, follow=True))
    yield "Explore: seen tiles, and home", picture(play("MazeExplorerExplore", 300))


def robot():
    for name, steps in (("RandomMini", 120), ("AisleTurn", 350), ("TJunction", 350)):
        yield name, picture(play(name, steps, seed=3))
    yield "Corridor", picture(play("Corridor", 350))


def minigrid():
    for name in MINIGRID.split():
        env = gymnasium.make(f"gridnav/MiniGrid-{name}").unwrapped
        env.reset(seed=2)
        yield name[:-3], picture(env)


def minigrid_views():
    for observation, title in (("dict", "the frame"), ("pixels", "pixels")):
        env = play("MiniGrid-BlockedUnlockPickup", 12, seed=3, observation=observation)
        yield title, env.observe()["image"] if observation == "pixels" else picture(env)
    yield "agent_pov=True", picture(play("MiniGrid-BlockedUnlockPickup", 12, 3, agent_pov=True))


def save(file, panels, columns):
    rows = len(panels) // columns
    tallest = max(image.shape[0] / image.shape[1] for _, image in panels)
    figure = Figure((8, rows * (8 / columns * min(1, tallest) + 0.35)), layout="constrained")
    for axes, (title, image) in zip(figure.subplots(rows, columns).flat, panels, strict=True):
        axes.imshow(image, cmap="Greys" if image.ndim == 2 else None)
        axes.set_title(title, fontsize=10)
        axes.set(xticks=[], yticks=[], frame_on=image.ndim == 2)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    whole = Image.fromarray(np.asarray(canvas.buffer_rgba())[..., :3])
    whole.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=2).save(file, optimize=True)


COLUMNS = {collisions: 4, robot: 2, minigrid: 4}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--out", type=Path, default=Path("docs/figures"))
folder = parser.parse_args().out
folder.mkdir(parents=True, exist_ok=True)

for draw in (
    collisions,
    maps,
    views,
    mazes,
    key_door,
    games,
    explorer,
    robot,
    minigrid,
    minigrid_views,
):
    drawn = list(draw())
    save(folder / f"{draw.__name__}.png", drawn, COLUMNS.get(draw, len(drawn)))

solution = solve(load_instance("sample-rooms", k=40), max_iterations=500)
figure = Figure((10, 3), layout="constrained")
left, middle, right = figure.subplots(1, 3)
plot(solution, left)
plot(solution, middle, step=10, agents=[7, 16], region=(0, 0, 15, 15))
plot(solution, right, traffic="visits")
figure.savefig(folder / "plans.png")

page = (Path(__file__).parent.parent / "docs" / "performance.md").read_text()
rows = re.findall(
    r"^\| (.+) \| (.+) \| ([\d.]+)× \|$", page.partition("## Method")[0], re.MULTILINE
)
figure = Figure((8, 2.8), layout="constrained")
axes = figure.subplots()
bars = axes.barh([f"{work}, beside {peer}" for work, peer, _ in rows], [float(x[2]) for x in rows])
axes.bar_label(bars, fmt="{:g}×", padding=3)
axes.set(xscale="log", xlim=(1, 1000), xlabel="times as fast as the peer")
axes.xaxis.set_major_formatter("{x:g}")
axes.invert_yaxis()
figure.savefig(folder / "speed.png")
print(f"Wrote the figures in {folder}")
