"""Between the real MiniGrid and ours. Nothing here imports the ``minigrid`` package."""

from typing import Any

import numpy as np

from gym_gridnav.core.errors import StateError
from gym_gridnav.sim.minigrid import cells
from gym_gridnav.sim.minigrid.state import MiniGridState


def state_of(env: Any, *, seed: int = 0) -> MiniGridState:
    """The state of a real MiniGrid environment, for ``set_state`` on ours with the same id.

    MiniGrid does not keep whether an episode has ended, so it is taken to go on. ``seed`` starts
    our random stream, which moves obstacles and draws later levels.
    """
    real = getattr(env, "unwrapped", env)
    if not hasattr(real, "gen_obs"):
        raise StateError(f"state_of takes an environment of minigrid, not {type(real).__name__}")
    if real.agent_dir is None or real.agent_dir < 0:
        raise StateError("the environment has no state yet: call its reset() first")
    places = np.ndindex(real.width, real.height)
    grid = np.array([_code(real, real.grid.get(x, y), (x, y)) for x, y in places], np.uint32)
    return MiniGridState(
        t=real.step_count,
        terminated=False,
        rng=np.random.default_rng(seed).bit_generator.random_raw(),
        grid=cells.as_bytes(grid.reshape(real.width, real.height)),
        carrying=cells.as_bytes(np.array([_code(real, real.carrying, None)], np.uint32))[0],
        agent_pos=np.array(real.agent_pos),
        agent_dir=int(real.agent_dir),
        mission=real.mission,
        spots=np.array(_spots(real), np.int64).reshape(-1, 2),
        is_success=False,
    ).checked()


def _code(real: Any, thing: Any, place: tuple[int, int] | None) -> int:
    if thing is None:
        return cells.EMPTY
    kind, colour, state = thing.encode()
    code = cells.thing(kind, colour) | state << 16 | cells.WANTED * _is_wanted(real, thing, place)
    if thing.contains is None:
        return code
    if thing.contains.contains is not None or _is_wanted(real, thing.contains, None):
        raise StateError("a box cannot hold a full box, or the object of the mission")
    return cells.holding(code, _code(real, thing.contains, None))


def _is_wanted(real: Any, thing: Any, place: tuple[int, int] | None) -> bool:
    """Each of MiniGrid's tasks keeps its target in attributes of its own."""
    for kind, colour in (
        ("move_type", "moveColor"),
        ("targetType", "targetColor"),
        ("targetType", "target_color"),
    ):
        if hasattr(real, kind) and hasattr(real, colour):
            return (thing.type, thing.color) == (getattr(real, kind), getattr(real, colour))
    if hasattr(real, "target_pos"):
        return place == tuple(real.target_pos)
    return thing is getattr(real, "obj", getattr(real, "door", None))


def _spots(real: Any) -> list[Any]:
    if hasattr(real, "obstacles"):
        return [ball.cur_pos for ball in real.obstacles]
    if hasattr(real, "success_pos"):
        return [real.success_pos, real.failure_pos]
    if hasattr(real, "red_door"):
        places = list(np.ndindex(real.width, real.height))
        doors = real.red_door, real.blue_door
        return [place for door in doors for place in places if real.grid.get(*place) is door]
    return [real.target_pos] if hasattr(real, "move_type") else []
