"""MiniGrid's observations, ours or the real ones, as numbers that a network can take."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation

from gym_gridnav.core.batch.flattening import Flattener
from gym_gridnav.core.batch.parts import Part
from gym_gridnav.envs.engine.spaces import observation_space
from gym_gridnav.sim.minigrid.observe import DIRECTION, image_part, mission_codes


class Features:
    """The vector of ``flatten=True``: the cells, the direction, and what the mission names.

    Pixels stay a picture, in a dict beside the codes of the direction and the mission.
    """

    is_needed = True

    def __init__(self, image: spaces.Space[Any], is_picture: bool) -> None:
        width, height, _ = image.shape or ()
        self._is_picture = is_picture
        mission = Part("mission", mission_codes("").shape, np.float32, 1)
        parts = image_part((width, height), is_picture), DIRECTION, mission
        self._flatten = Flattener(parts[is_picture:])
        codes = observation_space((self._flatten.part(),))
        self.space = spaces.Dict({"image": image, "codes": codes}) if is_picture else codes

    @classmethod
    def of(cls, env: Any) -> Features | None:
        """None unless the environment's observations have a mission in words."""
        space = env.observation_space
        if not (isinstance(space, spaces.Dict) and set(space) == {"image", "direction", "mission"}):
            return None
        config = getattr(env.unwrapped, "config", None)
        return cls(space["image"], getattr(config, "observation", None) == "pixels")

    def __call__(self, observation: Any) -> Any:
        """For one observation or a batch."""
        image, missions = observation["image"], observation["mission"]
        missions = [missions] if isinstance(missions, str) else missions
        named = np.array([mission_codes(mission) for mission in missions])
        arrays = image.reshape(len(named), -1), np.array(observation["direction"], ndmin=1), named
        codes = self._flatten(arrays[self._is_picture :]).reshape(*image.shape[:-3], -1)
        return {"image": image, "codes": codes} if self._is_picture else codes


def with_features(env: gymnasium.Env[Any, Any]) -> gymnasium.Env[Any, Any]:
    """A MiniGrid environment, ours or the real one, as ``make_vec_env`` shows it to a policy."""
    features = Features.of(env)
    return env if features is None else TransformObservation(env, features, features.space)
