"""One PPO policy learns for all MAPF agents, and then runs with any map and any number of them."""

from stable_baselines3 import PPO
from training import arguments, train_and_report

from gym_gridnav.adapters.sb3 import make_vec_env

ENV = "gridnav/MAPF-v0"
SETTINGS = {"size": 20, "density": 0.2, "num_agents": 16, "observation": "guided", "obs_radius": 2}

options = arguments(__doc__, steps=1_000_000)
envs = make_vec_env(ENV, 8, shared_policy=True, **SETTINGS)
model = PPO(
    "MlpPolicy",
    envs,
    n_steps=32,
    batch_size=512,
    n_epochs=4,
    learning_rate=1e-3,
    gamma=0.95,
    ent_coef=0.01,
    seed=1000 * options.seed,
)
train_and_report(model, "mapf", ENV, SETTINGS, options)
