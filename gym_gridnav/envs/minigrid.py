"""``gridnav/MiniGrid-*``."""

import dataclasses
import enum
import inspect
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.levels import checked_levels, largest
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.scene import Scene
from gym_gridnav.envs.engine import keys
from gym_gridnav.envs.engine.base import NavigationEnv
from gym_gridnav.envs.engine.compiled import CompiledEngine
from gym_gridnav.envs.engine.step_limit import step_limit
from gym_gridnav.envs.minigrid_ids import GROUPS
from gym_gridnav.planners.minigrid.expert import MiniGridExpert
from gym_gridnav.sim.minigrid.cells import COLOURS, EMPTY, KINDS
from gym_gridnav.sim.minigrid.scene import view_scene
from gym_gridnav.sim.minigrid.simulation import MiniGridSimulation
from gym_gridnav.sim.minigrid.state import DODGE, OBSERVATIONS, MiniGridConfig, MiniGridState
from gym_gridnav.sim.minigrid.tasks import TASKS

_LARGEST_VIEW = 61  # A row of the view is the bits of one integer.


class Actions(enum.IntEnum):
    left, right, forward, pickup, drop, toggle, done = range(7)


_KEYS = (
    (keys.LEFT,),
    (keys.RIGHT,),
    (keys.UP,),
    (keys.PAGE_UP, keys.TAB),
    (keys.PAGE_DOWN, keys.LEFT_SHIFT),
    (keys.SPACE,),
    (keys.ENTER,),
)


class Thing(NamedTuple):
    """What lies in a cell or is carried. ``state`` is 1 for a closed door, 2 for a locked one."""

    type: str
    color: str
    state: int

    def encode(self) -> tuple[int, int, int]:
        return KINDS.index(self.type), COLOURS.index(self.color), self.state


class Grid:
    """A copy of the level as it was when ``env.grid`` was read."""

    def __init__(self, codes: Array) -> None:
        self._codes = codes
        self.width, self.height, _ = codes.shape

    def encode(self) -> Array:
        return self._codes[..., :3].copy()

    def get(self, x: int, y: int) -> Thing | None:
        x, y = checks.integer("x", x, 0, self.width - 1), checks.integer("y", y, 0, self.height - 1)
        return _thing(self._codes[x, y])


class MiniGridEnv(NavigationEnv):
    """One of MiniGrid's tasks, with its rules, observations and rewards. See ``docs/minigrid.md``.

    Args:
        task: which one. It takes the other ``settings``, under MiniGrid's names.
        observation: "dict", "image", "full" or "pixels".
        agent_view_size: how many cells the view is wide and deep; an odd number from 3 to 61.
        see_through_walls: whether nothing blocks the view; by default as the task has it.
        max_steps: the step limit, which also scales the reward; by default the task's.
        highlight: whether frames show the field of view.
        agent_pov: whether frames show only the agent's view.
        tile_size: taken so that MiniGrid's calls work. Frames choose their own size.
        screen_size: the same.
        levels: snapshots to start from, of any size, from tasks that end by the same rule.
    """

    metadata = {**NavigationEnv.metadata, "render_fps": 10}
    actions = Actions
    simulation: MiniGridSimulation
    batch_expert = MiniGridExpert

    def __init__(
        self,
        task: str,
        *,
        observation: str = "dict",
        agent_view_size: int = 7,
        see_through_walls: bool | None = None,
        max_steps: int | None = None,
        highlight: bool = True,
        agent_pov: bool = False,
        tile_size: int | None = None,
        screen_size: int | None = None,
        levels: Iterable[MiniGridState] | None = None,
        level_order: str | None = None,
        flatten: bool = False,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        known = self.settings_of_task(checks.choice("task", task, TASKS))
        for name in settings.keys() - known:
            raise SettingError(f"{task} has no setting {name!r}; it has {', '.join(known)}")
        usual = TASKS[task](**settings)
        self.agent_view_size = checks.integer("agent_view_size", agent_view_size, 3, _LARGEST_VIEW)
        if self.agent_view_size % 2 == 0:
            raise SettingError(f"agent_view_size must be odd, not {agent_view_size}")
        sees_through = checks.given_or(see_through_walls, usual.see_through_walls)
        self.see_through_walls = checks.flag("see_through_walls", sees_through)
        limit = step_limit(self, max_steps) or usual.max_steps
        self.config = dataclasses.replace(
            usual,
            observation=checks.choice("observation", observation, OBSERVATIONS),
            view_size=self.agent_view_size,
            see_through_walls=self.see_through_walls,
            max_steps=limit,
            # As in MiniGrid, a shorter limit from Gymnasium leaves the rewards alone.
            reward_steps=max(limit, usual.max_steps) if max_steps is None else limit,
        )
        if levels is not None:
            levels = checked_levels(levels, MiniGridState)
            self.config = _holding(self.config, levels)
        self.width, self.height = self.config.width, self.config.height
        self.highlight = checks.flag("highlight", highlight)
        self.agent_pov = checks.flag("agent_pov", agent_pov)
        engine = CompiledEngine(MiniGridSimulation(self.config, 1))
        super().__init__(
            engine, render_mode, levels=levels, level_order=level_order, flatten=flatten
        )

    @staticmethod
    def settings_of_task(task: str) -> list[str]:
        """The names of the settings that a task takes."""
        own, shared = inspect.signature(TASKS[task]), MiniGridEnv.__init__.__kwdefaults__ or {}
        return [*own.parameters, *(name for name in shared if name != "render_mode")]

    @property
    def agent_pos(self) -> tuple[int, int]:
        """The agent's (x, y)."""
        x, y = self.state.agent_pos.tolist()
        return x, y

    @property
    def agent_dir(self) -> int:
        """Where the agent faces: 0 east, 1 south, 2 west or 3 north."""
        return self.state.agent_dir

    @property
    def carrying(self) -> Thing | None:
        """What the agent holds, or None."""
        return _thing(self.state.carrying)

    @property
    def step_count(self) -> int:
        """The steps of this episode so far."""
        return self.state.t

    @property
    def mission(self) -> str:
        """The task in words."""
        return self.state.mission

    @property
    def grid(self) -> Grid:
        """A read-only copy of the level, with MiniGrid's ``encode`` and ``get``."""
        return Grid(self.state.grid)

    def controls(self) -> list[keys.Control]:
        usable = list(Actions)[: 3 if self.config.aim == DODGE else None]
        return [keys.Control(each.name, each.value, tuple(zip(_KEYS[each]))) for each in usable]

    def _scene(self) -> Scene:
        if self.agent_pov:
            return view_scene(self.simulation.snapshot(0), self.simulation.view(0))
        return self.simulation.scene(0, self.highlight)


def _holding(config: MiniGridConfig, levels: Sequence[MiniGridState]) -> MiniGridConfig:
    """These settings, with room for the levels and with their missions."""
    width, height = largest(level.grid.shape for level in levels)
    if strange := {level.mission for level in levels}.difference(config.missions):
        tasks = (dict(each) for group in GROUPS.values() for each in group.values())
        others = (TASKS[settings.pop("task")](**settings) for settings in tasks)
        strange &= {x for other in others if other.aim == config.aim for x in other.missions}
    return dataclasses.replace(
        config,
        width=width,
        height=height,
        any_size=config.observation != "full",
        missions=(*config.missions, *sorted(strange)),
    )


def _thing(code: Array) -> Thing | None:
    kind, colour, state, _ = code.tolist()
    return None if kind == EMPTY else Thing(KINDS[kind], COLOURS[colour], state)
