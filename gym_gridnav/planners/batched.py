"""Experts that read a simulation's arrays, and answer for all its environments at once."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.batch.simulation import Simulation
from gym_gridnav.core.jit.compiler import helper, kernel, specialised
from gym_gridnav.core.jit.intrinsics import select

NO_PLAN = 0
# A node of a breadth-first search. What ``place`` and ``keys`` mean is up to the search.
NODE = record_type(place=np.int32, keys=np.int32, parent=np.int32, depth=np.int32, action=np.uint8)

_PLAN_STEPS = 256  # A longer plan is cut, and made again when this much is used up.
_PROGRESS = record_type(start=np.int64, length=np.int64, asked_at=np.int64)
_WORK_PER_CALL = 1 << 24  # about 50 ms, so that Ctrl-C works


class BatchExpert(ABC):
    def __init__(self, simulation: Simulation[Any, Any]) -> None:
        self.simulation = simulation

    @abstractmethod
    def __call__(self) -> Array:
        """An action for each environment. For one that has not started, any."""

    def for_state(self, state: Any) -> Any:
        """As the expert of one environment, whose simulation is this one's own."""
        self.simulation.restore(0, state)
        return self.for_first()

    def for_first(self) -> Any:
        actions = self()
        return actions.item(0) if actions.ndim == 1 else actions[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.simulation,), self.memory()

    def memory(self) -> dict[str, Any]:
        """The attributes on which later actions depend. A copy works out the others again."""
        return {}


class OneByOne(BatchExpert):
    """Asks a function of the snapshot for each environment in turn."""

    def __init__(self, simulation: Simulation[Any, Any], new_expert: Callable[[], Any]) -> None:
        super().__init__(simulation)
        self._new_expert = new_expert
        self._experts: dict[int, Callable[[Any], Any]] = {}

    def __call__(self) -> Array:
        started = np.flatnonzero(self.simulation.started).tolist()
        self._experts |= {env: self._new_expert() for env in started if env not in self._experts}
        chosen = np.array([self._experts[env](self.simulation.snapshot(env)) for env in started])
        actions = np.zeros((self.simulation.num_envs, *chosen.shape[1:]), chosen.dtype)
        actions[started] = chosen
        return actions

    def __reduce__(self) -> tuple[Any, ...]:
        return OneByOne, (self.simulation, self._new_expert), {"_experts": self._experts}


class _Plans(NamedTuple):
    progress: Record  # (envs,)
    actions: Array  # (envs, steps, agents)


class PlanFollower(BatchExpert):
    """Keeps a plan for each environment, for as long as the actions that are taken follow it.

    A new plan comes from ``quick_search(world, work, actions)``. That is compiled, fills in the
    actions, and returns their number. Where it gives ``NO_PLAN``, ``slow_search`` is asked.
    """

    quick_search: ClassVar[Callable[[Any, Any, Array], int]]

    def __init__(self, simulation: Simulation[Any, Any], work: Any = (), effort: int = 1) -> None:
        """``effort`` is the most states that a quick search visits."""
        super().__init__(simulation)
        taken = simulation.actions.reshape(simulation.num_envs, -1)
        actions = np.zeros((len(taken), _PLAN_STEPS, taken.shape[1]), np.uint8)
        self._plans = _Plans(np.zeros(len(taken), _PROGRESS), actions)
        self._envs_per_call = max(1, _WORK_PER_CALL // effort)
        fixed = (simulation.world, simulation.started, taken, self._plans, work)
        code = specialised(
            _following(type(self).quick_search), *fixed, simulation.actions.ravel(), 0, 0
        )
        self._follow = functools.partial(code, *fixed)
        simulation.world.episode["is_planned"] = False

    @abstractmethod
    def slow_search(self, env: int) -> Array | list[int]:
        """The actions of at least one step."""

    def __call__(self) -> Array:
        out, env = np.zeros(self.simulation.actions.shape, np.int64), 0
        while env < len(out):
            last = min(env + self._envs_per_call, len(out))
            if (env := self._follow(out.ravel(), env, last)) < last:
                self._keep(env, np.asarray(self.slow_search(env))[:_PLAN_STEPS])
        return out

    def _keep(self, env: int, actions: Array) -> None:
        episode = self.simulation.world.episode[env]
        self._plans.actions[env, : len(actions)] = actions.reshape(len(actions), -1)
        self._plans.progress[env] = episode["t"], len(actions), episode["t"]
        episode["is_planned"] = True


@functools.cache
def _following(search: Callable[[Any, Any, Array], int]) -> Callable[..., int]:
    def follow(
        worlds: Any,
        started: Array,
        taken: Array,
        plans: _Plans,
        work: Any,
        out: Array,
        first: int,
        last: int,
    ) -> int:
        """Answer for these environments, up to the first that has no plan; return that one."""
        agents = taken.shape[1]
        for env in range(first, last):
            if not started[env]:
                continue
            world, (progress, actions) = select(worlds, env), select(plans, env)
            t = world.episode.t
            if not (world.episode.is_planned and _is_kept(progress, actions, taken[env], t)):
                progress.start, progress.length = t, search(world, work, actions)
                world.episode.is_planned = progress.length != NO_PLAN
                if progress.length == NO_PLAN:
                    return env
            progress.asked_at = t
            for agent in range(agents):
                out[env * agents + agent] = actions[t - progress.start, agent]
        return last

    return kernel(follow, search)


@helper
def _is_kept(progress: Record, actions: Array, taken: Array, t: int) -> bool:
    if t != progress.asked_at + 1 or t - progress.start >= progress.length:
        return t == progress.asked_at
    differences = 0
    for agent in range(len(taken)):
        differences |= taken[agent] ^ actions[t - 1 - progress.start, agent]
    return differences == 0


@helper
def trace(nodes: Record, last: int, actions: Array) -> int:
    """Write the actions that lead to a node, as far as there is room; return their number."""
    length = min(nodes[last].depth, len(actions))
    while nodes[last].depth:
        if nodes[last].depth <= length:
            actions[nodes[last].depth - 1, 0] = nodes[last].action
        last = nodes[last].parent
    return length
