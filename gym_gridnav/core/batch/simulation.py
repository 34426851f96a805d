"""What a family of environments provides, and all that the Gymnasium faces know of it."""

import copy
import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import EllipsisType, MappingProxyType
from typing import Any, Generic, NamedTuple, Self, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core.arrays import Array, record_reader
from gym_gridnav.core.batch.actions import ContinuousActions, DiscreteActions
from gym_gridnav.core.batch.loop import OBSERVE, OUTCOME, RESET, Rules, batch_kernel
from gym_gridnav.core.batch.snapshot import Snapshot
from gym_gridnav.core.errors import SettingError, StateError
from gym_gridnav.core.jit.compiler import specialised
from gym_gridnav.core.limits import check_memory
from gym_gridnav.core.scene import Scene

Config = TypeVar("Config")
State = TypeVar("State", bound=Snapshot)
Stepper: TypeAlias = Callable[[tuple[Array, ...], int, int], None]


class Part(NamedTuple):
    """One array of an observation. An observation of several parts is a dict by ``name``."""

    name: str
    shape: tuple[int, ...]
    dtype: type[np.generic]
    high: ArrayLike
    low: ArrayLike = 0
    binary: bool = False  # a MultiBinary rather than a Box
    choices: Array | None = None  # The array holds only an index, and users get one of these.

    @classmethod
    def one_of(cls, name: str, choices: range | tuple[str, ...]) -> "Part":
        """A number from 0 up, or a text."""
        values = np.array(choices, np.int64 if isinstance(choices, range) else object)
        return cls(name, (1,), np.int64, len(choices) - 1, choices=values)


class Simulation(ABC, Generic[Config, State]):
    """A batch of environments of one family. A subclass is built as ``cls(config, num_envs)``."""

    state_type: type[State]
    # The checks of the fields of ``world.settings`` that ``reset(options=...)`` may change.
    reset_options: Mapping[str, Callable[[Any], Any]] = MappingProxyType({})

    def __init__(
        self,
        config: Config,
        world: Any,
        rules: Rules,
        parts: tuple[Part, ...],
        action_set: DiscreteActions | ContinuousActions,
        info_arrays: Mapping[str, Array] = MappingProxyType({}),
    ) -> None:
        """``info_arrays`` are live views of ``world``."""
        self.config, self.world, self.parts, self.action_set = config, world, parts, action_set
        self.num_envs = len(world.episode)
        self.info_scalars: tuple[str, ...] = world.episode.dtype.names[len(OUTCOME) :]
        self.info_arrays, self.read_episode = info_arrays, record_reader(world.episode)
        self.info_keys = (*self.info_scalars, *info_arrays)
        # Live views of the rewards, the two flags and the values of ``info_keys``.
        fields = ("reward", "terminated", "truncated", *self.info_scalars)
        self.results = [*(world.episode[field] for field in fields), *info_arrays.values()]
        self.commands = np.full(self.num_envs, RESET, np.uint8)
        self.actions: Array = np.zeros((self.num_envs, *action_set.shape), action_set.dtype)
        self.started = np.zeros(self.num_envs, np.bool_)
        self._kernel = batch_kernel(rules)
        self._part_names = [part.name for part in parts]
        self.choices = [(part.name, part.choices) for part in parts if part.choices is not None]
        self._layout = [((self.num_envs, *part.shape), np.dtype(part.dtype)) for part in parts]
        size = sum(math.prod(shape) * dtype.itemsize for shape, dtype in self._layout)
        self.observation_bytes = size
        check_memory(size, "one observation")

    @abstractmethod
    def snapshot(self, env: int) -> State: ...

    @abstractmethod
    def _restore(self, env: int, state: State) -> State:
        """Check ``state``, then load the family's own fields; return the checked state."""

    @abstractmethod
    def scene(self, env: int) -> Scene: ...

    def text(self, env: int) -> str:
        raise SettingError("only worlds of cells can be shown as text")

    def action_masks(self) -> Array:
        """Booleans of shape (envs, ..., actions): false where an action is known to be futile."""
        raise SettingError("only discrete actions have masks")

    def resized(self, num_envs: int) -> Self:
        """A new batch with the same settings."""
        return cast(Any, type(self))(self.config, num_envs)

    def new_observations(self) -> tuple[Array, ...]:
        return tuple([np.empty(shape, dtype) for shape, dtype in self._layout])

    def observation_of(self, arrays: tuple[Array, ...], env: int | EllipsisType) -> Any:
        """What users get from ``new_observations()``: one environment's share, or ``...``."""
        if len(arrays) == 1:
            return arrays[0][env]
        parts: Any = {name: each[env] for name, each in zip(self._part_names, arrays)}  # noqa: B905
        for name, choices in self.choices:
            chosen = choices[parts[name][..., 0]]
            is_texts = env is ... and choices.dtype == object  # Gymnasium batches them as a tuple.
            parts[name] = tuple(chosen.tolist()) if is_texts else chosen
        return parts

    def observe(self, env: int) -> Any:
        self.commands[env] = OBSERVE
        self.advance(arrays := self.new_observations(), env, env + 1)
        return self.observation_of(arrays, env)

    @functools.cached_property
    def advance(self) -> Stepper:
        """Run ``commands[first:last]`` with ``actions``, filling ``new_observations()``."""
        return self._stepper(self.world)

    def new_stepper(self) -> Stepper:
        """Another ``advance``, with scratch space of its own, for another thread."""
        return self._stepper(self.world._replace(scratch=copy.deepcopy(self.world.scratch)))

    def _stepper(self, world: Any) -> Stepper:
        fixed = (world, self.commands, self.actions)
        code = specialised(self._kernel, *fixed, self.new_observations(), 0, 0)
        return functools.partial(code, *fixed)

    def seed(self, env: int, generator: np.random.Generator) -> None:
        self.world.rng[env] = generator.bit_generator.random_raw()
        self.started[env] = True

    def restore(self, env: int, state: State) -> None:
        """Load a snapshot, or raise ``StateError`` and change nothing."""
        if not isinstance(state, self.state_type):
            raise StateError(f"expected a {self.state_type.__name__}, not a {type(state).__name__}")
        state = self._restore(env, state)
        episode = self.world.episode[env]
        episode["t"], episode["terminated"] = state.t, state.terminated
        episode["truncated"] = not state.terminated and state.t >= self.max_steps
        self.world.rng[env] = state.rng
        self.started[env] = True

    @functools.cached_property
    def max_steps(self) -> int:
        return int(self.world.settings["max_steps"][0])

    @contextmanager
    def overriding(self, values: Mapping[str, Any]) -> Iterator[None]:
        """Apply checked reset options to the resets made inside the block."""
        settings = self.world.settings
        usual = settings.copy()
        try:
            for name, value in values.items():
                settings[name] = value
            yield
        finally:
            settings[:] = usual

    def _basics(self, env: int) -> dict[str, Any]:
        """The fields that every snapshot has."""
        t, _, terminated = self.read_episode(env * self.world.episode.itemsize)[:3]
        return {"t": t, "terminated": terminated, "rng": self.world.rng.item(env)}

    def __reduce__(self) -> tuple[Any, ...]:
        # Going through snapshots keeps pickles small, and gives the kernels freshly made arrays.
        states = {int(env): self.snapshot(int(env)) for env in np.flatnonzero(self.started)}
        return type(self), (self.config, self.num_envs), states

    def __setstate__(self, states: Mapping[int, State]) -> None:
        for env, state in states.items():
            self.restore(env, state)
