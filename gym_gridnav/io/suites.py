"""The POGEMA benchmark (Skrynnik et al., ICLR 2025), as settings for ``gridnav/MAPF-v0``.

Only its maps are files. Its agents follow from seeds, and are drawn here as pogema 1.4.0 does.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import FileFormatError, SettingError
from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.io.drawings import GOALS, OBSTACLE, STARTS, cells_for, read_drawn_lines
from gym_gridnav.io.lookup import find_pogema_maps
from gym_gridnav.io.yaml_files import read_yaml
from gym_gridnav.sim.mapf.problem.instance import MAPFInstance

_BORDER = 5  # cells that POGEMA puts around a map, for its views


class Suite(NamedTuple):
    folder: str
    maps: int
    seeds: int  # for each map
    agents: tuple[int, ...]
    steps: int
    is_lifelong: bool = False


_SETS = {  # with the steps of a lifelong episode
    "random": (Suite("01-random", 128, 1, (8, 16, 24, 32, 48, 64), 128), 256),
    "mazes": (Suite("02-mazes", 128, 1, (8, 16, 24, 32, 48, 64), 128), 128),
    "warehouse": (Suite("03-warehouse", 1, 128, (32, 64, 96, 128, 160, 192), 128), 256),
    "cities": (Suite("04-movingai", 128, 1, (64, 128, 192, 256), 256), 256),
    "puzzles": (Suite("05-puzzles", 16, 10, (2, 3, 4), 128), 256),
}
SUITES = {f"pogema-{name}": suite for name, (suite, _) in _SETS.items()} | {
    f"pogema-lifelong-{name}": suite._replace(steps=steps, is_lifelong=True)
    for name, (suite, steps) in _SETS.items()
}


def load_suite(name: str, agents: int) -> list[dict[str, Any]]:
    """For each instance of a suite, the settings for ``gymnasium.make("gridnav/MAPF-v0", ...)``.

    ``name`` is one such as "pogema-mazes" or "pogema-lifelong-random". The instances come map by
    map, and then seed by seed. See ``docs/pogema.md``.
    """
    return [settings for _, settings in labelled_instances(name, agents)]


def suite_name(name: object) -> str:
    return checks.choice("suite", name.lower() if isinstance(name, str) else name, SUITES)


def labelled_instances(name: str, agents: int) -> Iterator[tuple[str, dict[str, Any]]]:
    suite, agents = SUITES[suite_name(name)], checks.integer("agents", agents, 1)
    for map_name, marks in _read_maps(suite).items():
        site = _Site(marks)
        for seed in range(suite.seeds):
            starts, goals, stations = site.draw(agents, np.random.default_rng(seed))
            if len(goals) < agents:
                raise SettingError(f"{map_name} of {name} has no room for {agents} agents")
            task: dict[str, Any]
            if suite.is_lifelong:
                sequences = site.goal_sequences(starts, goals, stations, seed, suite.steps)
                task = {"map": site.grid, "starts": starts, "goal_sequences": sequences}
            else:
                task = {"instance": MAPFInstance(site.grid, starts, goals)}
            on_goal = "respawn" if suite.is_lifelong else "stay"
            rules = {"on_goal": on_goal, "collisions": "priority", "max_steps": suite.steps}
            yield map_name if suite.seeds == 1 else f"{map_name}/{seed}", task | rules


def _read_maps(suite: Suite) -> dict[str, Array]:
    drawings = read_yaml(file := find_pogema_maps(suite.folder))
    if len(drawings) != suite.maps or not all(isinstance(x, str) for x in drawings.values()):
        wanted = f"the benchmark's {suite.maps} maps, each as a name and a block of text"
        raise FileFormatError(f"{file} must hold {wanted}, but it has {len(drawings)} entries")
    return {
        name: read_drawn_lines(f"{file}, map {name}", enumerate(text.split(), 1))
        for name, text in drawings.items()
    }


class _Site:
    """One map. Every list of cells runs row by row, since that decides what a seed draws."""

    def __init__(self, marks: Array) -> None:
        self.grid, self._marks = (marks == OBSTACLE).view(np.uint8), marks
        self._free, terrain = np.argwhere(marks != OBSTACLE), Terrain.of(self.grid)
        self._region = np.full(marks.shape, -1)
        self._region[*self._free.T] = terrain.region[0, terrain.cells_at(self._free)]

    def draw(self, agents: int, rng: np.random.Generator) -> tuple[Array, Array, Array | None]:
        """The starts and the goals, as far as there is room; and any marked goal cells."""
        if self._marks.max() > OBSTACLE:
            starts, stations = (rng.permutation(cells_for(self._marks, x)) for x in (STARTS, GOALS))
            count = min(agents, len(starts))
            return starts[:count], stations[:count], stations
        cells = rng.permutation(self._free)
        regions = self._region[*cells.T].tolist()
        room = Counter(regions)
        pairs: list[list[int]] = []
        waiting: dict[int, list[int]] = {}  # for a region, the pair that still lacks its goal
        for index, region in enumerate(regions):
            if region in waiting:
                waiting.pop(region).append(index)
            elif len(pairs) < agents and room[region] >= 2:
                room[region] -= 2
                pairs.append(waiting.setdefault(region, [index]))
            elif len(pairs) == agents and not waiting:
                break
        chosen = cells[np.array(pairs, np.int64).reshape(-1, 2)]
        return chosen[:, 0], chosen[:, 1], None

    def goal_sequences(
        self, starts: Array, goals: Array, stations: Array | None, seed: int, steps: int
    ) -> list[Array]:
        """For each agent, more goals than it can reach in so many steps."""
        seeds = np.random.default_rng(seed).integers(2**31 - 1, size=len(starts))
        regions = self._region[*goals.T].tolist()
        cells = {x: np.argwhere(self._region == x).tolist() for x in set(regions)}
        # POGEMA draws again if a goal is the present cell. Among marked cells it overlooks its own
        # border in that test, so it avoids another cell, and may give one goal twice in a row.
        marked, shift = (None, 0) if stations is None else (stations.tolist(), _BORDER)
        sequences = []
        for start, goal, own, region in zip(starts, goals, seeds, regions, strict=True):
            choices, sequence = marked or cells[region], [goal.tolist()]
            draws, length = _draws(own, len(choices)), int(abs(goal - start).sum())
            while length <= steps:
                (row, col), following = sequence[-1], choices[next(draws)]
                if following != [row + shift, col + shift]:
                    sequence.append(following)
                    length += abs(following[0] - row) + abs(following[1] - col)
            sequences.append(np.array(sequence))
        return sequences


def _draws(seed: int, choices: int) -> Iterator[int]:
    rng = np.random.default_rng(seed)
    while True:
        yield from rng.integers(choices, size=32).tolist()
