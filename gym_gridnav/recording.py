"""Animations of plans and of episodes."""

import functools
import itertools
import reprlib
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.inline import data_url
from gym_gridnav.envs.engine.base import NavigationEnv
from gym_gridnav.envs.policies import Env, Policy, actor_for
from gym_gridnav.io.files import PathLike, as_path
from gym_gridnav.io.video import VideoWriter
from gym_gridnav.io.writing import whole_file
from gym_gridnav.sim.mapf.review import PlanReview

if TYPE_CHECKING:
    from gym_gridnav.render.renderer import Renderer

type Progress = Callable[[int, int], None]
type Size = int | tuple[int, int] | None


@dataclass(frozen=True)
class Animation:
    """A GIF or MP4, which a notebook shows inline."""

    source: Path | bytes = field(repr=False)  # its file, or a GIF that has none

    def save(self, out: PathLike) -> None:
        """Write it to a file with the suffix of its format."""
        if as_path(out).suffix.lower() != self._suffix:
            raise SettingError(f"cannot write {out}: this animation's name ends in {self._suffix}")
        with whole_file(out) as file:
            file.write(self._contents())

    @property
    def _suffix(self) -> str:
        return ".gif" if isinstance(self.source, bytes) else self.source.suffix.lower()

    def _contents(self) -> bytes:
        return self.source if isinstance(self.source, bytes) else self.source.read_bytes()

    def _repr_html_(self) -> str:
        if self._suffix == ".gif":
            return f'<img src="{data_url(self._contents(), "image/gif")}">'
        return f'<video controls loop src="{data_url(self._contents(), "video/mp4")}"></video>'


class Rollout(NamedTuple):
    """How a recorded episode went."""

    steps: int
    total_reward: float
    terminated: bool
    truncated: bool
    info: dict[str, Any]


class Recording(Rollout):
    """A ``Rollout`` with its ``animation``, which a notebook shows inline."""

    animation: Animation

    def _repr_html_(self) -> str:
        return self.animation._repr_html_()


def animate_paths(
    grid: ArrayLike,
    paths: ArrayLike,
    out: PathLike | None = None,
    goals: ArrayLike | None = None,
    fps: float = 5,
    stride: int = 1,
    *,
    steps: tuple[int, int] | None = None,
    region: ArrayLike | None = None,
    agents: ArrayLike | None = None,
    size: Size = None,
    caption: bool = True,
    highlight_collisions: bool = True,
    connectivity: str | int = "4",
    strict_diagonals: bool = True,
    on_goal: str | None = None,
    goal_sequences: Any = None,
    progress: Progress | None = None,
) -> Animation:
    """Animate a plan, valid or not.

    Args:
        grid: the map, with 1 for an obstacle.
        paths: each agent's (row, col) at each time, of shape (T, N, 2).
        out: a .gif or .mp4 to write. Without one, the GIF is kept in memory.
        goals: drawn as squares.
        fps: frames per second.
        stride: draw every so many steps, and the last.
        steps: only from a first to a last step, both included.
        region: only the cells from (top, left) to (bottom, right), given as four numbers.
        agents: the numbers of agents to single out with their paths. The others fade.
        size: a frame's longer side in pixels, or its height and width.
        caption: write the step above the map.
        highlight_collisions: ring each agent that has broken a rule since the frame before, and in
            the plan's last frame each that is off its goal.
        connectivity: as in ``validate_paths``, like the next three.
        strict_diagonals: whether cutting corners and crossing diagonals break a rule.
        on_goal: with ``"vanish"``, agents leave the picture once they arrive.
        goal_sequences: for a lifelong task; frames show the current goals.
        progress: told the step and the last.
    """
    from gym_gridnav.render.renderer import Renderer

    plan = PlanReview(
        grid, paths, None, goals, connectivity, goal_sequences, strict_diagonals, on_goal
    )
    shown = Shown(steps, stride, region, agents, highlight_collisions)
    return animate_plan(plan, shown, Renderer(size, caption), out, fps, progress)


class Shown(NamedTuple):
    """Which part of a plan an animation shows, as a user gave it."""

    steps: tuple[int, int] | None
    stride: int
    region: ArrayLike | None
    agents: ArrayLike | None
    rings: bool


def animate_plan(
    plan: PlanReview,
    shown: Shown,
    renderer: Renderer,
    out: PathLike | None,
    fps: float,
    progress: Progress | None,
) -> Animation:
    (first, last), singled = plan.checked_steps(shown.steps), plan.checked_agents(shown.agents)
    times = [*range(first, last, checks.integer("stride", shown.stride, 1)), last]

    def frames() -> Iterator[Array]:
        for since, t in itertools.pairwise([first - 1, *times]):
            scene = plan.scene(t, since, rings=shown.rings, agents=singled)
            yield renderer.draw(scene.within(shown.region))
            if progress:
                progress(t, last)

    return _written(frames(), out, fps)


def record(
    env: Env,
    out: PathLike | None = None,
    policy: Policy = "random",
    steps: int = 100,
    seed: int | None = None,
    *,
    fps: float | None = None,
    size: Size = None,
    caption: bool = True,
    progress: Progress | None = None,
) -> Recording:
    """Reset an environment, and animate one episode.

    Args:
        env: one of ours, or any with ``render_mode="rgb_array"``.
        out: a .gif or .mp4 to write. Without one, the GIF is kept in memory.
        policy: ``"random"``, ``"expert"``, ``"learned"`` or a ``.npz`` (for MAPF),
            or a function of the observation.
        steps: stop after so many, if the episode has not ended.
        seed: for the reset, and for the policy's draws.
        fps: frames per second; by default the environment's.
        size: a frame's longer side in pixels, or its height and width.
        caption: write the step and the score above the map.
        progress: told how many steps are done, and the most there can be.
    """
    steps, seed = checks.integer("steps", steps), None if seed is None else checks.seed(seed)
    draw, act = frame_source(env, size, caption), actor_for(env, policy, seed)
    episode = Recording(0, 0.0, False, False, {})

    def frames() -> Iterator[Array]:
        nonlocal episode
        observation, info = env.reset(seed=seed)
        episode = episode._replace(info=info)
        yield draw()
        while episode.steps < steps and not (episode.terminated or episode.truncated):
            observation, reward, terminated, truncated, info = env.step(act(observation))
            taken, total = episode.steps + 1, episode.total_reward + float(reward)
            episode = Recording(taken, total, bool(terminated), bool(truncated), info)
            yield draw()
            if progress:
                progress(taken, steps)

    animation = _written(frames(), out, frame_rate(env, fps))
    episode.animation = animation
    return episode


def _written(frames: Iterator[Array], out: PathLike | None, fps: float) -> Animation:
    if out is None:
        with tempfile.TemporaryDirectory() as folder:
            return Animation(_written(frames, Path(folder, "a.gif"), fps)._contents())
    with VideoWriter(out, fps) as video:
        for frame in frames:
            video.add(frame)
    return Animation(as_path(out).absolute())


def frame_source(env: Env, size: Size = None, caption: bool = True) -> Callable[[], Array]:
    """A function that gives the environment's current picture."""
    if not isinstance(env, gymnasium.Env):
        raise SettingError(f"expected a single Gymnasium environment, not {reprlib.repr(env)}")
    if env.render_mode == "rgb_array" and size is None and caption:
        return lambda: np.asarray(env.render())
    if isinstance(env.unwrapped, NavigationEnv):
        return functools.partial(env.unwrapped.frame, size, caption)
    checks.unused("with an environment that is not ours", size=size, caption=None if caption else 0)
    raise SettingError("make the environment with render_mode='rgb_array'")


def frame_rate(env: Env, fps: float | None) -> float:
    return (env.metadata.get("render_fps") or 5) if fps is None else fps
