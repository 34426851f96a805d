"""The search's moves. A deed is a walk, and then one action that changes the level or wins.

A pose is ``4 × cell + direction``. What an action does is left to the real rules.
"""

from typing import NamedTuple

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.jit.intrinsics import select
from gym_gridnav.planners.minigrid.estimate import HANDS, HOPELESS, estimate
from gym_gridnav.sim.minigrid import cells as c
from gym_gridnav.sim.minigrid import state as st
from gym_gridnav.sim.minigrid.rules import step
from gym_gridnav.sim.minigrid.state import World, offset

WON = -1  # in place of an estimate
_UNREACHED = -1
_DEED = record_type(
    **dict.fromkeys(("pose", "action", "steps", "front", "content", "hand", "estimate"), np.int64)
)


class Work(NamedTuple):
    deeds: Record
    came_from: Array  # by pose
    steps: Array  # by pose
    poses: Array  # the queue of the walk
    costs: Array
    queue: Array

    @classmethod
    def for_cells(cls, cells: int) -> Work:
        poses, nodes = np.zeros((3, 4 * cells), np.int32), np.zeros((2, HANDS * cells), np.int64)
        return cls(np.zeros(8 * cells, _DEED), *poses, *nodes)


@kernel
def find_deeds(worlds: World, work: Work, drops: int) -> int:
    """List the deeds that leave hope, with only the nearest ``drops``; a win comes alone."""
    world = select(worlds, 0)
    agent, cells, hand = world.agent, world.cells, world.agent.hand
    reached, count = _walk(world, work), 0
    for pose in work.poses[:reached]:
        front = (pose >> 2) + offset(world, pose & 3)
        before = int(cells[front])
        for action in range(st.FORWARD, st.DONE + 1):
            agent.cell, agent.direction = pose >> 2, pose & 3
            ends = step(world, action)[1]
            content, held = int(cells[front]), agent.hand
            guess = WON if world.episode.is_success else HOPELESS
            shuts_a_door = c.kind_of(before) == c.DOOR and c.is_walkable(before)
            if content != before and not (ends or shuts_a_door):
                drops -= int(action == st.DROP)
                if action != st.DROP or drops >= 0:
                    guess = estimate(world, work.costs, work.queue)
            cells[front], agent.hand = before, hand
            if guess < HOPELESS:
                deed = work.deeds[0 if guess == WON else count]
                deed.pose, deed.action, deed.steps = pose, action, work.steps[pose] + 1
                deed.front, deed.content, deed.hand, deed.estimate = front, content, held, guess
                count += 1
            if guess == WON:
                return 1
    return count


@helper
def _walk(world: World, work: Work) -> int:
    """Breadth first over the poses that the agent can take without ending the episode."""
    work.came_from[:] = _UNREACHED
    work.poses[0] = start = 4 * world.agent.cell + world.agent.direction
    work.came_from[start], work.steps[start] = start, 0
    first, last = 0, 1
    while first < last:
        pose, first = int(work.poses[first]), first + 1
        ahead = pose + 4 * offset(world, pose & 3)
        if not _is_safe(world, ahead >> 2):
            ahead = pose
        for to in (ahead, pose & ~3 | (pose - 1) & 3, pose & ~3 | (pose + 1) & 3):
            if work.came_from[to] == _UNREACHED:
                work.came_from[to], work.steps[to] = pose, work.steps[pose] + 1
                work.poses[last], last = to, last + 1
    return last


@helper
def _is_safe(world: World, cell: int) -> bool:
    content = int(world.cells[cell])
    if world.settings.aim == st.REMEMBER and cell in (world.spots[0], world.spots[1]):
        return False
    return c.is_walkable(content) and c.kind_of(content) < c.GOAL_KIND


def walk_to(pose: int, came_from: Array) -> list[int]:
    actions = []
    while (before := came_from.item(pose)) != pose:
        turn = (pose - before) & 3
        actions.append(st.FORWARD if turn == 0 else st.RIGHT if turn == 1 else st.LEFT)
        pose = before
    return actions[::-1]
