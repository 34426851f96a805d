"""The tasks. Each function takes MiniGrid's arguments for one, and checks them.

The limits also make sure that a generator always finds room for what it places.
"""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

from gym_gridnav.core import checks
from gym_gridnav.core.errors import SettingError
from gym_gridnav.sim.minigrid import state as st
from gym_gridnav.sim.minigrid.cells import COLOURS, KINDS, LAVA, PORTABLE_KINDS, WALL
from gym_gridnav.sim.minigrid.levels import doors, errands, room_grids, terrain
from gym_gridnav.sim.minigrid.state import MiniGridConfig as Config

MAX_SIDE = 1024
_OBJECTS = [f"{colour} {kind}" for kind in PORTABLE_KINDS for colour in COLOURS]
_TO_THE_GOAL = "get to the green goal square"
_ROOM = 6


def empty(size: int = 8, agent_start_pos: Any = (1, 1), agent_start_dir: int = 0) -> Config:
    size = _side("size", size, 4)
    start = _start(agent_start_pos, agent_start_dir, size, size)
    return _square(terrain.open_room, size, 4, _TO_THE_GOAL, see_through_walls=True, **start)


def dynamic_obstacles(
    size: int = 8, agent_start_pos: Any = (1, 1), agent_start_dir: int = 0, n_obstacles: int = 4
) -> Config:
    room = empty(size, agent_start_pos, agent_start_dir)
    count = checks.integer("n_obstacles", n_obstacles)
    count = count if count <= room.width / 2 + 1 else room.width // 2  # as in MiniGrid
    count = checks.integer("n_obstacles", count, 0, (room.width - 2) ** 2 - 2)
    return dataclasses.replace(room, aim=st.DODGE, num_spots=count)


def dist_shift(
    width: int = 9,
    height: int = 7,
    agent_start_pos: Any = (1, 1),
    agent_start_dir: int = 0,
    strip2_row: int = 2,
) -> Config:
    width, height = _side("width", width, 4), _side("height", height, 3)
    return Config(
        *(terrain.dist_shift, width, height, 4 * width * height, (_TO_THE_GOAL,)),
        see_through_walls=True,
        lava_row=checks.integer("strip2_row", strip2_row, 1, height - 2),
        **_start(agent_start_pos, agent_start_dir, width, height),
    )


def lava_gap(size: int, obstacle_type: Any = "lava") -> Config:
    return _with_obstacles(terrain.lava_gap, _side("size", size, 5), obstacle_type)


def crossing(size: int = 9, num_crossings: int = 1, obstacle_type: Any = "lava") -> Config:
    size = _odd_side(size, 5)
    count = checks.integer("num_crossings", num_crossings, 0, size - 3)
    return _with_obstacles(terrain.crossing, size, obstacle_type, count=count)


def maze(size: int = 9, obstacle_type: Any = "lava") -> Config:
    return _with_obstacles(terrain.maze, _odd_side(size, 5), obstacle_type)


def four_rooms(agent_pos: Any = None, goal_pos: Any = None) -> Config:
    start, goal = _place("agent_pos", agent_pos, 19, 19), _place("goal_pos", goal_pos, 19, 19)
    places: Any = dict(zip(("start_x", "start_y", "goal_x", "goal_y"), start + goal, strict=True))
    return Config(terrain.four_rooms, 19, 19, 100, ("reach the goal",), **places)


def memory(size: int = 7, random_length: bool = False) -> Config:
    mission = "go to the matching object at the end of the hallway"
    aim = {"aim": st.REMEMBER, "num_spots": 2}
    is_random = checks.flag("random_length", random_length)
    return _square(terrain.memory, _odd_side(size, 7), 5, mission, random_length=is_random, **aim)


def fetch(size: int = 8, numObjs: int = 3) -> Config:
    size, wordings = _side("size", size, 4), errands.FETCH_WORDINGS
    missions = [f"{words} {name}" for name in _OBJECTS[: 2 * len(COLOURS)] for words in wordings]
    count = checks.integer("numObjs", numObjs, 1, (size - 2) ** 2 - 1)
    return _errand(errands.fetch, size, 5, missions, aim=st.FETCH, count=count)


def go_to_object(size: int = 6, numObjs: int = 2) -> Config:
    size, missions = _side("size", size, 4), [f"go to the {name}" for name in _OBJECTS]
    count = checks.integer("numObjs", numObjs, 1, min(len(_OBJECTS), (size - 2) ** 2 - 1))
    return _errand(errands.distinct_objects, size, 5, missions, aim=st.GO_TO, count=count)


def go_to_door(size: int = 5) -> Config:
    missions = [f"go to the {colour} door" for colour in COLOURS]
    return _errand(errands.go_to_door, _side("size", size, 5), 4, missions, aim=st.GO_TO)


def put_near(size: int = 6, numObjs: int = 2) -> Config:
    size = _side("size", size, 6)
    missions = tuple(f"put the {one} near the {other}" for one in _OBJECTS for other in _OBJECTS)
    return Config(
        *(errands.distinct_objects, size, size, 5 * size, missions, st.PUT_NEAR),
        num_spots=1,
        see_through_walls=True,
        count=checks.integer("numObjs", numObjs, 2, min(len(_OBJECTS), (size // 3) ** 2)),
    )


def red_blue_doors(size: int = 8) -> Config:
    size, missions = _side("size", size, 4), ("open the red door then the blue door",)
    shape = 2 * size, size
    return Config(errands.red_blue_doors, *shape, 20 * size**2, missions, st.RED_THEN_BLUE, 2)


def door_key(size: int = 8) -> Config:
    mission = "use the key to open the door and then get to the goal"
    return _square(doors.door_key, _side("size", size, 5), 10, mission)


def locked_room(size: int = 19) -> Config:
    size = _side("size", size, 13)
    missions = tuple(
        f"get the {lock} key from the {room} room, unlock the {lock} door and go to the goal"
        for lock in COLOURS
        for room in COLOURS
    )
    return Config(doors.locked_room, size, size, 10 * size, missions)


def playground() -> Config:
    return Config(doors.playground, 19, 19, 100, ("",))


def multi_room(
    minNumRooms: int, maxNumRooms: int, maxRoomSize: int = 10, width: int = 25, height: int = 25
) -> Config:
    width, height = _side("width", width, 10), _side("height", height, 10)
    most = checks.integer("maxNumRooms", maxNumRooms, 1, min(32, min(width, height) ** 2 // 40))
    return Config(
        *(doors.multi_room, width, height, 20 * most, ("traverse the rooms to get to the goal",)),
        count=most,
        fewest_rooms=checks.integer("minNumRooms", minNumRooms, 1, most),
        room_size=checks.integer("maxRoomSize", maxRoomSize, 4, max(width, height)),
    )


def unlock() -> Config:
    return _room_grid(room_grids.unlock, 2, 1, 8, ["open the door"], aim=st.UNLOCK)


def unlock_pickup() -> Config:
    return _room_grid(room_grids.unlock, 2, 1, 8, _picking_up("box"))


def blocked_unlock_pickup() -> Config:
    return _room_grid(room_grids.unlock, 2, 1, 16, _picking_up("box"), blocked=True)


def key_corridor(num_rows: int = 3, obj_type: str = "ball", room_size: int = 6) -> Config:
    size = checks.integer("room_size", room_size, 3, MAX_SIDE // 3)
    rows = checks.integer("num_rows", num_rows, 1, MAX_SIDE // size)
    kind = checks.choice("obj_type", obj_type, PORTABLE_KINDS)
    missions, prize = _picking_up(kind), KINDS.index(kind)
    return _room_grid(room_grids.key_corridor, 3, rows, 30, missions, size, prize=prize)


def obstructed_door(key_in_box: bool = True, blocked: bool = True) -> Config:
    return _obstructed(room_grids.obstructed_door, 2, 1, 2, key_in_box, blocked)


def obstructed_maze(
    keys_last: bool,
    /,
    agent_room: Any = (1, 1),
    key_in_box: bool = True,
    blocked: bool = True,
    num_quarters: int = 4,
    num_rooms_visited: int = 25,
) -> Config:
    x, y = checks.integer_pair("agent_room", agent_room, 0)
    checks.integer("agent_room", max(x, y), 0, 2)
    visited = checks.integer("num_rooms_visited", num_rooms_visited, 1, 10**9)
    return _obstructed(
        *(room_grids.obstructed_maze, 3, 3, visited, key_in_box, blocked),
        count=checks.integer("num_quarters", num_quarters, 1, 4),
        start_x=x,
        start_y=y,
        keys_last=keys_last,
    )


TASKS: dict[str, Callable[..., Config]] = {
    "BlockedUnlockPickup": blocked_unlock_pickup,
    "Crossing": crossing,
    "DistShift": dist_shift,
    "DoorKey": door_key,
    "DynamicObstacles": dynamic_obstacles,
    "Empty": empty,
    "Fetch": fetch,
    "FourRooms": four_rooms,
    "GoToDoor": go_to_door,
    "GoToObject": go_to_object,
    "KeyCorridor": key_corridor,
    "LavaGap": lava_gap,
    "LockedRoom": locked_room,
    "Maze": maze,
    "Memory": memory,
    "MultiRoom": multi_room,
    "ObstructedDoor": obstructed_door,
    "ObstructedMaze": functools.partial(obstructed_maze, False),
    "ObstructedMazeV1": functools.partial(obstructed_maze, True),
    "Playground": playground,
    "PutNear": put_near,
    "RedBlueDoors": red_blue_doors,
    "Unlock": unlock,
    "UnlockPickup": unlock_pickup,
}


def _square(generate: Any, size: int, steps_per_cell: int, *missions: str, **more: Any) -> Config:
    return Config(generate, size, size, steps_per_cell * size**2, missions, **more)


def _errand(generate: Any, size: int, steps: int, missions: list[str], **more: Any) -> Config:
    return _square(generate, size, steps, *missions, see_through_walls=True, **more)


def _with_obstacles(generate: Any, size: int, obstacle_type: Any, **more: Any) -> Config:
    """``obstacle_type`` is a name, or MiniGrid's class of that name."""
    name = obstacle_type.__name__.lower() if isinstance(obstacle_type, type) else obstacle_type
    is_lava = checks.choice("obstacle_type", name, ("lava", "wall")) == "lava"
    mission = f"{'avoid the lava' if is_lava else 'find the opening'} and {_TO_THE_GOAL}"
    return _square(generate, size, 4, mission, obstacle=LAVA if is_lava else WALL, **more)


def _room_grid(
    generate: Any,
    columns: int,
    rows: int,
    steps_per_room_cell: int,
    missions: list[str],
    size: int = _ROOM,
    aim: int = st.PICK_UP,
    **more: Any,
) -> Config:
    shape, steps = (columns * (size - 1) + 1, rows * (size - 1) + 1), steps_per_room_cell * size**2
    return Config(generate, *shape, steps, tuple(missions), aim, room_size=size, **more)


def _obstructed(
    generate: Any, columns: int, rows: int, visited: int, in_box: bool, blocked: bool, **more: Any
) -> Config:
    more["key_in_box"] = checks.flag("key_in_box", in_box)
    more["blocked"] = checks.flag("blocked", blocked)
    return _room_grid(generate, columns, rows, 4 * visited, ["pick up the blue ball"], **more)


def _picking_up(kind: str) -> list[str]:
    return [f"pick up the {colour} {kind}" for colour in COLOURS]


def _side(name: str, value: object, low: int) -> int:
    return checks.integer(name, value, low, MAX_SIDE)


def _odd_side(value: object, low: int) -> int:
    if (size := _side("size", value, low)) % 2 == 0:
        raise SettingError(f"size must be odd, not {size}")
    return size


def _place(name: str, value: object, width: int, height: int) -> tuple[int, int]:
    if value is None:
        return st.ANYWHERE, st.ANYWHERE
    x, y = checks.integer_pair(name, value, 1)
    if x > width - 2 or y > height - 2:
        raise SettingError(f"{name} must lie within the walls, but ({x}, {y}) does not")
    return x, y


def _start(place: object, direction: object, width: int, height: int) -> dict[str, Any]:
    x, y = _place("agent_start_pos", place, width, height)
    direction = checks.integer("agent_start_dir", direction, 0, 3)
    return {"start_x": x, "start_y": y, "start_direction": direction}
