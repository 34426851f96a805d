"""Policies that Stable-Baselines3 saved, read without unpickling anything.

Its own ``load`` unpickles the spaces and the policy's class. Here the spaces come from the
environment, the class from its module's name, and only tensors are read.
"""

import importlib
import io
import json
import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from gym_gridnav.core.errors import FileFormatError, MissingExtraError
from gym_gridnav.envs.spaces import one_agents_view
from gym_gridnav.recording import Env

_MASKABLE = "sb3_contrib.common.maskable.policies"
_FAMILIES = {
    "stable_baselines3.common.policies": "stable_baselines3.ppo.policies",
    "stable_baselines3.dqn.policies": "stable_baselines3.dqn.policies",
    _MASKABLE: "sb3_contrib.ppo_mask.policies",
}
_ADVICE = "load it yourself and pass module:function instead"


def saved_policy(contents: bytes, env: Env, seed: int) -> Callable[[Any], Any]:
    """The policy of a PPO, A2C, DQN or MaskablePPO ``.zip``, sampling as it did in training."""
    try:
        import torch
        from stable_baselines3.common.preprocessing import (
            is_image_space,
            is_image_space_channels_first,
        )
        from stable_baselines3.common.vec_env import VecTransposeImage
    except ModuleNotFoundError as error:
        raise MissingExtraError.needed_for("A saved model", "sb3") from error
    try:
        with zipfile.ZipFile(io.BytesIO(contents)) as archive:
            data = json.loads(archive.read("data"))
            weights = torch.load(io.BytesIO(archive.read("policy.pth")), "cpu", weights_only=True)
        module, options = data["policy_class"]["__module__"], data["policy_kwargs"]
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise FileFormatError(
            f"the model is not one that Stable-Baselines3 saved: {error}"
        ) from None
    if module not in _FAMILIES or ":serialized:" in options:
        raise FileFormatError(
            f"the model holds classes of its own, which need unpickling; {_ADVICE}"
        )

    def channels_first(space: Any) -> Any:
        if isinstance(space, spaces.Dict):
            return spaces.Dict({key: channels_first(part) for key, part in space.spaces.items()})
        last = is_image_space(space) and not is_image_space_channels_first(space)
        return VecTransposeImage.transpose_space(space) if last else space

    seen, actions = channels_first(env.observation_space), env.action_space
    if isinstance(actions, spaces.MultiDiscrete) and "nvec" not in data["action_space"]:
        seen, actions = one_agents_view(seen), spaces.Discrete(actions.nvec[0])  # a shared policy
    kind = "Cnn" if any(".cnn." in name for name in weights) else "Mlp"
    kind = "MultiInput" if isinstance(seen, spaces.Dict) else kind
    policy = getattr(importlib.import_module(_FAMILIES[module]), f"{kind}Policy")(
        seen, actions, lambda _: 0, **options
    )
    try:
        policy.load_state_dict(weights)
    except RuntimeError:
        raise FileFormatError(
            "the model was trained on other observations or actions: "
            "give the settings of its training, such as observation and obs_radius"
        ) from None
    torch.set_num_threads(1)
    torch.manual_seed(seed)

    def act(observation: Any) -> Any:
        masks = (
            {"action_masks": env.get_wrapper_attr("action_masks")()} if module == _MASKABLE else {}
        )
        return np.asarray(policy.predict(observation, **masks)[0])

    return act
