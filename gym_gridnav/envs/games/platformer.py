"""``gridnav/Platformer-v0``: ropes, jumps and fatal falls. This game never changes a state."""

from typing import Any

from gym_gridnav.envs import Direction, HeroEnv, Outcome, State, create_world_from_string_map

LEGEND = {
    "F": ("ground", (150, 105, 60)),
    "R": ("rope", (235, 215, 130), "rope"),
    "G": ("goal", (0, 255, 0), "star"),
}
LEVEL = """
    ..................................
    ..............H...R...............
    ...........FFFFFFFR......R........
    ..................R......R........
    .G......R.........R......R....R...
    FFFF.FFFR.........R......RFFFFR...
    ........R.......FFFFFF.FFR....R...
    ........R.....................R...
    ........R.....................R...
    ........R.....................R...
    FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF
"""
SIDEWAYS = (Direction.E, Direction.W)
FALLS = {-1: Direction.SW, 0: Direction.S, 1: Direction.SE}


class PlatformerEnv(HeroEnv):
    """Reach the goal. A jump clears one cell; a second step of falling is fatal on landing.

    Args:
        level: rows, text or a file, with H for the hero, G the goal, F ground and R rope.
    """

    actions = (*list(Direction)[1:], Direction.WAIT)
    blocking = ("ground",)
    immutable_states = True

    def __init__(self, level: Any = LEVEL, **settings: Any) -> None:
        self.world, self.start = create_world_from_string_map(level, LEGEND)
        rows, cols = self.world.size
        super().__init__(**{"max_steps": max(200, 3 * rows * cols), **settings})

    def get_init_state(self) -> State:
        # drift is the sideways part of the last action; fall is None until the hero falls.
        return {"world": self.world, "hero": self.start, "drift": 0, "fall": None, "doomed": False}

    def get_next_state(self, state: State, action: int) -> Outcome:
        world, cell, way = state["world"], state["hero"].pos, self.actions[action]

        def ground(direction: Direction) -> bool:
            return world.has("ground", direction.from_cell(cell))

        on_rope = world.has("rope", cell)
        if on_rope or ground(Direction.S):
            if on_rope and way in SIDEWAYS and not (ground(Direction.SE) or ground(Direction.SW)):
                way = Direction.WAIT
            cell, drift, fall, doomed = self.destination(world, cell, way), way.across, None, False
        else:
            drift, doomed = 0, state["fall"] is not None
            fall = state["fall"] or FALLS[state["drift"]]
            if self.destination(world, cell, fall) == cell:
                fall = Direction.S
            cell = self.destination(world, cell, fall)

        won = world.has("goal", cell)
        dead = doomed and ground(Direction.S) and not world.has("rope", cell)
        changes = {
            "hero": self.start.moved_to(cell),
            "drift": drift,
            "fall": fall,
            "doomed": doomed,
        }
        return state | changes, float(won), won or dead, {}

    def letter_of(self, thing: Any) -> str:
        return "F" if thing.name == "ground" else super().letter_of(thing)
