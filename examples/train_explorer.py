"""PPO learns to eat apples, and to avoid poison and walls."""

from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize
from training import arguments, train_and_report

from gym_gridnav.adapters.sb3 import make_vec_env

ENV = "gridnav/MazeExplorerEat-v0"
SETTINGS = {}

options = arguments(__doc__, steps=2_500_000)
# Early on, bumps would teach the agent never to move, so training makes them cheaper.
envs = VecNormalize(make_vec_env(ENV, 64, wall_reward=-5, **SETTINGS), norm_obs=False, gamma=0.95)
model = PPO(
    "MlpPolicy",
    envs,
    n_steps=32,
    batch_size=512,
    n_epochs=4,
    learning_rate=lambda left: 1.5e-3 * left,
    gamma=0.95,
    seed=1000 * options.seed,
)
train_and_report(model, "explorer", ENV, SETTINGS, options)
