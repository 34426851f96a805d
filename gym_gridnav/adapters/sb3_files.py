"""The files that Stable-Baselines3 saves, read without running the code that they may hold."""

import base64
import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from gym_gridnav.adapters import inert
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import FileFormatError, GridnavError

ADVICE = "load it yourself and pass module:function instead"
MASKABLE = "sb3_contrib.ppo_mask.policies"
# From the module of a saved policy's class to the one that has it by the usual names.
_FAMILIES = {
    "stable_baselines3.common.policies": "stable_baselines3.ppo.policies",
    "stable_baselines3.dqn.policies": "stable_baselines3.dqn.policies",
    "sb3_contrib.common.maskable.policies": MASKABLE,
}
_LAYER_MODULES = (
    "torch.nn.modules.activation",
    "torch.nn.modules.linear",
    "stable_baselines3.common.torch_layers",
)

type Parts = dict[str | None, Any]  # A Dict's parts by key; anything else is the one part, None.


class Layer(NamedTuple):
    """A class of PyTorch or Stable-Baselines3 that a policy is built with."""

    module: str
    name: str


class Model(NamedTuple):
    family: str
    options: dict[str, Any]  # for the policy's class
    weights: bytes
    observation_space: spaces.Space[Any]
    action_space: spaces.Space[Any]
    noise_period: int | None  # gSDE's steps between draws of the noise
    last_seen: Parts  # what the policy was last given in training, if that was kept
    kept_originals: bool  # as it does under VecNormalize, and DQN always


class Statistics(NamedTuple):
    """Of one part of the observation, from a ``VecNormalize``."""

    mean: Array
    deviation: Array
    limit: float

    def normalize(self, values: Array) -> Array:
        scaled = (values - self.mean) / self.deviation
        return np.clip(scaled, -self.limit, self.limit).astype(np.float32)


def parts_of(whole: Any) -> Parts:
    return dict(whole.items()) if isinstance(whole, dict | spaces.Dict) else {None: whole}


def read_model(contents: bytes) -> Model:
    with _expecting("the model is not one that Stable-Baselines3 saved"):
        with zipfile.ZipFile(io.BytesIO(contents)) as archive:
            data, weights = json.loads(archive.read("data")), archive.read("policy.pth")
        if (module := data["policy_class"]["__module__"]) not in _FAMILIES:
            raise FileFormatError(
                f"the model's policy is from {module}, and only those of PPO, A2C, DQN and "
                f"MaskablePPO are read; {ADVICE}"
            )
        options = {
            name: _option(name, value)
            for name, value in _stored(data["policy_kwargs"]).items()
            if not name.startswith("optimizer_")  # These matter only in training.
        }
        noise_period = None
        if data.get("use_sde"):
            options["use_sde"] = True
            noise_period = (
                data["sde_sample_freq"] if data["sde_sample_freq"] > 0 else data["n_steps"]
            )
        last_seen = _stored(data["_last_obs"])
        return Model(
            _FAMILIES[module],
            options,
            weights,
            _space(_stored(data["observation_space"])),
            _space(_stored(data["action_space"])),
            noise_period,
            {key: inert.as_array(part) for key, part in _stored_parts(last_seen).items()},
            data["_last_original_obs"] is not None,
        )


def read_statistics(contents: bytes) -> dict[str | None, Statistics]:
    """For each part of the observation that a saved ``VecNormalize`` normalises."""
    with _expecting("vec_normalize is not a file that VecNormalize.save wrote"):
        stored = inert.read(contents)
        if not stored.origin.startswith("stable_baselines3."):
            raise FileFormatError(f"vec_normalize holds a {stored.origin}; {ADVICE}")
        state = stored.state
        epsilon, limit = (float(inert.as_array(state[name])) for name in ("epsilon", "clip_obs"))
        return {
            key: Statistics(
                inert.as_array(part.state["mean"]),
                np.sqrt(inert.as_array(part.state["var"]) + epsilon),
                limit,
            )
            for key, part in _stored_parts(state["obs_rms"] if state["norm_obs"] else None).items()
        }


@contextmanager
def _expecting(complaint: str) -> Iterator[None]:
    try:
        yield
    except GridnavError:
        raise
    except Exception as error:  # A damaged archive or pickle can raise nearly anything.
        raise FileFormatError(f"{complaint} ({type(error).__name__}: {error})") from None


def _stored(entry: Any) -> Any:
    """What JSON cannot hold is stored as a pickle."""
    if isinstance(entry, dict) and ":serialized:" in entry:
        return inert.read(base64.b64decode(entry[":serialized:"]))
    return entry


def _stored_parts(value: Any) -> Parts:
    if value is None:
        return {}
    is_dict = type(value) is dict or value.origin == "collections.OrderedDict"
    return dict(value) if is_dict else {None: value}


def _option(name: str, value: Any) -> Any:
    if type(value) is dict:
        return {key: _option(name, each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_option(name, each) for each in value]
    if not hasattr(value, "origin"):
        return value
    module, _, own_name = value.origin.rpartition(".")
    if isinstance(value, type) and module in _LAYER_MODULES:
        return Layer(module, own_name)
    if module.startswith("numpy."):
        return inert.as_array(value).tolist()
    raise FileFormatError(f"the model's {name} is code that would need unpickling; {ADVICE}")


def _space(stored: inert.StandIn) -> spaces.Space[Any]:
    state = stored.state
    match stored.origin.rpartition(".")[2]:
        case "Dict":  # in the stored order, which is that of the network's inputs
            return spaces.Dict([(key, _space(part)) for key, part in state["spaces"].items()])
        case "Box":
            low, high = inert.as_array(state["low"]), inert.as_array(state["high"])
            return spaces.Box(low, high, dtype=low.dtype.type)
        case "MultiBinary":
            return spaces.MultiBinary(_option("n", state["n"]))
        case "Discrete":
            count, start = (int(inert.as_array(state[name])) for name in ("n", "start"))
            return spaces.Discrete(count, start=start)
        case "MultiDiscrete":
            return spaces.MultiDiscrete(inert.as_array(state["nvec"]))
    raise FileFormatError(f"the model has a space of the class {stored.origin}; {ADVICE}")
