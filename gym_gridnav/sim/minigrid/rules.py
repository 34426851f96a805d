"""One step of any task."""

from gym_gridnav.core.jit.compiler import helper
from gym_gridnav.core.jit.intrinsics import lowest_bit, unsigned
from gym_gridnav.core.jit.random import draw_below
from gym_gridnav.sim.minigrid import state as st
from gym_gridnav.sim.minigrid.cells import (
    BOX,
    CLOSED,
    DOOR,
    EMPTY,
    GOAL_KIND,
    KEY,
    LAVA,
    LOCKED,
    OPEN,
    WANTED,
    colour_of,
    contents_of,
    door_state,
    is_portable,
    is_walkable,
    kind_of,
)
from gym_gridnav.sim.minigrid.state import World, offset

_GOES_ON, _WON, _LOST, _CRASHED = range(4)


@helper
def step(world: World, action: int) -> tuple[float, bool]:
    agent, cells, settings = world.agent, world.cells, world.settings
    front = unsigned(agent.cell + offset(world, agent.direction))
    crashes = False
    if settings.aim == st.DODGE:
        action = st.LEFT if action > st.FORWARD else action
        is_clear = (cells[front] == EMPTY) | (kind_of(cells[front]) == GOAL_KIND)
        crashes = (action == st.FORWARD) & (not is_clear)
        _move_obstacles(world)

    # Random actions defeat branch prediction, so the common ones are arithmetic.
    ahead, held = int(cells[front]), agent.hand
    moves = (action == st.FORWARD) & is_walkable(ahead)
    agent.cell += moves * offset(world, agent.direction)
    agent.direction = (agent.direction + (action == st.RIGHT) - (action == st.LEFT)) & 3
    cells[front], agent.hand = handled(world, ahead, held, action)

    outcome = _WON * (moves & (kind_of(ahead) == GOAL_KIND))
    outcome += _LOST * (moves & (kind_of(ahead) == LAVA))
    if settings.aim > st.DODGE:
        outcome = outcome or _outcome_of_aim(world, action, held)
    outcome = _CRASHED if crashes else outcome
    world.episode.is_success = outcome == _WON
    if outcome == _WON:
        return 1 - 0.9 * (world.episode.t / settings.reward_steps), True
    return -1.0 if crashes else 0.0, outcome != _GOES_ON


@helper
def handled(world: World, ahead: int, hand: int, action: int) -> tuple[int, int]:
    """The cell ahead and the hand, after an action."""
    if (world.settings.aim == st.REMEMBER) & (action == st.PICKUP):
        action = st.TOGGLE
    picks_up = (action == st.PICKUP) & (hand == EMPTY) & is_portable(ahead)
    if picks_up | ((action == st.DROP) & (ahead == EMPTY)):
        return hand, ahead
    if (action == st.TOGGLE) & ((kind_of(ahead) == BOX) | (kind_of(ahead) == DOOR)):
        if kind_of(ahead) == BOX:
            return contents_of(ahead), hand
        if door_state(ahead) != LOCKED:
            return ahead ^ CLOSED, hand
        if kind_of(hand) == KEY and colour_of(hand) == colour_of(ahead):
            return ahead ^ LOCKED, hand
    return ahead, hand


@helper
def _outcome_of_aim(world: World, action: int, held: int) -> int:
    """``held`` was in the agent's hand before the action."""
    aim, agent, cells, spots = world.settings.aim, world.agent, world.cells, world.spots
    front = agent.cell + offset(world, agent.direction)
    if aim == st.PICK_UP:
        return _WON if agent.hand & WANTED else _GOES_ON
    if aim == st.FETCH:
        return _GOES_ON if agent.hand == EMPTY else _won_if(agent.hand >= WANTED)
    if aim == st.UNLOCK:
        return _WON if cells[front] & WANTED and door_state(cells[front]) == OPEN else _GOES_ON
    if aim == st.GO_TO and action >= st.TOGGLE:
        beside = 0
        for direction in range(4):
            beside |= cells[agent.cell + offset(world, direction)]
        return _won_if((action == st.DONE) & (beside >= WANTED))
    if aim == st.REMEMBER and (agent.cell == spots[0] or agent.cell == spots[1]):
        return _won_if(agent.cell == spots[0])
    if aim == st.RED_THEN_BLUE and door_state(cells[spots[1]]) == OPEN:
        return _won_if(door_state(cells[spots[0]]) == OPEN)
    if aim == st.PUT_NEAR and action == st.DROP and held != EMPTY:
        is_there = cells[spots[0]] != EMPTY and front != spots[0]  # An opened box is gone.
        return _won_if(agent.hand == EMPTY and is_there and are_near(world, front, spots[0]))
    if aim == st.PUT_NEAR and EMPTY < agent.hand < WANTED:
        return _LOST
    return _GOES_ON


@helper
def _won_if(is_right: bool) -> int:
    return _WON if is_right else _LOST


@helper
def are_near(world: World, one: int, other: int) -> bool:
    """Whether two cells are the same, or share a side or a corner."""
    apart = abs(one - other)
    return apart <= 1 or abs(apart - world.settings.stride) <= 1


@helper
def _move_obstacles(world: World) -> None:
    """In turn, each goes to one of the free cells around it, if there is any."""
    cells, stride = world.cells, world.settings.stride
    for index in range(len(world.spots)):
        old = world.spots[index]
        free, count = 0, 0
        for way in range(9):
            near = old + (way // 3 - 1) * stride + way % 3 - 1
            is_free = (cells[unsigned(near)] == EMPTY) & (near != world.agent.cell)
            free, count = free | int(is_free) << way, count + int(is_free)
        if count:
            skipped = draw_below(world.rng, count)
            for earlier in range(7):
                free &= free - int(earlier < skipped)
            way = lowest_bit(free)
            world.spots[index] = new = old + (way // 3 - 1) * stride + way % 3 - 1
            cells[new], cells[old] = cells[old], EMPTY
