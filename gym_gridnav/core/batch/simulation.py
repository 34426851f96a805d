"""What a family of environments provides, and all that the Gymnasium faces know of it."""

import copy
import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from types import EllipsisType, MappingProxyType
from typing import Any, Self, cast

import numpy as np

from gym_gridnav.core.arrays import Array, record_reader
from gym_gridnav.core.batch.actions import ContinuousActions, DiscreteActions
from gym_gridnav.core.batch.flattening import Flattener
from gym_gridnav.core.batch.levels import Levels
from gym_gridnav.core.batch.loop import OBSERVE, OUTCOME, RESET, Rules, Stepper, batch_kernel
from gym_gridnav.core.batch.parts import Part
from gym_gridnav.core.batch.snapshot import NO_LEVEL, Snapshot
from gym_gridnav.core.errors import SettingError, StateError
from gym_gridnav.core.jit.compiler import specialised
from gym_gridnav.core.limits import check_memory
from gym_gridnav.core.scene import Scene


class Simulation[Config, State: Snapshot](ABC):
    """A batch of environments of one family. A subclass is built as ``cls(config, num_envs)``."""

    state_type: type[State]
    # The checks of the fields of ``world.settings`` that ``reset(options=...)`` may change.
    reset_options: Mapping[str, Callable[[Any], Any]] = MappingProxyType({})
    # The world's arrays that a level need not fill, because the rules work them out again.
    caches: tuple[str, ...] = ()
    levels: Levels | None = None
    flattener: Flattener | None = None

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
        batch: Self = cast(Any, type(self))(self.config, num_envs)
        batch.extend(self.levels and self.levels.resized(num_envs), self.flattener)
        return batch

    def extend(self, levels: Levels | None, flattener: Flattener | None) -> None:
        """Before the first step: start from these levels, and give flat observations."""
        if flattener is not None:
            check_memory(self.num_envs * flattener.bytes, "one flat observation")
            self.flattener = flattener
        if levels is not None:
            vars(self).pop("advance", None)
            self.levels, self.reset_options = levels, {"level": levels.checked_option}
            self.info_arrays = {**self.info_arrays, "level": levels.current}
            self.info_keys = (*self.info_keys, "level")
            self.results.append(levels.current)

    def level_set(self) -> Levels:
        if self.levels is None:
            raise SettingError("this needs an environment that was made with levels=")
        return self.levels

    def settle(self, env: int) -> None:  # noqa: B027 - most families need nothing
        """Make a restored state fit to be the first of an episode, with all that ``info`` says."""

    def level_arrays(self) -> list[Array]:
        """The arrays that hold an episode. Some may turn out to be shared by the whole batch."""
        others = ("settings", "rng", "scratch", *self.caches)
        fields = [value for name, value in self.world._asdict().items() if name not in others]
        return [x for field in fields for x in (field if isinstance(field, tuple) else [field])]

    def new_observations(self) -> tuple[Array, ...]:
        return tuple([np.empty(shape, dtype) for shape, dtype in self._layout])

    def observation_of(self, arrays: tuple[Array, ...], env: int | EllipsisType) -> Any:
        """What users get from ``new_observations()``: one environment's share, or ``...``."""
        if self.flattener is not None:
            return self.flattener(arrays)[env]
        if len(arrays) == 1:
            return arrays[0][env]
        parts: Any = {name: each[env] for name, each in zip(self._part_names, arrays)}  # noqa: B905
        for name, choices in self.choices:
            chosen = choices[parts[name][..., 0]]
            is_texts = env is ... and choices.dtype == object  # Gymnasium batches them as a tuple.
            parts[name] = tuple(chosen.tolist()) if is_texts else chosen
        return parts

    def each_observation(self, arrays: tuple[Array, ...]) -> Iterable[Any]:
        if self.flattener is not None:
            return self.flattener(arrays)
        return [self.observation_of(arrays, row) for row in range(len(arrays[0]))]

    def observe_all(self, env: int) -> tuple[Array, ...]:
        """``new_observations()`` with one environment's share filled in."""
        self.commands[env] = OBSERVE
        self.advance(arrays := self.new_observations(), env, env + 1)
        return arrays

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
        advance = functools.partial(code, *fixed)
        if self.levels is None:
            return advance
        return self.levels.before(advance, self.commands, world.rng, self.level_arrays())

    def seed(self, env: int, generator: np.random.Generator, seed: int | None = None) -> None:
        """``seed`` is the one that made the generator, if that is known."""
        self.world.rng[env] = generator.bit_generator.random_raw()
        self.started[env] = True
        if self.levels is not None:
            self.levels.rewind(env, env if seed is None else seed)

    def take_over(self, other: Simulation[Any, Any], envs: Array) -> None:
        """The next episodes of some of another batch's environments take place here."""
        self.world.rng[envs], self.started[envs] = other.world.rng[envs], other.started[envs]
        other.started[envs] = False
        if self.levels is not None and other.levels is not None:
            self.levels.current[envs] = other.levels.current[envs]

    def restore(self, env: int, state: State) -> None:
        """Load a snapshot, or raise ``StateError`` and change nothing."""
        if not isinstance(state, self.state_type):
            raise StateError(f"expected a {self.state_type.__name__}, not a {type(state).__name__}")
        state = self._restore(env, state)
        episode = self.world.episode[env]
        episode["t"], episode["terminated"] = state.t, state.terminated
        episode["truncated"] = not state.terminated and state.t >= self.max_steps
        episode["is_planned"], self.world.rng[env] = False, state.rng
        if self.levels is not None:
            self.levels.current[env] = state.level if state.level < self.levels.count else NO_LEVEL
        self.started[env] = True

    @functools.cached_property
    def max_steps(self) -> int:
        return int(self.world.settings["max_steps"][0])

    @contextmanager
    def overriding(self, values: Mapping[str, Any]) -> Iterator[None]:
        """Apply checked reset options to the resets made inside the block."""
        # A level leaves nothing for the other options to decide.
        target: Any = self.world.settings if self.levels is None else self.levels.wanted
        usual = target.copy()
        try:
            for name, value in values.items():
                target[name if self.levels is None else ...] = value
            yield
        finally:
            target[:] = usual

    def _snapshot_with(self, env: int, **fields: Any) -> State:
        """From the family's own fields."""
        t, _, terminated = self.read_episode(env * self.world.episode.itemsize)[:3]
        level = NO_LEVEL if self.levels is None else self.levels.current.item(env)
        basics = {"t": t, "terminated": terminated, "rng": self.world.rng.item(env), "level": level}
        return self.state_type.of_fields(basics | fields).drawn_by(self._scene_of)

    def _scene_of(self, state: State) -> Scene:
        (other := self.resized(1)).restore(0, state)
        return other.scene(0)

    def __reduce__(self) -> tuple[Any, ...]:
        # Going through snapshots keeps pickles small, and gives the kernels freshly made arrays.
        states = {int(env): self.snapshot(int(env)) for env in np.flatnonzero(self.started)}
        return type(self), (self.config, self.num_envs), (self.levels, self.flattener, states)

    def __setstate__(
        self, stored: tuple[Levels | None, Flattener | None, dict[int, State]]
    ) -> None:
        levels, flattener, states = stored
        self.extend(levels, flattener)
        for env, state in states.items():
            self.restore(env, state)
