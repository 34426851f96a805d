"""PPO learns to fetch the key and open the door of the classic level."""

from stable_baselines3 import PPO
from training import arguments, train_and_report

from gym_gridnav.adapters.sb3 import make_vec_env

ENV = "gridnav/KeyDoor-v0"
SETTINGS = {"observation": "window", "blocking_walls": True, "key_reward": True}

options = arguments(__doc__, steps=500_000)
envs = make_vec_env(ENV, 64, **SETTINGS)
model = PPO(
    "MlpPolicy",
    envs,
    n_steps=32,
    batch_size=512,
    n_epochs=4,
    learning_rate=5e-4,
    gamma=0.97,
    ent_coef=0.08,
    seed=1000 * options.seed,
)
train_and_report(model, "key_door", ENV, SETTINGS, options)
