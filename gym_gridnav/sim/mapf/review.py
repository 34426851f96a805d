"""A plan to look at: its scenes, its traffic, and the facts of each agent."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.grid.distances import distances_from
from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.core.scene import Lines, Scene, distinct_colours, heat_map
from gym_gridnav.sim.mapf.problem.validate import CheckedPlan
from gym_gridnav.sim.mapf.scene import agents_scene

TRAFFIC = {"visits": "visits", "waits": "waits", "both": "visits and waits"}

_SPREAD = 0.2  # of a cell, by which paths lie apart so that one does not hide another


class PlanReview(CheckedPlan):
    def scene(
        self,
        t: int,
        since: int | None = None,
        *,
        rings: bool = True,
        agents: Sequence[int] = (),
        paths: bool = False,
        traffic: str | None = None,
    ) -> Scene:
        """The agents at a time. With ``rings``, those at fault after ``since`` are marked.

        If some ``agents`` are singled out, the others fade, and only theirs of the paths are drawn.
        """
        last, goals = len(self.paths) - 1, self.goals
        caption, at_fault = f"step {t}/{last}", np.zeros(len(self.costs), bool)
        if goals is not None:
            home = (self.paths[t] == goals).all(axis=1) | (self.last_seen < t)
            caption += f"    on goal {home.sum()}/{len(goals)}"
            at_fault = ~home & (t == last)
        if self.sequences:
            caption += f"    goals reached {self.reached[t].sum()}"
            goals = self.sequences.after(self.reached[t])
        if rings:
            at_fault |= self.scan.flags[t if since is None else since + 1 : t + 1].any(axis=0)
        scene = agents_scene(
            self.grid,
            self.paths[t],
            goals,
            caption,
            visible=self.visible_at(t),
            at_fault=at_fault if rings else None,
            singled=agents,
        )
        if len(agents):
            scene = replace(scene, marks=[*(self._line(x, 3) for x in agents), *scene.marks])
        elif paths:
            scene = replace(scene, backdrop=self._all_lines)
        return scene if traffic is None else replace(scene, **self._heat_maps[traffic])

    def visible_at(self, t: int) -> Array:
        return (self.last_seen >= t) | (self.last_seen == len(self.paths) - 1)

    def checked_agents(self, agents: ArrayLike | None) -> list[int]:
        given = [] if agents is None else np.ravel(np.array(agents, object)).tolist()
        return [checks.integer("an agent", x, 0, len(self.costs) - 1) for x in given]

    def checked_steps(self, steps: Any) -> tuple[int, int]:
        """The first and the last, both included."""
        end = len(self.paths) - 1
        if steps is None:
            return 0, end
        if np.shape(steps) != (2,) or isinstance(steps, range):
            raise SettingError(f"steps must be a pair (first, last), not {steps!r}")
        first = checks.integer("the first step", steps[0], 0, end)
        return first, min(end, checks.integer("the last step", steps[1], first))

    def describe(self, agent: int, t: int) -> str:
        """Its cell, goal, cost and delay, in one line."""
        start, now = (tuple(self.paths[x, agent].tolist()) for x in (0, t))
        said = f"agent {agent} at {now}    start {start}"
        if self.sequences:
            goal = tuple(self.sequences.after(self.reached[t])[agent].tolist())
            return f"{said}    goal {goal}    goals reached {self.reached[t, agent]}"
        goal = tuple((self.paths[-1] if self.goals is None else self.goals)[agent].tolist())
        said += f"    {'end' if self.goals is None else 'goal'} {goal}"
        if tuple(self.paths[self.costs[agent], agent].tolist()) != goal:
            return f"{said}, which it misses"
        said += f"    cost {self.costs[agent]}"
        if (distance := self._distances.get(agent)) is None:
            distance = self._distances[agent] = self._distance(start, goal)
        return said if distance < 0 else f"{said}    delay {self.costs[agent] - distance}"

    @functools.cached_property
    def traffic(self) -> dict[str, Array]:
        """For each cell, how often agents on their way enter it, and how often they wait on it."""
        before, after = self.paths[:-1], self.paths[1:]
        counts = ((after >= 0) & (after < self.grid.shape)).all(axis=2)
        if not self.sequences:
            counts &= np.arange(len(after))[:, None] < self.costs
        cells: Array = after[counts] @ (self.grid.shape[1], 1)
        waits = (before == after).all(axis=2)[counts]
        return {
            name: np.bincount(own, minlength=self.grid.size).reshape(self.grid.shape)
            for name, own in zip(TRAFFIC, (cells[~waits], cells[waits], cells), strict=True)
        }

    @functools.cached_property
    def _heat_maps(self) -> dict[str, dict[str, Any]]:
        return {x: heat_map(self.grid, counts, TRAFFIC[x]) for x, counts in self.traffic.items()}

    @functools.cached_property
    def _all_lines(self) -> list[Lines]:
        return [self._line(agent, 1) for agent in range(len(self.costs))]

    @functools.cached_property
    def _colours(self) -> list[Any]:
        return list(map(tuple, distinct_colours(len(self.costs)).tolist()))

    @functools.cached_property
    def _distances(self) -> dict[int, int]:
        return {}

    def _line(self, agent: int, width: int) -> Lines:
        path = self.paths[: self.costs[agent] + 1, agent]
        is_corner = np.ones(len(path), bool)
        is_corner[1:-1] = np.diff(path, 2, axis=0).any(axis=1)
        aside = _SPREAD * ((1 + 0.764 * agent) % 2 - 1)
        return Lines(path[is_corner] + aside, self._colours[agent], width)

    def _distance(self, start: tuple[int, int], goal: tuple[int, int]) -> int:
        """Negative if there is no way."""
        ends = np.array([start, goal])
        if ((ends < 0) | (ends >= self.grid.shape)).any():
            return -1
        terrain = Terrain.of(self.grid, 8 if self.diagonal else 4, not self.strict)
        source, target = terrain.cells_at(ends).tolist()
        return int(distances_from(terrain.exits[0], terrain.stride, source)[target])
