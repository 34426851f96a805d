"""The viewer, figures and lists of faults, on a usual and on a very large plan."""

import io
import os
import time
from contextlib import closing

import gymnasium
import numpy as np
from matplotlib.figure import Figure

from benchmarks.planner import has_maps
from benchmarks.rows import Row
from gym_gridnav import MAPFInstance, plot, solve, validate_paths
from gym_gridnav.play.plan_window import PlanWindow
from gym_gridnav.render.window import Window, has_display
from gym_gridnav.sim.mapf.review import PlanReview

SIZES = [("den520d", 1000), ("warehouse-20-40-10-2-2", 10_000)]


def _solved(name, agents):
    env = gymnasium.make("gridnav/MAPF-v0", map=name, num_agents=agents).unwrapped
    env.reset(seed=0)
    return solve(MAPFInstance(env.state.grid, env.state.pos, env.state.goals), 60, refine=False)


def _seconds(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def _viewer_rows(solution, label, target):
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    assert has_display()
    plan = PlanReview(solution.instance.grid, solution.paths, goals=solution.instance.goals)
    with closing(Window("benchmark")) as shown:
        window = PlanWindow(plan, "plan", 8, shown)
        viewer = window.viewer

        def rate(change):
            window.show()
            return 40 / sum(_seconds(change, t) + _seconds(window.show) for t in range(40))

        yield Row(f"Viewer, playing, {label}", rate(viewer.go_to), "frames/s", at_least=target)
        viewer.toggle_paths()
        viewer.next_traffic()
        yield Row(
            "The same with paths and traffic", rate(viewer.go_to), "frames/s", at_least=target
        )
        viewer.is_dragged = True
        viewer.camera.look_at(np.divide(plan.grid.shape, 2), 22)
        yield Row(
            "The same, zoomed in and panning",
            rate(lambda _: viewer.camera.drag((3, 3))),
            "frames/s",
        )


def _as_pdf(solution, **options):
    plot(solution, Figure().add_subplot(), **options).figure.savefig(io.BytesIO(), format="pdf")


def plans():
    for name, agents in SIZES if has_maps() else ():
        solution, label = _solved(name, agents), f"{name}, {agents:,} agents"
        yield from _viewer_rows(solution, label, 30 if agents <= 1000 else None)
        yield Row(f"A PDF of all paths, {label}", _seconds(_as_pdf, solution), "s")
        yield Row("A PDF of the traffic", _seconds(_as_pdf, solution, traffic=True), "s")
        late = np.concatenate([solution.paths[1:, ::2], solution.paths[:-1, 1::2]], axis=1)
        faults = validate_paths(solution.instance.grid, late, all_faults=True)["faults"]
        seconds = _seconds(validate_paths, solution.instance.grid, late, all_faults=True)
        yield Row(f"Listing {len(faults):,} faults", seconds, "s")


GROUPS = [plans]
