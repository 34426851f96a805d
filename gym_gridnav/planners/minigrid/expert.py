"""A weighted best-first search over deeds, whose plan is kept while the episode follows it."""

import dataclasses
import heapq
import itertools
from typing import NamedTuple

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.loop import STEP_UNSEEN
from gym_gridnav.core.limits import MAX_STEPS
from gym_gridnav.planners.minigrid.deeds import WON, Work, find_deeds, walk_to
from gym_gridnav.sim.minigrid import cells
from gym_gridnav.sim.minigrid import state as st
from gym_gridnav.sim.minigrid.simulation import MiniGridSimulation
from gym_gridnav.sim.minigrid.state import MiniGridConfig, MiniGridState

_WEIGHT, _NEAREST_DROPS = 2, 12
_BUDGET, _FEWEST_DEEDS = 40_000_000, 2000  # cells, summed over the deeds that one search weighs


class _Node(NamedTuple):
    cells: Array
    came_from: Array  # of the walks that start here
    actions: list[int]  # from the start of the search


class MiniGridExpert:
    """It sees the whole level. Where there is no way to win, it turns on the spot."""

    def __init__(self, config: MiniGridConfig) -> None:
        self._config = config
        self._dodges = config.aim == st.DODGE
        if self._dodges:
            config = dataclasses.replace(config, aim=st.REACH, num_spots=0)
        self._simulation = MiniGridSimulation(config, 1)
        self._work = Work.for_cells(self._simulation.world.cells.size)
        self._plan: dict[tuple[object, ...], int] = {}

    def __call__(self, state: MiniGridState) -> int:
        if state.terminated:
            return st.LEFT
        if self._dodges:
            return (self._search(_without_obstacles(state), MAX_STEPS) or [st.LEFT])[0]
        if _key(state) not in self._plan:
            steps_left = self._config.max_steps - state.t
            actions = self._search(state, MAX_STEPS)
            if len(actions) > steps_left:
                actions = self._search(state, steps_left) or actions
            self._remember(state, actions or [st.LEFT] * min(max(steps_left, 1), 100))
        return self._plan[_key(state)]

    def _search(self, state: MiniGridState, most_steps: int) -> list[int]:
        """Without a limit on steps, objects are dropped only nearby, which is far quicker."""
        self._simulation.restore(0, state)
        world, work = self._simulation.world, self._work
        level, agent = world.cells[0], world.agent
        frontier: list[tuple[int, int, _Node, tuple[int, ...]]] = []
        fewest: dict[tuple[object, ...], int] = {}
        actions: list[int] = []
        drops = _NEAREST_DROPS if most_steps == MAX_STEPS else len(work.poses)
        order, budget = itertools.count(), max(_FEWEST_DEEDS, _BUDGET // len(level))
        while budget > 0:
            key = level.tobytes(), agent.tobytes()
            if len(actions) < fewest.get(key, most_steps):
                deeds = work.deeds[: find_deeds(world, work, drops)].tolist()
                fewest[key], budget = len(actions), budget - len(deeds)
                node = _Node(level.copy(), work.came_from.copy(), actions)
                for deed in deeds:
                    pose, action, steps, *_, guess = deed
                    if guess == WON and len(actions) + steps <= most_steps:
                        return [*actions, *walk_to(pose, node.came_from), action]
                    if guess != WON and len(actions) + steps < most_steps:
                        rank = len(actions) + steps + _WEIGHT * guess
                        heapq.heappush(frontier, (rank, next(order), node, deed))
            if not frontier:
                break
            *_, node, (pose, action, _, front, content, hand, _) = heapq.heappop(frontier)
            actions = [*node.actions, *walk_to(pose, node.came_from), action]
            level[:], level[front], agent[0] = node.cells, content, (*divmod(pose, 4), hand, 0)
        return []

    def _remember(self, state: MiniGridState, actions: list[int]) -> None:
        simulation, self._plan = self._simulation, {}
        simulation.restore(0, state)
        simulation.commands[0], unseen = STEP_UNSEEN, simulation.new_observations()
        for action in actions:
            self._plan[_key(simulation.snapshot(0))] = simulation.actions[0] = action
            simulation.advance(unseen, 0, 1)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._config,), {"_plan": self._plan}


def _key(state: MiniGridState) -> tuple[object, ...]:
    arrays = state.grid, state.carrying, state.agent_pos, state.spots
    return state.t, state.agent_dir, *(array.tobytes() for array in arrays)


def _without_obstacles(state: MiniGridState) -> MiniGridState:
    """They will have moved on. Only walking into one is fatal, so those beside the agent stay."""
    grid, is_beside = state.grid.copy(), abs(state.spots - state.agent_pos).sum(axis=1) == 1
    grid[*state.spots.T] = cells.EMPTY, 0, 0, 0
    grid[*state.spots[is_beside].T, 0] = cells.WALL_KIND
    return dataclasses.replace(state, grid=grid, spots=state.spots[:0])
