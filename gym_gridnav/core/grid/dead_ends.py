"""The parts of a map that lie neither on a loop nor between loops."""

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.moves import count_exits, offset, pop_direction
from gym_gridnav.core.jit.compiler import helper


@helper
def peel(exits: Array, stride: int, ways: Array, queue: Array) -> int:
    """Take off the cells with only one way on, until there are none; return how many they were.

    ``queue`` lists them in that order. ``ways`` ends up as 1 for them, and for no other cell.
    """
    count = turn = 0
    for cell in range(len(exits)):
        ways[cell] = count_exits(exits[cell])
        queue[count] = cell
        count += ways[cell] == 1
    while turn < count:
        cell, turn = queue[turn], turn + 1
        remaining = exits[cell]
        while remaining:
            direction, remaining = pop_direction(remaining)
            other = cell + offset(direction, stride)
            if ways[other] > 1:
                ways[other], queue[count] = ways[other] - 1, other
                count += ways[other] == 1
    return count
