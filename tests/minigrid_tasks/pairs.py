"""Our environment beside the real one of the same id."""

import warnings

import gymnasium
import minigrid  # noqa: F401
import numpy as np

from gym_gridnav.adapters.minigrid import state_of

REAL_IDS = [
    name for name in gymnasium.registry if name.startswith("MiniGrid") and "WFC" not in name
]


def make(env_id, **settings):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*out of date")
        return gymnasium.make(env_id, **settings)


def ours(name, **settings):
    return make(f"gridnav/MiniGrid-{name}", **settings).unwrapped


def pair(env_id, **settings):
    return make(f"gridnav/{env_id}", **settings).unwrapped, make(env_id, **settings).unwrapped


def imported(env, real, seed):
    """The real one's first observation, with both in its first state."""
    observation, _ = real.reset(seed=seed)
    env.set_state(state_of(real, seed=seed))
    return observation


def assert_same_view(observation, expected):
    assert observation.keys() == expected.keys()
    np.testing.assert_array_equal(observation["image"], expected["image"], strict=True)
    assert observation["direction"] == expected["direction"]
    assert observation["mission"] == expected["mission"]
