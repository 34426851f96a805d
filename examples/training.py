"""What the training examples share: a progress bar, a learning curve, an evaluation and a GIF."""

import argparse
import time
from pathlib import Path

import gymnasium
import numpy as np
import torch
from matplotlib.figure import Figure
from rich.progress import Progress

from gym_gridnav import evaluate, record
from gym_gridnav.adapters.features import with_features

UNSEEN = 1_000_000  # the first seed of the evaluation

torch.set_num_threads(1)  # Networks this small are no quicker with more.


def arguments(description, steps):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--steps", type=int, default=steps)
    parser.add_argument("--seed", type=int, default=0, help="for training")
    parser.add_argument("--episodes", type=int, default=200, help="of the evaluation")
    parser.add_argument("--out", type=Path, default=Path("results"))
    return parser.parse_args()


def train_and_report(model, name, env_id, settings, options):
    """Writes NAME.zip, NAME-curve.png and NAME.gif."""
    stem, curve, start = options.out / name, {}, time.perf_counter()
    with Progress() as bar:
        task = bar.add_task(f"Training on {env_id}", total=options.steps)

        def after_step(*_):
            bar.update(task, completed=model.num_timesteps)
            if model.ep_info_buffer:
                curve[model.num_timesteps] = np.mean(
                    [episode["r"] for episode in model.ep_info_buffer]
                )
            return model.num_timesteps < options.steps

        model.learn(options.steps, callback=after_step)
    print(f"Trained for {time.perf_counter() - start:.0f} s.")
    options.out.mkdir(parents=True, exist_ok=True)
    model.save(f"{stem}.zip")

    figure = Figure(layout="constrained")
    axes = figure.subplots()
    axes.plot(list(curve), list(curve.values()))
    axes.set(title=env_id, xlabel="steps", ylabel="mean return of the last 100 episodes")
    figure.savefig(f"{stem}-curve.png")

    env = with_features(gymnasium.make(env_id, **settings))  # It changes only MiniGrid's.
    record(env, f"{stem}.gif", lambda seen: model.predict(seen)[0], steps=300, seed=UNSEEN)
    for policy in (f"{stem}.zip", "random"):
        seeds = range(UNSEEN, UNSEEN + options.episodes)
        print(
            f"{policy}\n{evaluate(policy, envs=env_id, seeds=seeds, settings=settings, workers=1)}"
        )
