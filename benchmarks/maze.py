"""The maze."""

from benchmarks.harness import (
    peer,
    reset_rate,
    single_rate,
    threads_rows,
    vector_rate,
    yardstick_row,
)
from benchmarks.rows import Row

MAZE = "gridnav/Maze-v0"


def square(side):
    return {"height_range": side, "width_range": side}


def steps():
    yield yardstick_row("Maze step, 10×10", single_rate(MAZE, **square(10)), 10)
    yield yardstick_row("Maze step, 10×10, 1,024 envs", vector_rate(MAZE, 1024, **square(10)), 300)
    resets = reset_rate(MAZE, **square(20))
    yield Row("Maze reset, 20×20", resets, "resets/s", "mazelib", peer("mazelib")["mazes"], 40)
    yield from threads_rows("Maze step, 10×10", MAZE, 65_536, **square(10))
    for observation in ("window", "channels"):
        ours = vector_rate(MAZE, 1024, observation=observation, **square(10))
        yield yardstick_row(f"Maze step, 10×10, {observation}, 1,024 envs", ours)
    yield yardstick_row("Maze step, 100×100", single_rate(MAZE, **square(100)))
    yield Row("Maze reset, 500×500", reset_rate(MAZE, **square(500)), "resets/s")


GROUPS = [steps]
