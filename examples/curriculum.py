"""Mazes that grow as the policy learns, with a curve each for the training and the test levels."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from ppo import ENVS, Agent, make_envs, score, train

from gym_gridnav import draw_levels

MAZE, SIDES, TESTS = "gridnav/Maze-v0", (4, 6, 8, 10), 200
# The window's shape does not depend on the maze's. With few steps, wandering seldom wins.
SETTINGS = {"observation": "window", "max_steps": 100}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seconds", type=float, default=40)
parser.add_argument("--levels", type=int, default=500, help="of each size, for training")
parser.add_argument("--out", type=Path, default=Path("results/curriculum.png"))
options = parser.parse_args()

drawn = [draw_levels(MAZE, TESTS + options.levels, height_range=x, width_range=x) for x in SIDES]
training = [levels[TESTS:] for levels in drawn]
# Both curves are for the largest mazes, from the start.
trials = {
    name: make_envs(MAZE, len(levels), levels=levels, level_order="cycle", **SETTINGS)
    for name, levels in (("training", training[-1][:TESTS]), ("test", drawn[-1][:TESTS]))
}
envs = make_envs(MAZE, ENVS, levels=training[0], **SETTINGS)
agent, stage, points, promotions = Agent(envs), 0, [], {}

for update, (_, steps, successes) in enumerate(train(agent, envs, options.seconds, seed=0)):
    if len(successes) > 50 and np.mean(successes) > 0.8 and stage + 1 < len(SIDES):
        stage += 1
        envs.configure(levels=training[stage])
        promotions[steps] = SIDES[stage]
    if update % 20 == 0:
        points.append([steps, *(score(agent, trial, seed=0) for trial in trials.values())])

figure = Figure(layout="constrained")
axes = figure.subplots()
times, *curves = np.transpose(points)
for name, curve in zip(trials, curves, strict=True):
    axes.plot(times, curve, label=f"{name} levels")
    print(f"Won {curve[-1]:.1%} of the {name} levels")
for steps, side in promotions.items():
    axes.axvline(steps, color="grey", linestyle=":")
    axes.annotate(
        f"{side}×{side}", (steps, 0.02), rotation=90, xytext=(2, 0), textcoords="offset points"
    )
axes.set(xlabel="steps", ylabel=f"share of {SIDES[-1]}×{SIDES[-1]} mazes won", ylim=(0, 1))
axes.legend()
options.out.parent.mkdir(parents=True, exist_ok=True)
figure.savefig(options.out)
print(f"Wrote {options.out}")
