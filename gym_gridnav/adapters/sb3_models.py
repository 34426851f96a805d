"""A saved Stable-Baselines3 model as a policy, once it is known to fit the environment."""

import importlib
import importlib.util
import io
import itertools
import math
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from gym_gridnav.adapters import sb3_files
from gym_gridnav.adapters.features import Features
from gym_gridnav.adapters.sb3_files import ADVICE, Layer, parts_of
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import FileFormatError, MissingExtraError
from gym_gridnav.envs.engine.spaces import one_agents_view
from gym_gridnav.envs.policies import Env
from gym_gridnav.sim.mapf import intent
from gym_gridnav.sim.mapf.observe import view_planes

# A saved VecNormalize, or False for the user's word that observations were not normalised.
type Normalizer = bytes | Literal[False] | None

_SETTINGS = "give the settings of its training, such as observation, obs_radius and motion"
_NORMALIZER = "give the file from VecNormalize.save as vec_normalize (--vec_normalize)"


class SavedModel:
    """A PPO, A2C, DQN or MaskablePPO ``.zip`` for one environment. Only ``policy`` needs torch."""

    def __init__(self, contents: bytes, env: Env, normalizer: Normalizer = None) -> None:
        self._env, self._model = env, sb3_files.read_model(contents)
        if importlib.util.find_spec(self._model.family.partition(".")[0]) is None:
            raise MissingExtraError.needed_for("A saved model", "sb3")
        self._statistics = {}
        if isinstance(normalizer, bytes):
            self._statistics = sb3_files.read_statistics(normalizer)
        self._features = features = Features.of(env)
        seen, actions = features.space if features else env.observation_space, env.action_space
        trained_actions = self._model.action_space
        is_for_one = isinstance(trained_actions, spaces.Discrete)
        if is_for_one and isinstance(actions, spaces.MultiDiscrete):  # a shared policy
            seen, actions = one_agents_view(seen), spaces.Discrete(actions.nvec[0])
        self._seen, self._trained = parts_of(seen), parts_of(self._model.observation_space)
        if self._seen.keys() != self._trained.keys():
            raise FileFormatError(f"the model was trained on another observation: {_SETTINGS}")
        self._arrange = {key: _arranger(self._seen[key], self._trained[key]) for key in self._seen}
        if actions != trained_actions:
            raise FileFormatError(
                f"the model's actions are {trained_actions}, not {actions}: {_SETTINGS}"
            )
        self._check_normalizer(normalizer)

    def policy(self, seed: int) -> Callable[[Any], Any]:
        """A function of the observation, which samples as the model did in training."""
        import torch

        network, period, steps = self._network(), self._model.noise_period, itertools.count()
        torch.set_num_threads(1)
        torch.manual_seed(seed)

        def act(observation: Any) -> Any:
            if period and next(steps) % period == 0:
                network.reset_noise()
            masks = {}
            if self._model.family == sb3_files.MASKABLE:
                masks["action_masks"] = self._env.get_wrapper_attr("action_masks")()
            return np.asarray(network.predict(self._as_in_training(observation), **masks)[0])

        return act

    def _network(self) -> Any:
        import torch

        model = self._model
        weights = torch.load(io.BytesIO(model.weights), "cpu", weights_only=True)
        kind = "Cnn" if any(".cnn." in name for name in weights) else "Mlp"
        kind = "MultiInput" if isinstance(model.observation_space, spaces.Dict) else kind
        options = {
            name: _layer_class(value) if isinstance(value, Layer) else value
            for name, value in model.options.items()
        }
        network = getattr(importlib.import_module(model.family), f"{kind}Policy")(
            model.observation_space, model.action_space, lambda _: 0, **options
        )
        network.load_state_dict(weights)
        return network

    def _as_in_training(self, observation: Any) -> Any:
        observation = self._features(observation) if self._features else observation
        parts = {key: self._arrange[key](part) for key, part in parts_of(observation).items()}
        for key, statistics in self._statistics.items():
            parts[key] = statistics.normalize(parts[key])
        return parts.get(None, parts)

    def _check_normalizer(self, normalizer: Normalizer) -> None:
        """A model does not say whether it saw normalised values, but it keeps the last ones."""
        model = self._model
        changed = {key for key, values in model.last_seen.items() if not self._is_raw(key, values)}
        if changed and not model.kept_originals:
            raise FileFormatError(f"the model was trained on rescaled observations; {ADVICE}")
        if changed and not normalizer:
            raise FileFormatError(
                f"the model was trained on normalised observations: {_NORMALIZER}"
            )
        fits = all(
            key in self._trained and statistics.mean.shape == self._trained[key].shape
            for key, statistics in self._statistics.items()
        )
        is_unwanted = self._statistics and model.last_seen and not model.kept_originals
        if not fits or is_unwanted or changed - self._statistics.keys():
            raise FileFormatError("vec_normalize is not the one that the model was trained with")
        would_show = model.last_seen and all(map(_shows_normalising, self._seen.values()))
        if normalizer is None and model.kept_originals and not would_show:
            raise FileFormatError(
                f"the model may have been trained on normalised observations: {_NORMALIZER}, "
                "or vec_normalize=False (--vec_normalize false) if it was not"
            )

    def _is_raw(self, key: str | None, values: Array) -> bool:
        seen, trained = self._seen[key], self._trained[key]
        has_fractions = seen.dtype.kind != "f" and (values % 1).any()
        has_negatives = _shows_normalising(seen) and (values < 0).any()
        is_too_high = isinstance(trained, spaces.Box) and (values > trained.high).any()
        return not (has_fractions or has_negatives or is_too_high)


def view_settings(contents: bytes) -> dict[str, Any]:
    """The MAPF settings that give the view which a saved model takes, as far as its shape tells."""
    model = sb3_files.read_model(contents)
    if (model.observation_space.shape or ())[-1:] == (intent.SIZE,):
        return {"observation": "intent"}
    *_, planes, height, width = 0, 0, 0, *(model.observation_space.shape or ())
    actions = np.max(getattr(model.action_space, "nvec", getattr(model.action_space, "n", 0)))
    kinds = {view_planes(kind, int(actions) - 1): kind for kind in ("local", "guided")}
    if planes not in kinds or height != width or height % 2 == 0:
        return {}
    return {"observation": kinds[planes], "obs_radius": height // 2}


def _shows_normalising(space: spaces.Space[Any]) -> bool:
    """Normalised values lie around 0, so they stand out where no value is negative."""
    return not isinstance(space, spaces.Box) or bool((space.low >= 0).all())


def _arranger(seen: Any, trained: Any) -> Callable[[Array], Array]:
    """What gives a part of the observation, or a row of them, the shape that it had in training."""
    shape = seen.shape
    is_image = isinstance(seen, spaces.Box) and len(shape) == 3 and (seen.high == 255).all()
    if trained.shape == shape:
        return lambda values: values
    if is_image and trained.shape == (shape[2], *shape[:2]):
        return lambda values: np.moveaxis(values, -1, -3)
    if trained.shape == (math.prod(shape),):
        return lambda values: values.reshape(*values.shape[: -len(shape)], -1)
    stacked = ""
    frames, rest = divmod(math.prod(trained.shape), math.prod(shape))
    if frames > 1 and not rest:
        stacked = f". If it was trained on {frames} stacked frames, {ADVICE}"
    raise FileFormatError(
        f"the model takes observations of shape {trained.shape}, not {shape}: {_SETTINGS}{stacked}"
    )


def _layer_class(layer: Layer) -> type:
    import torch

    found = getattr(importlib.import_module(layer.module), layer.name, None)
    if not (isinstance(found, type) and issubclass(found, torch.nn.Module)):
        raise FileFormatError(f"the model needs the layer {layer.name}, which {layer.module} lacks")
    return found
