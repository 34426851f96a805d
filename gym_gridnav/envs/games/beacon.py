"""``gridnav/Beacon-v0``: walk to the beacon. This game changes its state in place."""

from typing import Any

from gym_gridnav.envs import Direction, GridObject, GridWorld, HeroEnv, Outcome, State


class BeaconEnv(HeroEnv):
    """Walk to the beacon on an empty grid. Arriving pays 1 and ends the episode.

    Args:
        size: the side of the grid, or (rows, cols).
    """

    actions = (Direction.N, Direction.E, Direction.S, Direction.W)

    def __init__(self, size: int | tuple[int, int] = 10, **settings: Any) -> None:
        self.size = GridWorld(size).size
        if self.size == (1, 1):
            raise ValueError("size must leave room for both the hero and the beacon")
        super().__init__(**settings)

    def get_init_state(self) -> State:
        rows, cols = self.size
        start, target = self.np_random.choice(rows * cols, 2, replace=False).tolist()
        beacon = GridObject("beacon", divmod(target, cols), (255, 190, 0), "star")
        hero = GridObject("hero", divmod(start, cols), (0, 0, 255), "disc")
        return {"world": GridWorld(self.size, [beacon]), "hero": hero}

    def get_next_state(self, state: State, action: int) -> Outcome:
        world, hero = state["world"], state["hero"]
        self.move(world, hero, action)
        arrived = bool(world.collisions(hero))
        return state, float(arrived), arrived, {}

    def get_action_mask(self, state: State) -> list[bool]:
        return [state["world"].inside(way.from_cell(state["hero"].pos)) for way in self.actions]
