"""``gridnav/MazeExplorerEat-v0`` and ``gridnav/MazeExplorerExplore-v0``."""

import math
from collections.abc import Callable, Iterable
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from gym_gridnav.core import checks
from gym_gridnav.core.batch.levels import checked_levels, largest
from gym_gridnav.core.limits import check_cells
from gym_gridnav.core.scene import Scene
from gym_gridnav.envs.engine.base import NavigationEnv
from gym_gridnav.envs.engine.compiled import CompiledEngine
from gym_gridnav.envs.engine.keys import Control, driving_controls
from gym_gridnav.envs.engine.settings import SharedSettings
from gym_gridnav.envs.engine.step_limit import step_limit
from gym_gridnav.io.files import PathLike
from gym_gridnav.io.lookup import read_grid
from gym_gridnav.planners.explorer import ExplorerExpert
from gym_gridnav.sim.explorer.config import FULL_BATTERY, MODES, RADIUS, ExplorerConfig
from gym_gridnav.sim.explorer.simulation import ExplorerSimulation
from gym_gridnav.sim.explorer.state import ExplorerState

_MOST_ITEMS = 10_000
_USUAL: dict[str, dict[str, Any]] = {
    "eat": {
        "num_apples": 20,
        "num_poison": 20,
        "respawn": False,
        "apple_reward": 5,
        "poison_reward": -6,
        "wall_reward": -10,
    },
    "explore": {
        "battery_drain": 0.01,
        "tile_reward": 1,
        "home_reward": 200,
        "battery_reward": -100,
        "wall_reward": -100,
    },
}


class ExplorerEnv(NavigationEnv):
    """Drive through a maze by range sensors. See ``docs/explorer.md``.

    In mode "eat", eat apples and avoid poison. In mode "explore", see as much as possible on half
    the battery, and get home on the rest. Settings of the other mode are refused.

    Args:
        mode: "eat" or "explore".
        map: a MovingAI map or a 0/1 array, in place of a random maze. The game keeps to its largest
            region, and starts on the free tile nearest to a corner.
        size: a random maze's side in tiles, or (rows, cols); by default 21.
        num_sensors: how many rays there are.
        field_of_view: the degrees over which the rays are spread evenly.
        sensor_range: how far a ray reaches. A tile is 10 units wide.
        num_apples: in "eat"; by default 20.
        num_poison: in "eat"; by default 20.
        respawn: in "eat", whether eaten items come back elsewhere; by default not.
        battery_drain: in "explore", what turning uses of 100 in a step. Driving forward uses as
            much again. By default 0.01.
        apple_reward: in "eat"; by default 5.
        poison_reward: in "eat"; by default -6.
        wall_reward: for each bump; by default -10 in "eat" and -100 in "explore".
        tile_reward: in "explore", for each newly seen tile; by default 1.
        home_reward: in "explore", for getting home; by default 200.
        battery_reward: in "explore", for a flat battery; by default -100.
        god_mode: walls and the battery do not end the game.
        follow: pictures zoom in and follow the agent. ``gridnav play`` turns this on.
        max_steps: by default 500 in "eat", and in "explore" longer than the battery lasts.
    """

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 20, "real_time": True}
    simulation: ExplorerSimulation

    def __init__(
        self,
        mode: str = "eat",
        *,
        map: PathLike | ArrayLike | None = None,
        size: int | tuple[int, int] | None = None,
        num_sensors: int = 9,
        field_of_view: float = 120,
        sensor_range: float = 50,
        num_apples: int | None = None,
        num_poison: int | None = None,
        respawn: bool | None = None,
        battery_drain: float | None = None,
        apple_reward: float | None = None,
        poison_reward: float | None = None,
        wall_reward: float | None = None,
        tile_reward: float | None = None,
        home_reward: float | None = None,
        battery_reward: float | None = None,
        god_mode: bool = False,
        follow: bool = False,
        max_steps: int | None = None,
        levels: Iterable[ExplorerState] | None = None,
        render_mode: str | None = None,
        **shared: Unpack[SharedSettings],
    ) -> None:
        given = {
            "num_apples": num_apples,
            "num_poison": num_poison,
            "respawn": respawn,
            "battery_drain": battery_drain,
            "apple_reward": apple_reward,
            "poison_reward": poison_reward,
            "wall_reward": wall_reward,
            "tile_reward": tile_reward,
            "home_reward": home_reward,
            "battery_reward": battery_reward,
        }
        usual = _USUAL[checks.choice("mode", mode, MODES)]
        checks.unused(f"in mode {mode!r}", **{k: v for k, v in given.items() if k not in usual})
        values = {name: checks.given_or(value, usual.get(name, 0)) for name, value in given.items()}
        if map is None:
            grid, shape = None, checks.integer_pair("size", checks.given_or(size, 21), 4)
            check_cells(*shape)
        else:
            checks.unused("with a fixed map", size=size)
            grid, _ = read_grid(map)
            shape = grid.shape
        if levels is not None:
            levels = checked_levels(levels, ExplorerState)
            if not all(np.array_equal(level.grid, grid) for level in levels):  # type: ignore[arg-type]
                grid, shape = None, largest(level.grid.shape for level in levels)
        drain = checks.number("battery_drain", values["battery_drain"], 0, FULL_BATTERY)
        # Every action drains the battery, so it is flat before this.
        limit = 500 if mode == "eat" else math.ceil(FULL_BATTERY / max(drain or 0.01, 1e-12)) + 100
        self.config = ExplorerConfig(
            mode=mode,
            grid=grid,
            shape=shape,
            num_sensors=checks.integer("num_sensors", num_sensors, 1, 4096),
            field_of_view=checks.number("field_of_view", field_of_view, 0, 360),
            sensor_range=checks.number("sensor_range", sensor_range, RADIUS, 1e6),
            num_apples=checks.integer("num_apples", values["num_apples"], 0, _MOST_ITEMS),
            num_poison=checks.integer("num_poison", values["num_poison"], 0, _MOST_ITEMS),
            respawn=mode == "eat" and checks.flag("respawn", values["respawn"]),
            battery_drain=drain,
            **{k: checks.number(k, v) for k, v in values.items() if k.endswith("_reward")},
            god_mode=checks.flag("god_mode", god_mode),
            max_steps=step_limit(self, max_steps) or limit,
            any_size=levels is not None and grid is None,
        )
        self.follow = checks.flag("follow", follow)
        engine = CompiledEngine(ExplorerSimulation(self.config, 1))
        super().__init__(engine, render_mode, levels=levels, **shared)

    def new_expert(self) -> Callable[[ExplorerState], int]:
        return ExplorerExpert(self.config)

    def controls(self) -> list[Control]:
        return driving_controls(range(5))

    def toggle_view(self) -> None:
        """Between the whole map and a zoomed view that follows the agent."""
        self.follow = not self.follow

    def describe_ending(self, info: dict[str, Any]) -> str:
        return "home" if info["is_success"] else "hit a wall" if info["bumped"] else "battery flat"

    def _scene(self) -> Scene:
        return self.simulation.scene(0, self.follow)
