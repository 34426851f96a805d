"""One episode or one plan of a sweep."""

import functools
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any, NamedTuple

import numpy as np

from gym_gridnav.adapters.sb3_models import SavedModel
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import StateError
from gym_gridnav.core.grid.distances import distances_from
from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.envs.engine.base import NavigationEnv
from gym_gridnav.envs.mapf import MAPFEnv
from gym_gridnav.envs.policies import Env, actor_for
from gym_gridnav.evaluation.contestants import Contestant
from gym_gridnav.evaluation.digests import digest_of
from gym_gridnav.evaluation.programs import Program
from gym_gridnav.evaluation.stopwatch import Times, stopwatch
from gym_gridnav.evaluation.tasks import Task
from gym_gridnav.planners.mapf import solver
from gym_gridnav.planners.mapf.lacam import SOLVED
from gym_gridnav.sim.mapf.config import RESPAWN, MAPFConfig
from gym_gridnav.sim.mapf.problem.instance import MAPFInstance
from gym_gridnav.sim.mapf.problem.validate import validate_paths

type Figures = dict[str, Any]

_MAPF_FIGURES = ("share_on_goal", "sum_of_costs", "makespan", "throughput")
_MOST_SEARCHED_CELLS = 10**10  # agents × cells, for a lower bound


class Alarm(NamedTuple):
    """Asks the sweep to end this worker after so long, and to record these figures."""

    seconds: float | None  # None calls it off.
    figures: Figures


def run_case(
    contestant: Contestant,
    task: Task,
    seed: int,
    set_alarm: Callable[[Alarm], None] = lambda _: None,
) -> Figures:
    """The figures of a case. Whatever goes wrong is its result too."""
    facts: Figures = {}
    try:
        with closing(task.make_for(contestant)) as env:
            observation, _ = env.reset(seed=seed)
            facts = _facts_of(env.unwrapped)
            if contestant.planner is None:
                return facts | _play(contestant, env, observation, seed)
            return facts | _plan(contestant, env.unwrapped, seed, facts, set_alarm)
    except Exception as error:
        return facts | failure(f"{type(error).__name__}: {error}")


def failure(cause: str) -> Figures:
    return {"status": "failed", "success": 0, "error": " ".join(cause.split())[:500]}


def _facts_of(env: Any) -> Figures:
    """What tells this instance from others, and its lower bound."""
    if not isinstance(env, NavigationEnv):
        return {}
    state = env.state
    facts: Figures = {}
    with suppress(StateError):  # A user's game may hold what cannot be stored.
        facts["instance"] = digest_of(state.start_digest())
    if isinstance(env, MAPFEnv):
        config = env.config
        if config.on_goal == RESPAWN and config.goal_sequences is None:
            facts["instance"] = digest_of([facts["instance"], state.goal_seed])
        if config.on_goal != RESPAWN and len(state.pos) * state.grid.size <= _MOST_SEARCHED_CELLS:
            terrain = Terrain.of(state.grid, config.directions, not config.strict_diagonals)
            pairs = terrain.cells_at(np.stack([state.pos, state.goals], axis=1)).tolist()
            lengths = (distances_from(terrain.exits[0], terrain.stride, x)[y] for x, y in pairs)
            facts["lower_bound"] = sum(map(int, lengths))
    return facts


def _play(contestant: Contestant, env: Env, observation: Any, seed: int) -> Figures:
    policy, ours = contestant.policy, env.unwrapped
    if isinstance(policy, bytes):
        act = SavedModel(policy, env, contestant.normalizer).policy(seed)
    else:
        act = actor_for(env, policy or "", seed)
    is_mapf, chance = isinstance(ours, MAPFEnv), _chance_of(ours)
    total, steps, collisions, ended = 0.0, 0, 0, False
    with stopwatch() as times:
        while not ended:
            observation, reward, terminated, truncated, info = env.step(act(observation))
            total, steps, ended = total + float(reward), steps + 1, terminated or truncated
            if is_mapf:
                collisions += int((info["vertex_collisions"] | info["edge_collisions"]).sum())
    figures: Figures = {key: info[key] for key in _MAPF_FIGURES if key in info}
    figures |= {"return": total, "steps": steps, **times}
    if is_mapf:
        figures["collisions"] = collisions
    if _chance_of(ours) != chance:  # Chance had a say on the way, so the start does not tell all.
        figures["instance"] = digest_of(repr(chance))
    success = int(info["is_success"]) if "is_success" in info else None  # Others' may not say.
    return {"status": "ok", "success": success, **figures}


def _chance_of(env: Any) -> Any:
    return env.state.rng if isinstance(env, NavigationEnv) else None


def _plan(
    contestant: Contestant, env: Any, seed: int, facts: Figures, set_alarm: Callable[[Alarm], None]
) -> Figures:
    state, config, allowed = env.state, env.config, contestant.allowed_seconds
    instance = MAPFInstance(
        state.grid, state.pos, state.goals, strict_diagonals=config.strict_diagonals
    )
    if isinstance(contestant.planner, Program):
        answer, times = contestant.planner.run(instance, seed, contestant.time_limit, allowed)
    else:
        solver.compile_now(refine=True)  # A user's function may call it too.
        late = _judge("timeout", instance, config) | {"seconds": allowed}
        set_alarm(Alarm(allowed, facts | late))
        answer, times = _call(contestant, instance, config, seed)
        set_alarm(Alarm(None, {}))
    is_late = allowed is not None and times["seconds"] > allowed
    return _judge("timeout" if is_late else answer, instance, config) | times


def _call(
    contestant: Contestant, instance: MAPFInstance, config: MAPFConfig, seed: int
) -> tuple[Array | str, Times]:
    with stopwatch() as times:
        if callable(contestant.planner):
            answer = contestant.planner(instance)
        else:
            answer = _solve(contestant, instance, config, seed)
    paths = getattr(answer, "paths", answer)
    return getattr(answer, "status", "unsolved") if paths is None else np.asarray(paths), times


def _solve(
    contestant: Contestant, instance: MAPFInstance, config: MAPFConfig, seed: int
) -> solver.Solution:
    """Within the step limit. If that fails, a longer plan still brings some agents home."""
    solve = functools.partial(
        solver.solve,
        instance,
        motion=config.directions,
        seed=seed,
        max_iterations=contestant.max_iterations,
        strict_diagonals=config.strict_diagonals,
    )
    start, seconds = time.perf_counter(), contestant.time_limit
    solution = solve(seconds, max_makespan=config.max_steps)
    if solution.status == SOLVED or config.max_steps is None:
        return solution
    # Even with no time left, there is the grace.
    return solve(seconds and max(seconds / 20, start + seconds - time.perf_counter()))


def _judge(answer: Array | str, instance: MAPFInstance, config: MAPFConfig) -> Figures:
    """The figures of a plan, or of a status that says why there is none."""
    standing_still = instance.starts[None]
    if isinstance(answer, str):
        return {"status": answer, "success": 0, **_as_episode(standing_still, instance, config)}
    rules = {"connectivity": config.directions, "strict_diagonals": config.strict_diagonals}
    verdict = validate_paths(instance.grid, answer, instance.starts, instance.goals, **rules)  # type: ignore[arg-type]
    figures = {"collisions": verdict["num_vertex_collisions"] + verdict["num_edge_collisions"]}
    if error := verdict["first_error"]:
        return _judge("invalid", instance, config) | figures | {"error": error["message"]}
    is_too_long = config.max_steps is not None and verdict["makespan"] > config.max_steps
    figures |= {"sum_of_costs": verdict["sum_of_costs"], "makespan": verdict["makespan"]}
    outcome = {"status": "too long" if is_too_long else "ok", "success": int(not is_too_long)}
    return outcome | figures | _as_episode(answer, instance, config)


def _as_episode(paths: Array, instance: MAPFInstance, config: MAPFConfig) -> Figures:
    """Under a step limit, a plan scores what an episode that follows it would."""
    if config.max_steps is None:
        return {}
    away = (paths[: config.max_steps + 1] != instance.goals).any(axis=2)
    arrivals = (away * np.arange(1, len(away) + 1)[:, None]).max(axis=0)
    costs = np.where(away[-1], config.max_steps, arrivals)
    share = float(1 - away[-1].mean())
    return {"share_on_goal": share, "sum_of_costs": int(costs.sum()), "makespan": int(costs.max())}
