"""MiniGrid's ids, in groups that each have a summary and then the settings of every id."""

from typing import Any

type Ids = dict[str, dict[str, Any]]

PREFIX = "gridnav/MiniGrid-"


def _sized(task: str, name: str, *sizes: int, **more: Any) -> Ids:
    return {name.format(size): {"task": task, "size": size, **more} for size in sizes}


def _numbered(task: str, name: str, setting: str, *pairs: tuple[int, int], **more: Any) -> Ids:
    """For pairs of a size and the value of one more setting."""
    return {name.format(a, b): {"task": task, "size": a, setting: b, **more} for a, b in pairs}


def _plain(*tasks: str) -> Ids:
    return {f"{task}-v0": {"task": task} for task in tasks}


def _multi_room(rooms: int, size: int) -> dict[str, Any]:
    return {"task": "MultiRoom", "minNumRooms": rooms, "maxNumRooms": rooms, "maxRoomSize": size}


def _obstructed_mazes() -> Ids:
    ids: Ids = {}
    for name, (in_box, blocked) in {"l": (0, 0), "lh": (1, 0), "lhb": (1, 1)}.items():
        doors = {"key_in_box": bool(in_box), "blocked": bool(blocked)}
        ids[f"1D{name}-v0"] = {"task": "ObstructedDoor", **doors}
        ids[f"2D{name}-v0"] = _quarters(0, (2, 1), 1, 4) | doors
    ids["2Dlhb-v1"] = _quarters(1, (2, 1), 1, 4)
    for version in (0, 1):
        ids[f"1Q-v{version}"] = _quarters(version, (1, 1), 1, 5)
        ids[f"2Q-v{version}"] = _quarters(version, (2, 1), 2, 11)
        ids[f"Full-v{version}"] = _quarters(version, (1, 1), 4, 25)
    ids["2Q-v2"] = _quarters(1, (1, 1), 2, 11)
    return {f"ObstructedMaze-{name}": ids[name] for name in sorted(ids)}


def _quarters(version: int, start: tuple[int, int], count: int, visited: int) -> dict[str, Any]:
    task = "ObstructedMazeV1" if version else "ObstructedMaze"
    return {"task": task, "agent_room": start, "num_quarters": count, "num_rooms_visited": visited}


_CROSSINGS = "num_crossings", (9, 1), (9, 2), (9, 3), (11, 5)
_OBSTACLES = "n_obstacles", (5, 2), (6, 3)

_EMPTY = {
    **_sized("Empty", "Empty-{0}x{0}-v0", 5, 6, 8, 16),
    **_sized("Empty", "Empty-Random-{0}x{0}-v0", 5, 6, agent_start_pos=None),
}
_DIST_SHIFT = {
    "DistShift1-v0": {"task": "DistShift", "strip2_row": 2},
    "DistShift2-v0": {"task": "DistShift", "strip2_row": 5},
}
_CROSSING = {
    **_numbered("Crossing", "LavaCrossingS{}N{}-v0", *_CROSSINGS),
    **_numbered("Crossing", "SimpleCrossingS{}N{}-v0", *_CROSSINGS, obstacle_type="wall"),
}
_MAZE = {
    **_sized("Maze", "MazeS{}-v0", 9, 11, 15, obstacle_type="wall"),
    **_sized("Maze", "MazeLavaS{}-v0", 9, 11, 15),
}
_DYNAMIC = {
    **_numbered("DynamicObstacles", "Dynamic-Obstacles-{0}x{0}-v0", *_OBSTACLES, (8, 4), (16, 8)),
    **_numbered(
        "DynamicObstacles", "Dynamic-Obstacles-Random-{0}x{0}-v0", *_OBSTACLES, agent_start_pos=None
    ),
}
_MEMORY = {
    **_sized("Memory", "MemoryS{}-v0", 7, 9, 11, 13),
    **_sized("Memory", "MemoryS{}Random-v0", 13, 17, random_length=True),
}
_FETCH = _numbered("Fetch", "Fetch-{0}x{0}-N{1}-v0", "numObjs", (5, 2), (6, 2), (8, 3))
_PUT_NEAR = _numbered("PutNear", "PutNear-{0}x{0}-N{1}-v1", "numObjs", (6, 2), (8, 3))
_UNLOCK = _plain("Unlock", "UnlockPickup", "BlockedUnlockPickup")
_MULTI_ROOM = {
    "MultiRoom-N2-S4-v0": _multi_room(2, 4),
    "MultiRoom-N4-S5-v0": _multi_room(6, 5),  # MiniGrid's slip, which its version 1 mends
    "MultiRoom-N4-S5-v1": _multi_room(4, 5),
    "MultiRoom-N6-v0": _multi_room(6, 10),
}
_KEY_CORRIDOR = {
    f"KeyCorridorS{size}R{rows}-v0": {"task": "KeyCorridor", "room_size": size, "num_rows": rows}
    for size, rows in ((3, 1), (3, 2), (3, 3), (4, 3), (5, 3), (6, 3))
}

GROUPS: dict[str, Ids] = {
    "Walk to the goal in an empty room": _EMPTY,
    "Find the goal in one of four rooms": _plain("FourRooms"),
    "Walk past lava that lies elsewhere in the second id": _DIST_SHIFT,
    "Find the gap in a stream of lava": _sized("LavaGap", "LavaGapS{}-v0", 5, 6, 7),
    "Cross streams of lava, or walls": _CROSSING,
    "Solve a maze of walls or of lava": _MAZE,
    "Reach the goal without walking into a moving ball": _DYNAMIC,
    "Go to the object that matches the one at the start": _MEMORY,
    "Pick up the named object": _FETCH,
    "Stand by the named door": _sized("GoToDoor", "GoToDoor-{0}x{0}-v0", 5, 6, 8),
    "Stand by the named object": _sized("GoToObject", "GoToObject-{0}x{0}-N2-v1", 6, 8),
    "Put one named object next to another": _PUT_NEAR,
    "Open the red door, then the blue one": _sized("RedBlueDoors", "RedBlueDoors-{0}x{0}-v0", 6, 8),
    "Unlock a door and reach the goal": _sized("DoorKey", "DoorKey-{0}x{0}-v0", 5, 6, 8, 16),
    "Unlock a door, and pick up the box behind it": _UNLOCK,
    "Pass through a chain of rooms": _MULTI_ROOM,
    "Fetch the key to the room with the goal": _plain("LockedRoom"),
    "Search rooms for the key to a ball": _KEY_CORRIDOR,
    "Reach the blue ball past blocked doors, with keys in boxes": _obstructed_mazes(),
    "Nine rooms of objects, with no reward": _plain("Playground"),
}
