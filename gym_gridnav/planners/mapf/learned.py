"""A decentralised MAPF policy: a small network that each agent applies to its own view."""

import copy
import functools
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import SettingError
from gym_gridnav.io.files import PathLike
from gym_gridnav.io.networks import load_layers, save_layers
from gym_gridnav.sim.mapf import intent
from gym_gridnav.sim.mapf.intent_views import IntentViews

_CHOICES = 5
_thread_pools = functools.cache(ThreadpoolController)


class LearnedPolicy:
    """Turns views of ``observation="intent"`` into actions, for one team or a batch.

    Args:
        layers: a saved policy's ``.npz``; or each layer's weights, of shape (outputs, inputs), and
            biases. There is a ReLU between layers, and the last gives the logits of the five
            choices. By default it is the policy that comes with the package.
        seed: of its draws from those logits.
    """

    def __init__(
        self,
        layers: PathLike | Iterable[tuple[ArrayLike, ArrayLike]] | None = None,
        seed: int | None = None,
    ) -> None:
        layers = Path(__file__).with_suffix(".npz") if layers is None else layers
        self.layers = _checked(
            load_layers(layers) if isinstance(layers, str | os.PathLike) else layers
        )
        self._rng = np.random.default_rng(None if seed is None else checks.seed(seed))

    def __call__(self, observation: ArrayLike) -> Array:
        views = IntentViews(observation)
        busy, choices = views.is_busy, np.zeros(views.array.shape[:-1], np.int64)
        values = views.array[busy].astype(np.float32)
        # Threads gain little here, and those of a sweep's workers would fight over the cores.
        with _thread_pools().limit(limits=1, user_api="blas"):
            for index, (weight, bias) in enumerate(self.layers):
                values = (np.maximum(values, 0) if index else values) @ weight.T + bias
        noisy = values + self._rng.gumbel(size=values.shape)
        choices[busy] = np.where(views.allowed[busy], noisy, -np.inf).argmax(axis=-1)
        return views.actions(choices)

    def seeded(self, seed: int | None) -> Self:
        """A copy with draws of its own."""
        other = copy.copy(self)
        other._rng = np.random.default_rng(seed)
        return other

    def save(self, path: PathLike) -> None:
        """Write the layers as a ``.npz``. They take half the room if float16 holds them exactly."""
        with np.errstate(over="ignore"):
            halves = [(x.astype(np.float16), y.astype(np.float16)) for x, y in self.layers]
        pairs = zip(sum(halves, ()), sum(self.layers, ()), strict=True)
        save_layers(path, halves if all(np.array_equal(*x) for x in pairs) else self.layers)


def loaded(policy: Any) -> Any:
    """The policy that "learned" or a ``.npz`` stands for. Anything else is returned as it is."""
    if policy == "learned":
        return LearnedPolicy()
    return LearnedPolicy(policy) if str(policy).lower().endswith(".npz") else policy


def _checked(given: Iterable[tuple[ArrayLike, ArrayLike]]) -> list[tuple[Array, Array]]:
    layers, width = [], intent.SIZE
    for index, layer in enumerate(given):
        name = f"layer {index} of the policy"
        weight, bias = (checks.finite(name, checks.numeric_array(name, x)) for x in layer)
        if bias.ndim != 1 or weight.shape != (len(bias), width):
            shapes = f"weights of shape {weight.shape} and biases of shape {bias.shape}"
            raise SettingError(f"{name} gets {width} inputs, but has {shapes}")
        layers.append((weight.astype(np.float32), bias.astype(np.float32)))
        width = len(bias)
    if width != _CHOICES:
        raise SettingError(f"the policy's last layer must have {_CHOICES} outputs, not {width}")
    return layers
