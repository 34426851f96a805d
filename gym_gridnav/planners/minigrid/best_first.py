"""The full search: weighted and best first, over deeds."""

import heapq
import itertools
from typing import NamedTuple

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.batch.loop import STEP_UNSEEN
from gym_gridnav.core.limits import MAX_STEPS
from gym_gridnav.planners.minigrid.deeds import WON, Work, find_deeds, walk_to
from gym_gridnav.sim.minigrid import state as st
from gym_gridnav.sim.minigrid.simulation import MiniGridSimulation
from gym_gridnav.sim.minigrid.state import MiniGridConfig, MiniGridState, World

type Plan = dict[bytes, int]  # the action for each state on the way, by ``key_of``

_WEIGHT, _NEAREST_DROPS = 2, 12
_BUDGET, _FEWEST_DEEDS = 40_000_000, 2000  # cells, summed over the deeds that one search weighs


class _Node(NamedTuple):
    cells: Array
    came_from: Array  # of the walks that start here
    actions: list[int]  # from the start of the search


class BestFirst:
    def __init__(self, config: MiniGridConfig) -> None:
        self._simulation = MiniGridSimulation(config, 1)
        self._work = Work.for_cells(self._simulation.world.cells.size)

    def plan(self, state: MiniGridState) -> Plan:
        """Where there is no way to win, it turns on the spot."""
        steps_left = self._simulation.max_steps - state.t
        actions = self._search(state, MAX_STEPS)
        if len(actions) > steps_left:
            actions = self._search(state, steps_left) or actions
        return self._by_state(state, actions or [st.LEFT] * min(max(steps_left, 1), 100))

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

    def _by_state(self, state: MiniGridState, actions: list[int]) -> Plan:
        simulation, plan = self._simulation, {}
        simulation.restore(0, state)
        simulation.commands[0], unseen = STEP_UNSEEN, simulation.new_observations()
        for action in actions:
            plan[key_of(simulation.world, 0)] = simulation.actions[0] = action
            simulation.advance(unseen, 0, 1)
        return plan


def key_of(world: World, env: int) -> bytes:
    arrays = world.episode["t"], world.agent, world.cells, world.spots
    return b"".join([array[env].tobytes() for array in arrays])
