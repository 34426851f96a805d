"""MiniGrid's tasks, each beside the real one of the same id, which the tests install."""

import statistics
from typing import NamedTuple

import gymnasium
import minigrid  # noqa: F401

from benchmarks.harness import peer, single_rate, threads_rows, vector_rate
from benchmarks.rows import Row, figure
from gym_gridnav.envs.registry import ENVIRONMENTS

ONE_FOR_EACH_TASK = """
Empty-8x8-v0 FourRooms-v0 DistShift1-v0 LavaGapS7-v0 LavaCrossingS9N2-v0 MazeS11-v0
Dynamic-Obstacles-8x8-v0 MemoryS13-v0 Fetch-8x8-N3-v0 GoToDoor-8x8-v0 GoToObject-8x8-N2-v1
PutNear-8x8-N3-v1 RedBlueDoors-8x8-v0 DoorKey-8x8-v0 Unlock-v0 UnlockPickup-v0
BlockedUnlockPickup-v0 MultiRoom-N6-v0 LockedRoom-v0 KeyCorridorS4R3-v0 ObstructedMaze-1Dlhb-v0
ObstructedMaze-Full-v1 Playground-v0
"""
DOOR_KEY = "gridnav/MiniGrid-DoorKey-8x8-v0"
EPISODES, FIRST_SEED = 100, 1_000_000  # No test, and no tuning, has seen these levels.


class Task(NamedTuple):
    name: str
    theirs: float
    single: float
    batch: float
    targets: tuple[int, int] = (10, 150)

    def cells(self):
        cells = {"Task": self.name, "minigrid": figure(self.theirs)}
        pairs = zip((self.single, self.batch), self.targets, strict=True)
        for title, (ours, target) in zip(("One environment", "1,024, image"), pairs, strict=True):
            ratio = ours / self.theirs
            cells[title] = f"{figure(ours)}, {figure(ratio)}×{', MISSED' * (ratio < target)}"
        return cells


def steps():
    rows = []
    for name in ONE_FOR_EACH_TASK.split():
        ours = f"gridnav/MiniGrid-{name}"
        theirs, single = single_rate(f"MiniGrid-{name}", count=2048), single_rate(ours, count=2048)
        rows.append(Task(name, theirs, single, vector_rate(ours, 1024, observation="image")))
        yield rows[-1]
    means = (statistics.geometric_mean(row[column] for row in rows) for column in (1, 2, 3))
    yield Task("Geometric mean", *means, targets=(15, 300))


def door_key():
    work, batch = "DoorKey-8x8, 1,024 envs", vector_rate(DOOR_KEY, 1024, observation="image")
    yield Row(f"{work}, image", batch, "steps/s", "envpool", peer("envpool")["steps"], 30)
    for observation in ("dict", "full", "pixels"):
        ours = vector_rate(DOOR_KEY, 1024, observation=observation)
        beside = (
            ("envpool", peer("envpool")["steps"]) if observation == "dict" else ("image", batch)
        )
        yield Row(f"{work}, {observation}", ours, "steps/s", *beside)
    large = vector_rate(DOOR_KEY, 1024, observation="image", size=64, agent_view_size=15)
    yield Row("The same on 64×64, with a view of 15×15", large, "steps/s", "image", batch)
    yield from threads_rows("DoorKey-8x8, image", DOOR_KEY, 16_384, observation="image")


def expert():
    """On every id. Version 0 of ObstructedMaze can lose a key, and Playground has no win."""
    groups = {"Dynamic-Obstacles": [], "ObstructedMaze in version 0": [], "all others": []}
    for env_id, entry in ENVIRONMENTS.items():
        task = entry.settings.get("task")
        if task not in (None, "Playground"):
            which = {"DynamicObstacles": 0, "ObstructedMaze": 1}.get(task, 2)
            env = gymnasium.make(env_id)
            list(groups.values())[which].extend(_wins(env, FIRST_SEED + n) for n in range(EPISODES))
    for (name, wins), target in zip(groups.items(), (95, None, 100), strict=True):
        work = f"The expert, {name}, {len(wins):,} episodes"
        yield Row(work, 100 * statistics.mean(wins), "% won", at_least=target)


def _wins(env, seed):
    env.reset(seed=seed)
    while not any((step := env.step(env.unwrapped.expert_action()))[2:4]):
        pass
    return step[4]["is_success"]


GROUPS = [steps, door_key, expert]
