"""Plans with snapshots alone: a breadth-first search that knows nothing of the game's rules."""

import argparse
from collections import deque

import gymnasium

from gym_gridnav import record


def search(env):
    """The shortest list of actions that wins from the current state. The state is put back."""
    root = env.get_state()
    frontier, seen = deque([(root, [])]), set()
    try:
        while frontier:
            state, plan = frontier.popleft()
            for action in range(env.action_space.n):
                env.set_state(state)
                observation, _, terminated, truncated, info = env.step(action)
                if terminated and info["is_success"]:
                    return [*plan, action]
                if not (terminated or truncated) and observation.tobytes() not in seen:
                    seen.add(observation.tobytes())
                    frontier.append((env.get_state(), [*plan, action]))
        raise SystemExit("There is no way to win.")
    finally:
        env.set_state(root)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--level", default="classic", help="a bundled name or a file")
env = gymnasium.make("gridnav/KeyDoor-v0", level=parser.parse_args().level, observation="tiles")
env.reset(seed=0)
actions = deque(search(env.unwrapped))
episode = record(env, "results/tree_search.gif", lambda _: actions.popleft(), len(actions), seed=0)
print(f"Won in {episode.steps} steps. Wrote results/tree_search.gif")
