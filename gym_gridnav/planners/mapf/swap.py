"""PIBT's swap operation (Okumura, IJCAI 2023, section 4).

Two agents that meet in a corridor push each other back and forth for ever. Instead, one retreats
to the nearest junction and pulls the other along, and there they pass.
"""

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.moves import has, offset, opposite, pop_direction
from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.planners.mapf.board import NOBODY, NOWHERE, Board, flow_at

_DEAD_END, _JUNCTION = -1, -2
_LOOK_AHEAD = 256  # cells; without a limit, a step would take as long as the longest corridor


@helper
def swap_partner(
    board: Board, standing: Array, following: Array, agent: int, cell: int, direction: int
) -> int:
    """The agent that ``agent`` must let past before it goes in ``direction``, or ``NOBODY``.

    ``standing`` gives the agent on each cell, and ``following`` each agent's next cell if known.
    """
    ahead = cell + offset(direction, board.stride)
    partner = standing[ahead]
    if not (
        partner != NOBODY
        and following[partner] == NOWHERE
        and _must_swap(board, standing, agent, partner, cell, direction)
    ):
        partner = _overtaker(board, standing, agent, cell, direction)
    if partner != NOBODY and _can_retreat(board, standing, cell, opposite(direction)):
        return partner
    return NOBODY


@helper
def _overtaker(board: Board, standing: Array, agent: int, cell: int, direction: int) -> int:
    """A neighbour that would have to swap with ``agent`` if it entered the corridor second."""
    others = board.exits[cell] & ~(1 << direction)
    while others:
        side, others = pop_direction(others)
        neighbour = standing[cell + offset(side, board.stride)]
        if neighbour != NOBODY and _must_swap(board, standing, neighbour, agent, cell, direction):
            return neighbour
    return NOBODY


@helper
def _must_swap(
    board: Board, standing: Array, pusher: int, pushed: int, cell: int, direction: int
) -> bool:
    """Whether pushing from ``cell`` in ``direction`` leaves the two in each other's way."""
    advancing = has(flow_at(board, pusher, cell), direction)
    for _ in range(_LOOK_AHEAD):
        if not advancing:
            break
        ahead = cell + offset(direction, board.stride)
        onward = _way_on(board, standing, ahead, direction)
        if onward == _JUNCTION:
            return False
        if onward == _DEAD_END:
            break
        cell, direction = ahead, onward
        advancing = has(flow_at(board, pusher, cell), direction)
    ahead = cell + offset(direction, board.stride)
    wants_back = has(flow_at(board, pushed, ahead), opposite(direction))
    return wants_back and (advancing or cell == board.goals[pusher])


@helper
def _can_retreat(board: Board, standing: Array, cell: int, direction: int) -> bool:
    """Whether the corridor that enters ``cell`` in ``direction`` leads on to a junction."""
    origin = cell
    for _ in range(_LOOK_AHEAD):
        direction = _way_on(board, standing, cell, direction)
        if direction < 0:
            return direction == _JUNCTION
        cell += offset(direction, board.stride)
        if cell == origin:
            return False
    return True


@helper
def _way_on(board: Board, standing: Array, cell: int, entered_by: int) -> int:
    """The only way on from ``cell``, or ``_JUNCTION`` or ``_DEAD_END``.

    A niche in which an agent rests on its goal is no way.
    """
    way = _DEAD_END
    remaining = board.exits[cell] & ~(1 << opposite(entered_by))
    while remaining:
        direction, remaining = pop_direction(remaining)
        beyond = cell + offset(direction, board.stride)
        if board.exits[beyond] == 1 << opposite(direction):
            resident = standing[beyond]
            if resident != NOBODY and board.goals[resident] == beyond:
                continue
        if way != _DEAD_END:
            return _JUNCTION
        way = direction
    return way
