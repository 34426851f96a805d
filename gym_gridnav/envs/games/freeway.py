"""``gridnav/Freeway-v0``: cross the road. It is random, in real time, with its own expert."""

from collections.abc import Callable
from typing import Any

from gym_gridnav.envs import Direction, GameState, GridObject, GridWorld, HeroEnv, Outcome, State

WAIT, NORTH, SOUTH = range(3)


class FreewayEnv(HeroEnv):
    """Reaching the top row pays 1 and a car costs 1; both send the hero home.

    Args:
        size: the side of the grid. All rows but the first and the last are lanes.
        avg_cars: gaps between cars are 1 + round(Exponential(mean 1 / avg_cars)).
        episode_end: "moves" lasts 100 steps; "collision" ends at the first car or crossing.
    """

    metadata = {**HeroEnv.metadata, "real_time": True}
    actions = (Direction.WAIT, Direction.N, Direction.S)
    tile_names = ("car", "goal", "hero")

    def __init__(
        self, size: int = 10, avg_cars: float = 0.2, episode_end: str = "moves", **settings: Any
    ) -> None:
        if not isinstance(size, int) or size < 3:
            raise ValueError(f"size must be an integer of at least 3, not {size!r}")
        if not isinstance(avg_cars, int | float) or not avg_cars >= 1e-9:
            raise ValueError(f"avg_cars must be a positive number, not {avg_cars!r}")
        if episode_end not in ("moves", "collision"):
            raise ValueError(f"episode_end must be 'moves' or 'collision', not {episode_end!r}")
        self.size, self.avg_cars, self.episode_end = size, avg_cars, episode_end
        self.home = (size - 1, size // 2)
        super().__init__(**{"max_steps": 100 if episode_end == "moves" else None, **settings})

    def get_init_state(self) -> State:
        world = GridWorld(self.size)
        for col in range(self.size):
            world.add(GridObject("goal", (0, col), (0, 140, 60)))
        countdowns = {}  # for each lane, the steps before its next car
        for lane in range(1, self.size - 1):
            col = self._gap()
            while col < self.size:
                world.add(self._car(lane, col))
                col += self._gap()
            countdowns[lane] = self._gap()
        hero = GridObject("hero", self.home, (0, 0, 255), "disc")
        return {"world": world, "hero": hero, "countdowns": countdowns, "crossings": 0}

    def get_next_state(self, state: State, action: int) -> Outcome:
        world, hero, countdowns = state["world"], state["hero"], state["countdowns"]
        self.move(world, hero, action)
        for car in world.named("car"):
            if not self.move(world, car, Direction.E):
                world.remove(car)
        for lane in countdowns:
            if countdowns[lane] == 0:
                world.add(self._car(lane, 0))
                countdowns[lane] = self._gap()
            countdowns[lane] -= 1

        reward = world.has("goal", hero.pos) - world.has("car", hero.pos)
        state["crossings"] += reward > 0
        if reward:
            hero.pos = self.home
        ended = reward != 0 and self.episode_end == "collision"
        return state, reward, ended, {"is_success": state["crossings"] > 0}

    def new_expert(self) -> Callable[[GameState], int]:
        return self._dodge

    def _dodge(self, state: GameState) -> int:
        """Go north, else wait, else go south: whichever cell no car is about to enter."""
        world, cell = state["world"], state["hero"].pos
        for action in (NORTH, WAIT, SOUTH):
            if not world.has("car", Direction.W.from_cell(self.destination(world, cell, action))):
                return action
        return NORTH

    def _gap(self) -> int:
        return 1 + round(self.np_random.exponential(1 / self.avg_cars))

    def _car(self, lane: int, col: int) -> GridObject:
        return GridObject("car", (lane, col), (255, 0, 0))
