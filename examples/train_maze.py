"""PPO learns mazes of 2 to 5 cells a side, from a local view."""

from stable_baselines3 import PPO
from training import arguments, train_and_report

from gym_gridnav.adapters.sb3 import make_vec_env

ENV = "gridnav/Maze-v0"
SETTINGS = {"height_range": (2, 5), "width_range": (2, 5), "observation": "window"}

options = arguments(__doc__, steps=800_000)
envs = make_vec_env(ENV, 64, shaping=0.05, **SETTINGS)  # Only training is shaped.
model = PPO(
    "MlpPolicy",
    envs,
    n_steps=32,
    batch_size=512,
    n_epochs=4,
    learning_rate=1e-3,
    gamma=0.95,
    ent_coef=0.05,
    seed=1000 * options.seed,
)
train_and_report(model, "maze", ENV, SETTINGS, options)
