"""The expert for users' compiled games: breadth-first search, a batch of states at a time."""

from typing import NamedTuple

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.batch.loop import STEP_UNSEEN
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.sim.custom.config import GameConfig
from gym_gridnav.sim.custom.simulation import GameSimulation
from gym_gridnav.sim.custom.state import HEAD_BYTES, CompiledState

# Most searches are small, and a large table would take longer to set up than they take to run.
_CAPACITIES = (1 << 13, 1 << 17, 1 << 20)
_MOST_BYTES, _BATCH_BYTES, _BATCH_STATES = 2**28, 2**22, 256
_HEAD_WORDS = HEAD_BYTES // 8
_ROOT = 0

_NODE = record_type(total=np.float64, parent=np.int32, action=np.int32)
_PROGRESS = record_type(
    nodes=np.int64,
    won=np.bool_,
    # The last step of the way to take: a win, or else the highest return so far.
    total=np.float64,
    ends=np.bool_,
    parent=np.int64,
    action=np.int64,
)


class _Tree(NamedTuple):
    progress: Record  # (1,)
    nodes: Record  # (capacity,)
    states: Array  # (capacity, words) each node's record
    table: Array  # nodes by the hash of their state, plus one


class CompiledSearch:
    """Takes a shortest win. If it finds none, it heads for the highest return that it saw.

    It does not know what the game will draw, so it imagines every step with the same random stream.
    """

    def __init__(self, config: GameConfig) -> None:
        self._config = config
        self._plan: dict[bytes, int] = {}

    def __call__(self, state: CompiledState) -> int:
        start = state.as_record(self._config.fresh.dtype)
        if state.terminated:
            return 0
        if _key(start) not in self._plan:
            most = max(2, _MOST_BYTES // start.itemsize)
            for capacity in sorted({min(each, most) for each in _CAPACITIES}):
                tree = self._search(start, capacity)
                if tree.progress["won"][0] or tree.progress["nodes"][0] < capacity:
                    break
            self._plan = _actions_on_the_way(tree, start.dtype)
        return self._plan[_key(start)]

    def _search(self, start: Record, capacity: int) -> _Tree:
        config, actions = self._config, self._config.num_actions
        batch = max(1, min(_BATCH_STATES, _BATCH_BYTES // (actions * start.itemsize)))
        simulation = GameSimulation(config, batch * actions)
        simulation.commands[:], simulation.actions[:] = STEP_UNSEEN, np.tile(range(actions), batch)
        unseen, game = simulation.new_observations(), simulation.games
        children = simulation.world.memory.view(np.int64)
        tree = _Tree(
            np.array([(0, False, -np.inf, True, _ROOT, 0)], _PROGRESS),
            np.zeros(capacity, _NODE),
            np.empty((capacity, children.shape[1]), np.int64),
            np.zeros(1 << (2 * capacity - 1).bit_length(), np.int32),
        )
        _plant(tree, start.view(np.int64))
        first, progress = 0, tree.progress[0]
        while first < progress["nodes"] < capacity and not progress["won"]:
            count = min(batch, int(progress["nodes"]) - first)
            children.reshape(batch, actions, -1)[:count] = tree.states[first : first + count, None]
            game["rng"] = 0
            simulation.advance(unseen, 0, count * actions)
            outcomes = (game[name] for name in ("reward", "terminated", "is_success"))
            _absorb(tree, first, actions, children[: count * actions], *map(np.array, outcomes))
            first += count
        return tree


def _key(record: Record) -> bytes:
    return record["t"].tobytes() + record.tobytes()[HEAD_BYTES:]


def _actions_on_the_way(tree: _Tree, layout: np.dtype[np.void]) -> dict[bytes, int]:
    *_, node, action = tree.progress.item(0)
    plan = {_key(tree.states[node].view(layout)): action}
    while node != _ROOT:
        _, node, action = tree.nodes.item(node)
        plan[_key(tree.states[node].view(layout))] = action
    return plan


@kernel
def _plant(tree: _Tree, state: Array) -> None:
    _add(tree, state)


@kernel
def _absorb(
    tree: _Tree, first: int, actions: int, children: Array, rewards: Array, ends: Array, wins: Array
) -> None:
    """Take in what each action does in the nodes from ``first`` on, up to the first win."""
    best = tree.progress[0]
    for child in range(len(children)):
        parent, action = first + child // actions, child % actions
        total = tree.nodes[parent].total + rewards[child]
        best.won = ends[child] and wins[child]
        if best.won or total > best.total or (total == best.total and best.ends > ends[child]):
            best.total, best.ends, best.parent, best.action = total, ends[child], parent, action
        if best.won:
            return
        if not ends[child] and best.nodes < len(tree.nodes) and _add(tree, children[child]):
            node = tree.nodes[best.nodes - 1]
            node.total, node.parent, node.action = total, parent, action


@helper
def _add(tree: _Tree, state: Array) -> bool:
    """Give a state a node, unless it has one from an earlier time."""
    digest, progress, mask = 0, tree.progress[0], len(tree.table) - 1
    for word in state[_HEAD_WORDS:]:
        digest = (digest ^ digest >> 32 & 0xFFFFFFFF ^ word) * 0x2545F4914F6CDD1D
    slot = digest >> 40 & mask
    while tree.table[slot]:
        known, differences = tree.states[tree.table[slot] - 1], 0
        for index in range(_HEAD_WORDS, len(state)):
            differences |= known[index] ^ state[index]
        if differences == 0:
            return False
        slot = (slot + 1) & mask
    for index in range(len(state)):
        tree.states[progress.nodes, index] = state[index]
    progress.nodes += 1
    tree.table[slot] = progress.nodes
    return True
