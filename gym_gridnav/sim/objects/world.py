"""The things that a game written in Python is made of."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

from gym_gridnav.core import checks
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.limits import check_cells
from gym_gridnav.core.scene import Colour, Shape

type Cell = tuple[int, int]

_PLAIN = frozenset({str, int, float, bool, type(None)})


class GridObject:
    """Something on a cell. A game may change its attributes, ``pos`` included, and add its own.

    Args:
        name: what kind of thing it is.
        pos: (row, col).
        rgb: its colour.
        shape: how pictures draw it; the name of a ``Shape``.
        layer: of several objects on one cell, the highest shows, and then the newest.
    """

    def __init__(
        self,
        name: str,
        pos: Sequence[int],
        rgb: Sequence[int] = (255, 255, 255),
        shape: str = "square",
        layer: int = 0,
    ) -> None:
        self._world: GridWorld | None = None
        self.name, self.pos, self.rgb = name, pos, rgb
        self.shape, self.layer = Shape.named(shape).value, layer

    @property
    def pos(self) -> Cell:
        """Its (row, col). Assigning moves it, in its world too."""
        return self._pos

    @pos.setter
    def pos(self, value: Sequence[int]) -> None:
        row, col = value
        if type(row) is not int or type(col) is not int:
            row, col = checks.integer_pair("pos", value, -(2**31))
        if self._world is not None:
            self._world._relocate(self, (row, col))
        self._pos = (row, col)

    @property
    def rgb(self) -> Colour:
        """Its colour."""
        return self._rgb

    @rgb.setter
    def rgb(self, value: Sequence[int]) -> None:
        self._rgb = checks.colour(value)

    def moved_to(self, pos: Sequence[int]) -> Self:
        """A copy, in no world, for games that never change a state."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _world=None)
        twin.pos = pos
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # Several times quicker than the default, and snapshots of worlds are mostly this.
        memo[id(self)] = twin = object.__new__(type(self))
        values = vars(twin)
        values.update(vars(self))
        for name, value in vars(self).items():
            if type(value) not in _PLAIN and name not in ("_pos", "_rgb"):
                values[name] = memo.get(id(value)) or copy.deepcopy(value, memo)
        return twin

    def __repr__(self) -> str:
        return f"GridObject({self.name!r}, {self.pos})"


class GridWorld:
    """A grid of ``size`` (rows, cols) that knows, in constant time, what is on each cell."""

    def __init__(self, size: Sequence[int] | int, objects: Iterable[GridObject] = ()) -> None:
        self.size = checks.integer_pair("size", size, 1)
        check_cells(*self.size)
        self._objects: dict[GridObject, int] = {}  # with serial numbers
        self._added = 0
        self._on_cell: dict[Cell, tuple[GridObject, ...]] = {}
        for thing in objects:
            self.add(thing)

    def add(self, thing: GridObject) -> GridObject:
        """Put an object into the world."""
        if thing._world is not None:
            raise SettingError(f"{thing} is already in a world")
        self._check_inside(thing, thing.pos)
        self._objects[thing] = self._added = self._added + 1
        self._put(thing, thing.pos)
        thing._world = self
        return thing

    def remove(self, thing: GridObject) -> None:
        """Take an object out of the world."""
        if thing._world is not self:
            raise SettingError(f"{thing} is not in this world")
        self._lift(thing)
        del self._objects[thing]
        thing._world = None

    def at(self, cell: Cell) -> tuple[GridObject, ...]:
        """The objects on a cell."""
        return self._on_cell.get(cell, ())

    def has(self, name: str, cell: Cell) -> bool:
        """Whether an object of that name is on that cell."""
        return any(thing.name == name for thing in self.at(cell))

    def collisions(self, thing: GridObject) -> list[GridObject]:
        """The other objects on an object's cell."""
        return [other for other in self.at(thing.pos) if other is not thing]

    def named(self, name: str) -> list[GridObject]:
        """The objects with this name."""
        return [thing for thing in self._objects if thing.name == name]

    def inside(self, cell: Cell) -> bool:
        """Whether a cell is on the grid."""
        return 0 <= cell[0] < self.size[0] and 0 <= cell[1] < self.size[1]

    def __iter__(self) -> Iterator[GridObject]:
        """Oldest first. Objects may be added and removed meanwhile."""
        return iter(tuple(self._objects))

    def __contains__(self, thing: object) -> bool:
        return thing in self._objects

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        memo[id(self)] = twin = object.__new__(type(self))
        for name, value in vars(self).items():
            if name not in ("_objects", "_on_cell"):
                setattr(twin, name, copy.deepcopy(value, memo))
        twins = {thing: memo.get(id(thing)) or thing.__deepcopy__(memo) for thing in self._objects}
        twin._objects = dict(zip(twins.values(), self._objects.values(), strict=True))
        twin._on_cell = {
            cell: tuple(map(twins.__getitem__, things)) for cell, things in self._on_cell.items()
        }
        return twin

    def _relocate(self, thing: GridObject, cell: Cell) -> None:
        self._check_inside(thing, cell)
        self._lift(thing)
        self._put(thing, cell)

    def _check_inside(self, thing: GridObject, cell: Cell) -> None:
        if not self.inside(cell):
            raise SettingError(f"{thing.name!r} at {cell} would be outside a world of {self.size}")

    def _put(self, thing: GridObject, cell: Cell) -> None:
        sharing = (*self._on_cell.get(cell, ()), thing)
        if len(sharing) > 1:  # Oldest first, so that the order does not depend on how they came.
            sharing = tuple(sorted(sharing, key=self._objects.__getitem__))
        self._on_cell[cell] = sharing

    def _lift(self, thing: GridObject) -> None:
        sharing = self._on_cell.pop(thing.pos)
        if len(sharing) > 1:
            self._on_cell[thing.pos] = tuple(other for other in sharing if other is not thing)
