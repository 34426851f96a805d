"""The expert for any deterministic game written in Python: breadth-first search over states."""

from collections import deque
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from gym_gridnav.sim.objects.encoding import key_of

# From a state and an action, without changing the state: the next, the reward, ended, won.
type Model = Callable[[Any, int], tuple[Any, float, bool, bool]]

MAX_STATES = 20_000


class _Node(NamedTuple):
    key: Hashable
    parent: _Node | None
    action: int
    total: float


class GameSearch:
    """Takes a shortest win. If it finds none, it heads for the highest return that it saw.

    Of all shortest wins it finds the first in the order of the actions, and the rest of that is
    the first from every state on the way, so keeping it does not make answers depend on history.
    """

    def __init__(self, model: Model, actions: int, immutable_states: bool) -> None:
        self._model, self._actions, self._immutable = model, actions, immutable_states
        self._plan: dict[Hashable, int] = {}

    def __call__(self, start: dict[str, Any]) -> int:
        world = start["world"]
        known = {id(world): key_of(world)} if self._immutable else None
        root = _Node(key_of(start, known), None, 0, 0.0)
        if root.key in self._plan:
            return self._plan[root.key]

        seen, frontier, best = {root.key}, deque([(start, root)]), None
        while frontier and len(seen) < MAX_STATES:
            state, node = frontier.popleft()
            for action in range(self._actions):
                following, reward, ended, won = self._model(state, action)
                child = _Node(key_of(following, known), node, action, node.total + reward)
                if ended and won:
                    self._plan = _actions_to(child)
                    return self._plan[root.key]
                if best is None or (child.total, not ended) > best[0]:
                    best = (child.total, not ended), child
                if not ended and child.key not in seen:
                    seen.add(child.key)
                    frontier.append((following, child))
        return _actions_to(best[1])[root.key] if best else 0


def _actions_to(node: _Node) -> dict[Hashable, int]:
    actions = {}
    while node.parent is not None:
        actions[node.parent.key], node = node.action, node.parent
    return actions
