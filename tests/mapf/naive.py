"""MAPF as the documentation words it: slow, obvious, and sharing nothing with the package."""

import heapq
import itertools
from collections import Counter

import numpy as np
from hypothesis import strategies as st

STEPS = [(0, 0), (0, 1), (1, 0), (-1, 0), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)]


def inside(grid, cell):
    return 0 <= cell[0] < len(grid) and 0 <= cell[1] < len(grid[0])


def free(grid, cell):
    return inside(grid, cell) and not grid[cell]


def destination(grid, cell, action, strict=True):
    """None if the move is not possible."""
    target = (cell[0] + STEPS[action][0], cell[1] + STEPS[action][1])
    flanks = [(cell[0], target[1]), (target[0], cell[1])] if strict else []
    return target if all(free(grid, each) for each in [target, *flanks]) else None


def distances(grid, goal, actions=5, strict=True):
    found, frontier = {goal: 0}, [goal]
    for cell in frontier:
        for action in range(actions):
            target = destination(grid, cell, action, strict)
            if target is not None and target not in found:
                found[target] = found[cell] + 1
                frontier.append(target)
    return found


def edge_conflict(a, a_next, b, b_next, crossing):
    if a == a_next or b == b_next:
        return False
    diagonal = abs(a[0] - a_next[0]) == abs(a[1] - a_next[1]) == 1
    other_diagonal = {(a[0], a_next[1]), (a_next[0], a[1])}
    return (a, a_next) == (b_next, b) or (crossing and diagonal and {b, b_next} == other_diagonal)


def joint_steps(grid, now, actions, strict, settled=()):
    options = [
        {destination(grid, cell, a, strict) for a in range(1 if i in settled else actions)} - {None}
        for i, cell in enumerate(now)
    ]
    for after in itertools.product(*options):
        pairs = itertools.combinations(zip(now, after, strict=True), 2)
        if len(set(after)) == len(after) and not any(
            edge_conflict(*a, *b, strict) for a, b in pairs
        ):
            yield after


def least_makespan(grid, starts, goals, actions, strict):
    """By brute force; None if there is no plan."""
    frontier, goal = [tuple(map(tuple, starts.tolist()))], tuple(map(tuple, goals.tolist()))
    times = {frontier[0]: 0}
    for now in frontier:
        if now == goal:
            return times[now]
        for after in joint_steps(grid, now, actions, strict):
            if after not in times:
                times[after] = times[now] + 1
                frontier.append(after)
    return None


def least_cost(grid, starts, goals, actions, strict, max_makespan=None):
    """Dijkstra's algorithm. An agent on its goal may settle there, and then pays no more."""
    goals, seen = list(map(tuple, goals.tolist())), set()
    frontier = [(0, (0, tuple(map(tuple, starts.tolist())), ()))]
    while frontier:
        cost, state = heapq.heappop(frontier)
        if state in seen:
            continue
        seen.add(state)
        t, now, settled = state
        if len(settled) == len(now):
            return cost
        for i in range(len(now)):
            if now[i] == goals[i] and i not in settled:
                heapq.heappush(frontier, (cost, (t, now, tuple(sorted((*settled, i))))))
        for after in joint_steps(grid, now, actions, strict, settled) if t != max_makespan else ():
            later = t + (max_makespan is not None), after, settled
            heapq.heappush(frontier, (cost + len(now) - len(settled), later))
    return None


def move(grid, cells, actions, collisions, strict):
    """For a dict of agents' cells: the new cells, and who had each kind of trouble."""
    wanted = {i: destination(grid, cell, actions[i], strict) for i, cell in cells.items()}
    invalid = {i for i in cells if wanted[i] is None}
    wanted = {i: wanted[i] or cells[i] for i in cells}
    pairs = list(itertools.permutations(cells, 2))
    edge = {i for i, j in pairs if edge_conflict(cells[i], wanted[i], cells[j], wanted[j], strict)}
    if collisions == "allow":
        return wanted, {i for i, j in pairs if wanted[i] == wanted[j]}, edge, invalid
    movers = {i for i in cells if wanted[i] != cells[i]}
    rivals = [(i, j) for i, j in pairs if {i, j} <= movers and wanted[i] == wanted[j]]
    if collisions == "priority":
        rivals = [(i, j) for i, j in rivals if j < i and not {i, j} & edge]
    vertex = {i for i, _ in rivals}
    while True:
        going = movers - vertex - edge
        blocked = {i for i, j in pairs if i in going and j not in going and wanted[i] == cells[j]}
        if not blocked:
            return {i: wanted[i] if i in going else cells[i] for i in cells}, vertex, edge, invalid
        vertex |= blocked


def view(grid, others, cell, goal, radius, guide_actions=1, strict=True):
    side = 2 * radius + 1
    planes = np.zeros((2 + guide_actions, side, side), np.uint8)
    to_goal = distances(grid, goal, guide_actions, strict)
    for row, col in np.ndindex(side, side):
        seen = (cell[0] + row - radius, cell[1] + col - radius)
        planes[:2, row, col] = not free(grid, seen), seen in others
        for action in range(1, guide_actions if seen in to_goal else 1):
            target = destination(grid, seen, action, strict)
            planes[2 + action, row, col] = target is not None and to_goal[target] < to_goal[seen]
    row, col = np.clip(np.subtract(goal, cell), -radius, radius) + radius
    planes[2, row, col] = 1
    return planes


def fault_counts(grid, paths, diagonal, strict):
    """For each time, how many faults of each kind."""
    steps = [list(map(tuple, step)) for step in paths.tolist()]
    history = []
    for before, now in zip(steps[:1] + steps, steps, strict=False):
        found = Counter()
        for old, new in zip(before, now, strict=True):
            step = (new[0] - old[0], new[1] - old[1])
            on_map = inside(grid, old) and inside(grid, new)
            cuts = on_map and step in STEPS[5:] and (grid[old[0], new[1]] or grid[new[0], old[1]])
            found["illegal_move"] += step not in STEPS[: 9 if diagonal else 5] or bool(
                strict and cuts
            )
            found["out_of_bounds"] += not inside(grid, new)
            found["on_obstacle"] += inside(grid, new) and not free(grid, new)
        for i, j in itertools.combinations(range(len(now)), 2):
            moves = before[i], now[i], before[j], now[j]
            found["vertex_collision"] += now[i] == now[j] and inside(grid, now[i])
            if all(inside(grid, cell) for cell in moves):
                found["edge_collision"] += edge_conflict(*moves, diagonal and strict)
        history.append(+found)
    return history


@st.composite
def tasks(draw, largest=5, most_agents=10):
    """A small crowded (grid, starts, goals), all in one region."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    grid = rng.random(rng.integers(1, largest + 1, 2)) < draw(st.sampled_from([0, 0.15, 0.3]))
    origin = tuple(rng.integers(grid.shape).tolist())
    grid[origin] = False
    region = list(distances(grid, origin))
    count = rng.integers(1, min(most_agents, len(region)) + 1)
    return grid.astype(np.uint8), rng.permutation(region)[:count], rng.permutation(region)[:count]
