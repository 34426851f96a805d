"""Figures for papers and notebooks."""

import io
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import gymnasium
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.errors import NoPictureError, SettingError
from gym_gridnav.core.inline import DrawnByOrigin
from gym_gridnav.core.scene import Scene
from gym_gridnav.envs.engine.base import NavigationEnv
from gym_gridnav.io.lookup import read_grid
from gym_gridnav.planners.mapf.solver import Solution
from gym_gridnav.sim.mapf.problem.instance import MAPFInstance
from gym_gridnav.sim.mapf.review import TRAFFIC, PlanReview
from gym_gridnav.sim.mapf.scene import agents_scene

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_INCHES = 5.0  # of a new figure's longer side


def plot(
    thing: Any,
    ax: "Axes | None" = None,  # noqa: UP037 - `inspect.signature` would look for the name
    *,
    caption: bool = False,
    region: ArrayLike | None = None,
    step: int | None = None,
    agents: ArrayLike | None = None,
    paths: bool | None = None,
    traffic: bool | str = False,
) -> "Axes":  # noqa: UP037
    """Draw on Matplotlib axes, and return them. ``ax.figure.savefig`` then writes SVG or PDF.

    The last four arguments are for a solution.

    Args:
        thing: an environment, a snapshot, a map (its array, name or path), a ``MAPFInstance`` or a
            ``Solution``.
        ax: by default, those of a new pyplot figure.
        caption: write the step and the score above it, as frames do.
        region: show only the cells from (top, left) to (bottom, right), given as four numbers.
        step: the time at which to show the agents; by default 0.
        agents: the numbers of agents to single out. The others fade.
        paths: draw each agent's path; by default, unless there is ``traffic``.
        traffic: a heat map of ``"visits"``, of ``"waits"``, or if true of both. It shows agents
            only if you give a ``step`` or ``agents``.
    """
    from gym_gridnav.render.axes import draw_scene

    if isinstance(thing, Solution | PlanReview):
        scene = _plan_scene(thing, step, agents, paths, traffic)
    else:
        given = {"step": step, "agents": agents, "paths": paths, "traffic": traffic or None}
        checks.unused("unless a solution is drawn", **given)
        scene = _scene_of(thing)
    scene = scene.within(region)
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure(figsize=figure_size(scene.extent), layout="constrained").add_subplot()
    draw_scene(scene if checks.flag("caption", caption) else replace(scene, caption=""), ax)
    return ax


def figure_size(shape: tuple[float, ...]) -> tuple[float, float]:
    """Width and height in inches, for so many rows and columns."""
    return max(1.5, _INCHES * shape[1] / max(shape)), max(1.5, _INCHES * shape[0] / max(shape))


def png_of(thing: object) -> bytes | None:
    """None for what cannot be drawn, so that a notebook shows its text."""
    from matplotlib.figure import Figure

    figure, file = Figure((_INCHES, _INCHES)), io.BytesIO()
    try:
        plot(thing, figure.add_subplot(), caption=True)
    except NoPictureError:
        return None
    figure.savefig(file, format="png", dpi=120, bbox_inches="tight")
    return file.getvalue()


def _scene_of(thing: Any) -> Scene:
    if isinstance(thing, gymnasium.Env):
        if not isinstance(thing.unwrapped, NavigationEnv):
            raise SettingError(f"only our own environments can be plotted, not {thing}")
        return thing.unwrapped.scene()
    if isinstance(thing, MAPFInstance):
        return agents_scene(thing.grid, thing.starts, thing.goals, f"{thing.num_agents} agents")
    if isinstance(thing, DrawnByOrigin):
        return thing.scene()
    return Scene(read_grid(thing)[0])


def _plan_scene(
    plan: Solution | PlanReview, step: Any, agents: Any, paths: Any, traffic: Any
) -> Scene:
    has_faults = isinstance(plan, PlanReview)
    if isinstance(plan, Solution):
        if plan.paths is None or plan.instance is None:
            raise NoPictureError(f"there is no plan to draw: the status is {plan.status!r}")
        plan = PlanReview(plan.instance.grid, plan.paths, goals=plan.instance.goals)
    kind = (
        None
        if traffic is False
        else checks.choice("traffic", "both" if traffic is True else traffic, TRAFFIC)
    )
    scene = plan.scene(
        checks.integer("step", checks.given_or(step, 0), 0, len(plan.paths) - 1),
        rings=has_faults,
        agents=plan.checked_agents(agents),
        paths=checks.flag("paths", checks.given_or(paths, kind is None)),
        traffic=kind,
    )
    if step is None:
        costs = f"sum of costs {plan.costs.sum()}    makespan {plan.costs.max()}"
        scene = replace(scene, caption=costs, marks=() if kind and agents is None else scene.marks)
    return scene
