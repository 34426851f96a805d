"""Key-door levels, a user's compiled game, and games written in plain Python."""

from benchmarks.harness import peer, single_rate, threads_rows, vector_rate, yardstick_row
from benchmarks.rows import Row
from examples import sokoban  # noqa: F401

RANDOM = "gridnav/KeyDoorRandom-v0"


def key_door():
    work = "KeyDoorRandom step, 8×8, window"
    yield yardstick_row(work, single_rate(RANDOM, observation="window"), 10)
    batch, theirs = vector_rate(RANDOM, 1024, observation="window"), peer("xminigrid")["steps"]
    yield Row(f"{work}, 1,024 envs", batch, "steps/s", "xminigrid", theirs, 20)
    yield yardstick_row(f"{work}, 1,024 envs", batch, 375)
    yield from threads_rows(work, RANDOM, 65_536, observation="window")
    yield yardstick_row("KeyDoor step, pixels", single_rate("gridnav/KeyDoor-v0"), 4)
    yield yardstick_row("KeyDoor step, pixels, 64 envs", vector_rate("gridnav/KeyDoor-v0", 64))
    yield yardstick_row("KeyDoorRooms step, pixels", single_rate("gridnav/KeyDoorRooms-v0"))
    large = vector_rate(RANDOM, 1024, observation="window", size=64, rooms=30, keys=6)
    yield yardstick_row("KeyDoorRandom step, 64×64, 30 rooms, 6 keys, window, 1,024 envs", large)


def users_compiled_game():
    work = "Sokoban step, 8×8, bounds checks on"
    yield yardstick_row(work, single_rate("Sokoban-v0"))
    yield yardstick_row(f"{work}, 1,024 envs", vector_rate("Sokoban-v0", 1024), 150)
    unchecked = vector_rate("Sokoban-v0", 1024, check_bounds=False)
    yield yardstick_row("The same with bounds checks off", unchecked)
    large = vector_rate("Sokoban-v0", 1024, size=26, crates=30, walls=50)
    yield yardstick_row("Sokoban step, 26×26, 30 crates, bounds checks on, 1,024 envs", large)
    yield from threads_rows(work, "Sokoban-v0", 65_536)


def plain_python():
    for name, target in (("Beacon", 1.5), ("Freeway", None), ("Platformer", None)):
        yield yardstick_row(f"{name} step, pixels", single_rate(f"gridnav/{name}-v0"), target)


GROUPS = [key_door, users_compiled_game, plain_python]
