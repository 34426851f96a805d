"""``HeroEnv``: a game with one hero who walks."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from gym_gridnav.core.grid.direction import Direction
from gym_gridnav.envs.authoring.game import State
from gym_gridnav.envs.authoring.grid_env import GridEnv
from gym_gridnav.io.levels import LevelSource, read_sketch
from gym_gridnav.sim.objects.world import Cell, GridObject, GridWorld
from gym_gridnav.sim.tiles.legend import FLOOR_LETTER, HERO_COLOUR, HERO_LETTER


class HeroEnv(GridEnv):
    """Adds moving with blocking, and shows the world with the hero in it or on top of it."""

    blocking: Collection[str] = ()  # the names of the objects that cannot be entered

    def destination(self, world: GridWorld, cell: Cell, direction: Direction | int) -> Cell:
        """Where a move, or the action of that number, leads. It is ``cell`` if blocked.

        A diagonal also needs the two cells beside it to be open.
        """
        way = direction if isinstance(direction, Direction) else self.actions[direction]
        target = way.from_cell(cell)
        if not self.is_open(world, target):
            return cell
        if way.down and way.across:
            flanks = (cell[0], target[1]), (target[0], cell[1])
            return target if all(self.is_open(world, flank) for flank in flanks) else cell
        return target

    def move(self, world: GridWorld, thing: GridObject, direction: Direction | int) -> bool:
        """Move an object unless it is blocked; return whether it moved."""
        before = thing.pos
        thing.pos = self.destination(world, before, direction)
        return thing.pos != before

    def is_open(self, world: GridWorld, cell: Cell) -> bool:
        """Whether a cell is on the grid, and holds nothing that is ``blocking``."""
        for thing in world.at(cell):
            if thing.name in self.blocking:
                return False
        return world.inside(cell)

    def get_gridstate(self, state: State) -> tuple[Sequence[int], list[GridObject]]:
        world, hero = state["world"], state["hero"]
        return world.size, [*(thing for thing in world if thing is not hero), hero]

    def get_info(self, state: State) -> dict[str, Any]:
        return {"position": np.array(state["hero"].pos)}


def create_world_from_string_map(
    level: LevelSource, legend: Mapping[str, Sequence[Any]]
) -> tuple[GridWorld, GridObject]:
    """A world and its hero, who is not in it, from rows, text or a file.

    ``legend`` maps a character to ``(name, rgb)``, optionally with a shape and a layer. ``.`` is
    empty, and ``H`` is the hero, whose looks the legend may give too.
    """
    rows = read_sketch(level).rows({letter: looks[0] for letter, looks in legend.items()})
    world = GridWorld((len(rows), len(rows[0])))
    for row, line in enumerate(rows):
        for col, letter in enumerate(line):
            if letter == FLOOR_LETTER:
                continue
            name, *looks = legend.get(letter, ("hero", HERO_COLOUR, "disc", 1))
            thing = GridObject(name, (row, col), *looks)
            if letter == HERO_LETTER:
                hero = thing
            else:
                world.add(thing)
    return world, hero
