"""Animations of plans and of episodes."""

import copy
import reprlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.scene import Scene
from gym_gridnav.envs.engine.base import NavigationEnv
from gym_gridnav.envs.learned_actor import LearnedActor
from gym_gridnav.io.files import PathLike
from gym_gridnav.io.video import VideoWriter
from gym_gridnav.planners.mapf.learned import LearnedPolicy
from gym_gridnav.sim.mapf.problem.faults import find_faults
from gym_gridnav.sim.mapf.problem.validate import arrivals, lifelong_goals, one_per_agent
from gym_gridnav.sim.mapf.scene import agents_scene

Env: TypeAlias = gymnasium.Env[Any, Any]
Policy: TypeAlias = str | Callable[[Any], Any]
Progress: TypeAlias = Callable[[int, int], None]

POLICIES = ("random", "expert", "learned")


class Rollout(NamedTuple):
    """How a recorded episode went."""

    steps: int
    total_reward: float
    terminated: bool
    truncated: bool
    info: dict[str, Any]


def animate_paths(
    grid: ArrayLike,
    paths: ArrayLike,
    out: PathLike,
    goals: ArrayLike | None = None,
    fps: float = 5,
    stride: int = 1,
    *,
    highlight_collisions: bool = True,
    connectivity: str | int = "4",
    strict_diagonals: bool = True,
    on_goal: str | None = None,
    goal_sequences: Any = None,
    progress: Progress | None = None,
) -> None:
    """Write a plan of shape (T, N, 2) as a GIF or MP4, by the suffix of ``out``.

    Every ``stride``-th step is drawn, and the last. An agent gets a red ring if it has broken a
    rule of ``validate_paths`` since the frame before, or if it ends off its goal. With
    ``goal_sequences``, frames show the current goals. ``progress`` is told the step and the last.
    """
    from gym_gridnav.render.renderer import Renderer

    grid, paths = checks.grid(grid), checks.cells("paths", paths, "TN")
    goals = one_per_agent("goals", goals, paths)
    diagonal = checks.choice("connectivity", connectivity, ("4", "8")) == "8"
    strict = checks.flag("strict_diagonals", strict_diagonals)
    sequences = lifelong_goals(goal_sequences, paths, goals, on_goal)
    reached = sequences.reached_by(paths) if sequences else paths[..., :0]
    _, last_seen = arrivals(paths, goals, None if sequences else on_goal)
    last = len(paths) - 1

    def scene_at(t: int, previous: int) -> Scene:
        caption = f"step {t}/{last}"
        at_fault = np.zeros(paths.shape[1], bool)
        if goals is not None:
            home = (paths[t] == goals).all(axis=1) | (last_seen < t)
            caption += f"    on goal {home.sum()}/{len(goals)}"
            at_fault = ~home & (t == last)
        if sequences:
            caption += f"    goals reached {reached[t].sum()}"
        if highlight_collisions:
            faults = find_faults(
                grid, paths[previous : t + 1], diagonal, strict, last_seen - previous
            )
            at_fault |= faults.flags[t > 0 :].max(axis=0) > 0
        rings = at_fault if highlight_collisions else None
        visible = (last_seen >= t) | (last_seen == last)
        shown = sequences.after(reached[t]) if sequences else goals
        return agents_scene(grid, paths[t], shown, caption, visible=visible, at_fault=rings)

    renderer = Renderer()
    with VideoWriter(out, fps) as video:
        for t, previous in _frame_times(last, checks.integer("stride", stride, 1)):
            video.add(renderer.draw(scene_at(t, previous)))
            if progress:
                progress(t, last)


def _frame_times(last: int, stride: int) -> Iterator[tuple[int, int]]:
    """Each frame's step, with that of the frame before."""
    yield 0, 0
    for previous in range(0, last, stride):
        yield min(previous + stride, last), previous


def record(
    env: Env,
    out: PathLike,
    policy: Policy = "random",
    steps: int = 100,
    seed: int | None = None,
    *,
    fps: float | None = None,
    progress: Progress | None = None,
) -> Rollout:
    """Reset ``env`` and write one episode, of at most ``steps`` steps, as a GIF or MP4.

    ``policy`` is "random", "expert", "learned" (for MAPF) or a function of the observation. ``fps``
    is by default the environment's. An environment that is not ours needs ``render_mode="rgb_array"``.
    """
    steps, seed = checks.integer("steps", steps), None if seed is None else checks.seed(seed)
    draw, act = frame_source(env), actor_for(env, policy, seed)
    with VideoWriter(out, frame_rate(env, fps)) as video:
        observation, info = env.reset(seed=seed)
        video.add(draw())
        taken, total, terminated, truncated = 0, 0.0, False, False
        while taken < steps and not (terminated or truncated):
            observation, reward, terminated, truncated, info = env.step(act(observation))
            taken, total = taken + 1, total + float(reward)
            video.add(draw())
            if progress:
                progress(taken, steps)
    return Rollout(taken, total, bool(terminated), bool(truncated), info)


def frame_source(env: Env) -> Callable[[], Array]:
    """A function that gives the environment's current picture."""
    if not isinstance(env, gymnasium.Env):
        raise SettingError(f"expected a single Gymnasium environment, not {reprlib.repr(env)}")
    if env.render_mode == "rgb_array":
        return lambda: np.asarray(env.render())
    if isinstance(env.unwrapped, NavigationEnv):
        return env.unwrapped.frame
    raise SettingError("make the environment with render_mode='rgb_array'")


def frame_rate(env: Env, fps: float | None) -> float:
    return (env.metadata.get("render_fps") or 5) if fps is None else fps


def actor_for(env: Env, policy: Policy, seed: int | None) -> Callable[[Any], Any]:
    """A policy as a function from the observation to the action."""
    if isinstance(policy, LearnedPolicy) or policy == "learned":
        learned = policy if isinstance(policy, LearnedPolicy) else LearnedPolicy()
        return LearnedActor(env.unwrapped, learned.seeded(seed))
    if callable(policy):
        return policy
    if checks.choice("policy", policy, POLICIES) == "random":
        space = copy.deepcopy(env.action_space)
        space.seed(seed)
        return lambda _: space.sample()
    if not env.has_wrapper_attr("expert_action"):
        raise SettingError("this environment has no expert")
    expert = env.get_wrapper_attr("expert_action")
    return lambda _: expert()
