"""One step of MAPF, in time linear in the number of agents."""

from gym_gridnav.core.arrays import Array, Record
from gym_gridnav.core.grid.moves import COL_STEP, ROW_STEP, has, is_diagonal, offset, opposite
from gym_gridnav.core.grid.terrain import stride_of
from gym_gridnav.core.jit.compiler import helper, inlined
from gym_gridnav.sim.mapf.actions import WAIT, direction_of
from gym_gridnav.sim.mapf.config import ALLOW, BLOCK, RESPAWN, VANISH
from gym_gridnav.sim.mapf.generate import draw_task, next_goal
from gym_gridnav.sim.mapf.state import NOBODY, UNKNOWN, World


@inlined
def reset(world: World) -> None:
    draw_task(world)
    begin(world)


@helper
def begin(world: World) -> None:
    """Start an episode with the agents' cells and goals as they are."""
    for index in range(len(world.agents)):
        agent = world.agents[index]
        agent.target = agent.cell
        agent.cost = agent.last_on_goal = agent.goals_reached = 0
        agent.reward = 0.0
        agent.nearest, agent.stalled, agent.last_action = UNKNOWN, 0, WAIT
        agent.active = True
        agent.vertex_collision = agent.edge_collision = agent.invalid_move = False
        agent.reached = agent.cell == agent.goal and not world.settings.has_sequences
        if agent.reached:
            _finish_goal(world, index)
    measure(world)


@helper
def step(world: World, actions: Array) -> tuple[float, bool]:
    _aim(world, actions)
    _flag_edge_collisions(world)
    if world.settings.collisions == ALLOW:
        _flag_shared_cells(world)
    else:
        _settle_contests(world)
        _stop_followers(world)
    _move(world)
    reward = _pay(world)
    measure(world)
    return reward, world.episode.is_success and world.settings.on_goal != RESPAWN


@helper
def _aim(world: World, actions: Array) -> None:
    stride = stride_of(world.terrain)
    for index in range(len(world.agents)):
        agent = world.agents[index]
        # Arithmetic in place of branches, which random actions would make unpredictable.
        tries = agent.active & (actions[index] != WAIT)
        direction = direction_of(actions[index])
        moves = tries & has(world.terrain.exits[agent.cell], direction)
        agent.direction = direction
        agent.target = agent.cell + moves * offset(direction, stride)
        agent.invalid_move = tries & (not moves)
        agent.vertex_collision = False
        world.scratch.traffic[agent.cell].leaving |= moves << direction


@helper
def _flag_edge_collisions(world: World) -> None:
    """Flag agents that swap cells or, where that is forbidden, cross diagonally."""
    traffic, stride = world.scratch.traffic, stride_of(world.terrain)
    for agent in world.agents:
        direction = agent.direction
        collides = has(traffic[agent.target].leaving, opposite(direction))
        moves = agent.target != agent.cell
        if world.settings.forbids_crossing and moves and is_diagonal(direction):
            # Bit 0 of a diagonal direction mirrors it left to right, and bit 1 top to bottom.
            beside = traffic[agent.cell + COL_STEP[direction]]
            across = traffic[agent.cell + ROW_STEP[direction] * stride]
            collides |= has(beside.leaving, direction ^ 1) | has(across.leaving, direction ^ 2)
        agent.edge_collision = moves & collides


@helper
def _flag_shared_cells(world: World) -> None:
    for index in range(len(world.agents)):
        agent = world.agents[index]
        if agent.active:
            place = world.scratch.traffic[agent.target]
            if place.claimant != NOBODY:
                agent.vertex_collision = world.agents[place.claimant].vertex_collision = True
            place.claimant = index


@helper
def _settle_contests(world: World) -> None:
    """Let moving agents claim their targets in order of index, and flag those that lose."""
    all_lose = world.settings.collisions == BLOCK
    for index in range(len(world.agents)):
        agent = world.agents[index]
        contests = (agent.target != agent.cell) & (all_lose | (not agent.edge_collision))
        place = world.scratch.traffic[agent.target]
        claimant = place.claimant
        if contests & (claimant != NOBODY):
            agent.vertex_collision = True
            world.agents[claimant].vertex_collision |= all_lose
        else:
            place.claimant = index if contests else claimant


@helper
def _stop_followers(world: World) -> None:
    """Stop whoever claimed the cell of an agent that stays, and so on down the queue."""
    for agent in world.agents:
        blocker = agent
        while (
            (world.scratch.traffic[blocker.cell].claimant != NOBODY)
            & blocker.active
            & _stays(blocker)
        ):
            blocker = world.agents[world.scratch.traffic[blocker.cell].claimant]
            if _stays(blocker):
                break
            blocker.vertex_collision = True


@helper
def _stays(agent: Record) -> bool:
    return (agent.target == agent.cell) | agent.vertex_collision | agent.edge_collision


@helper
def _move(world: World) -> None:
    stoppable = world.settings.collisions != ALLOW
    for agent in world.agents:
        world.scratch.traffic[agent.cell].leaving = 0
        world.scratch.traffic[agent.target].claimant = NOBODY
        world.occupied[agent.cell] = 0
        agent.cell = agent.target = agent.cell if stoppable & _stays(agent) else agent.target
    for agent in world.agents:
        world.occupied[agent.cell] |= agent.active


@helper
def _pay(world: World) -> float:
    """Reward each agent and deal with arrivals; return the mean reward."""
    settings, t = world.settings, world.episode.t
    total = 0.0
    for index in range(len(world.agents)):
        agent = world.agents[index]
        hindered = agent.vertex_collision | agent.edge_collision | agent.invalid_move
        agent.reward = settings.collision_reward if hindered else 0.0
        if agent.cell != agent.goal:
            agent.reward += settings.step_reward
            agent.cost = t
        elif agent.active:
            if not agent.reached or agent.last_on_goal != t - 1:
                agent.cost = t
            agent.last_on_goal = t
            if not agent.reached:
                agent.reached = True
                agent.goals_reached += 1
                agent.reward += settings.goal_reward
            _finish_goal(world, index)
        total += agent.reward
    return total / len(world.agents)


@helper
def _finish_goal(world: World, index: int) -> None:
    """Apply ``on_goal`` to an agent that stands on its goal."""
    agent = world.agents[index]
    if world.settings.on_goal == VANISH:
        agent.active = False
        # An agent that has just collided with this one is still there.
        shared = agent.vertex_collision and world.settings.collisions == ALLOW
        world.occupied[agent.cell] = shared
    elif world.settings.on_goal == RESPAWN:
        agent.goal = next_goal(world, index, agent.goal, agent.goals_reached)
        agent.reached = agent.goal == agent.cell and not world.settings.has_sequences


@helper
def measure(world: World) -> None:
    episode, count = world.episode, len(world.agents)
    lifelong = world.settings.on_goal == RESPAWN
    on_goal = successes = goals_reached = sum_of_costs = makespan = 0
    for agent in world.agents:
        on_goal += agent.cell == agent.goal
        agent.success = agent.goals_reached > 0 if lifelong else agent.cell == agent.goal
        successes += agent.success
        goals_reached += agent.goals_reached
        sum_of_costs += agent.cost
        makespan = max(makespan, agent.cost)
    episode.is_success = successes == count
    episode.share_on_goal = on_goal / count
    episode.sum_of_costs = sum_of_costs
    episode.makespan = makespan
    episode.throughput = goals_reached / max(1, episode.t)
