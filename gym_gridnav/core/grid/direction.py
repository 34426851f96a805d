"""The ways in which a hero can move."""

from enum import Enum

from gym_gridnav.core.errors import SettingError


class Direction(Enum):
    """The value is the (row, col) step; north is up."""

    WAIT = (0, 0)
    N = (-1, 0)
    NE = (-1, 1)
    E = (0, 1)
    SE = (1, 1)
    S = (1, 0)
    SW = (1, -1)
    W = (0, -1)
    NW = (-1, -1)

    def __init__(self, down: int, across: int) -> None:
        self.down, self.across = down, across

    def from_cell(self, cell: tuple[int, int]) -> tuple[int, int]:
        """The (row, col) that lies one step this way from a cell."""
        return cell[0] + self.down, cell[1] + self.across

    @classmethod
    def named(cls, name: object) -> Direction:
        """The direction with a name such as "NE"."""
        if isinstance(name, cls):
            return name
        if str(name).upper() not in cls.__members__:
            raise SettingError(f"{name!r} in actions is not one of {', '.join(cls.__members__)}")
        return cls[str(name).upper()]


FOUR_WAYS = (Direction.WAIT, Direction.N, Direction.E, Direction.S, Direction.W)
EIGHT_WAYS = tuple(Direction)
