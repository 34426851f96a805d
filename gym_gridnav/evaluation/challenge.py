"""The robot challenge: how often an actor reaches the goal, and how quickly it decides."""

import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.signatures import signature_of
from gym_gridnav.envs.robot import PlanEnv
from gym_gridnav.sim.robot.sites import ROUTES, JunctionSite

_STEPS_PER_FRAME = 4


class Attempt(NamedTuple):
    seed: int
    route: str | None
    outcome: str  # "success", "collision" or "timeout"
    steps: int
    seconds: float  # spent deciding
    slowest_seconds: float


def frames_per_second(env: PlanEnv) -> float:
    """At which the frames of ``attempts`` play at twice life speed."""
    return min(50, max(1, 2 / (env.params.dt * _STEPS_PER_FRAME)))


def attempts(
    env: PlanEnv,
    actor_class: Callable[..., Any],
    episodes: int,
    first_seed: int,
    add_frame: Callable[[Array], None] | None = None,
) -> Iterator[Attempt]:
    """Each episode gets a new actor, made with ``params=`` if it takes that.

    A T-junction without a fixed route goes through its six in turn.
    """
    site = env.config.site
    wants_params = "params" in signature_of(actor_class).parameters
    for episode in range(episodes):
        actor = actor_class(params=env.params) if wants_params else actor_class()
        if not hasattr(actor, "act"):
            raise SettingError(f"{type(actor).__name__} has no method act(observation)")
        seed, route = first_seed + episode, None
        if isinstance(site, JunctionSite):
            route = site.route or ROUTES[episode % len(ROUTES)]
        _, info = env.reset(seed=seed, options={"route": route} if route else None)
        seconds: list[float] = []
        ended = False
        while not ended:
            observation, start = env.observation, time.perf_counter()
            action = actor.act(observation)
            seconds.append(time.perf_counter() - start)
            _, _, terminated, truncated, info = env.step(action)
            ended = terminated or truncated
            if add_frame and (ended or len(seconds) % _STEPS_PER_FRAME == 1):
                add_frame(env.frame())
        failure = "collision" if info["collided"] else "timeout"
        outcome = "success" if info["is_success"] else failure
        yield Attempt(seed, route, outcome, len(seconds), sum(seconds), max(seconds))


def score(results: list[Attempt]) -> dict[str, Any]:
    outcomes, steps = [each.outcome for each in results], sum(each.steps for each in results)
    return {
        "episodes": len(results),
        "successes": outcomes.count("success"),
        "collisions": outcomes.count("collision"),
        "timeouts": outcomes.count("timeout"),
        "mean_steps": steps / len(results),
        "mean_decision_ms": 1000 * sum(each.seconds for each in results) / steps,
        "slowest_decision_ms": 1000 * max(each.slowest_seconds for each in results),
    }
