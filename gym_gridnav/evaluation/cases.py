"""One episode or one plan of a sweep."""

import time
from contextlib import closing
from typing import Any

import gymnasium

from gym_gridnav.adapters.sb3_models import SavedModel
from gym_gridnav.evaluation.contestants import Contestant
from gym_gridnav.evaluation.tasks import Task
from gym_gridnav.planners.mapf import solver
from gym_gridnav.recording import Env, actor_for
from gym_gridnav.sim.mapf.problem.instance import MAPFInstance
from gym_gridnav.sim.mapf.problem.validate import validate_paths

_MAPF_FIGURES = ("share_on_goal", "sum_of_costs", "makespan", "throughput")


def run_case(contestant: Contestant, task: Task, seed: int) -> dict[str, Any]:
    """The figures of a case. Whatever goes wrong is its result too."""
    try:
        with closing(gymnasium.make(task.spec, **task.settings)) as env:
            return (_play if contestant.planner is None else _plan)(contestant, env, seed)
    except Exception as error:
        return failure(f"{type(error).__name__}: {error}")


def failure(cause: str) -> dict[str, Any]:
    return {"status": "failed", "success": 0, "error": " ".join(cause.split())[:500]}


def _play(contestant: Contestant, env: Env, seed: int) -> dict[str, Any]:
    policy = contestant.policy
    observation, info = env.reset(seed=seed)
    if isinstance(policy, bytes):
        act = SavedModel(policy, env, contestant.normalizer).policy(seed)
    else:
        act = actor_for(env, policy or "", seed)
    total, steps, ended, start = 0.0, 0, False, time.perf_counter()
    while not ended:
        observation, reward, terminated, truncated, info = env.step(act(observation))
        total, steps, ended = total + float(reward), steps + 1, terminated or truncated
    figures: dict[str, Any] = {key: info[key] for key in _MAPF_FIGURES if key in info}
    figures |= {"return": total, "steps": steps, "seconds": time.perf_counter() - start}
    success = int(info["is_success"]) if "is_success" in info else None  # Others' may not say.
    return {"status": "ok", "success": success, **figures}


def _plan(contestant: Contestant, env: Any, seed: int) -> dict[str, Any]:
    env.reset(seed=seed)
    state, config = env.unwrapped.state, env.unwrapped.config
    rules = {"strict_diagonals": config.strict_diagonals}
    instance = MAPFInstance(state.grid, state.pos, state.goals, **rules)
    if callable(contestant.planner):
        start = time.perf_counter()
        answer = contestant.planner(instance)
    else:
        solver.compile_now(refine=True)
        start = time.perf_counter()
        answer = solver.solve(
            instance,
            contestant.time_limit,
            True,
            config.directions,
            seed,
            contestant.max_iterations,
            **rules,
        )
    seconds, paths = time.perf_counter() - start, getattr(answer, "paths", answer)
    if paths is None:
        return {"status": getattr(answer, "status", "unsolved"), "success": 0, "seconds": seconds}
    verdict = validate_paths(
        instance.grid, paths, instance.starts, instance.goals, config.directions, **rules
    )
    if error := verdict["first_error"]:
        return {"status": "invalid", "success": 0, "seconds": seconds, "error": error["message"]}
    costs = {"sum_of_costs": verdict["sum_of_costs"], "makespan": verdict["makespan"]}
    return {"status": "ok", "success": 1, "seconds": seconds, **costs}
