"""PPO learns one of MiniGrid's tasks. With minigrid installed, it plays there too."""

import importlib.util

from stable_baselines3 import PPO
from training import UNSEEN, arguments, train_and_report

from gym_gridnav import evaluate
from gym_gridnav.adapters.sb3 import make_vec_env

TASK = "MiniGrid-DoorKey-6x6-v0"

options = arguments(__doc__, steps=400_000)
model = PPO(
    "MlpPolicy",
    make_vec_env(f"gridnav/{TASK}", 64),
    n_steps=32,
    batch_size=512,
    n_epochs=4,
    learning_rate=1e-3,
    gamma=0.95,
    ent_coef=0.01,
    seed=1000 * options.seed,
)
train_and_report(model, "minigrid", f"gridnav/{TASK}", {}, options)
if importlib.util.find_spec("minigrid"):
    seeds = range(UNSEEN, UNSEEN + options.episodes)
    print(evaluate(options.out / "minigrid.zip", envs=f"minigrid:{TASK}", seeds=seeds, workers=1))
