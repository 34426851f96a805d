"""Find the star with the arrow keys or WASD. X asks the expert, U undoes, Esc quits."""

import gymnasium

from gym_gridnav import play_discrete


def announce(before, after, action, reward, terminated, truncated, info):
    if terminated:
        print(f"Found it, at {tuple(after['target'].tolist())}.")


env = gymnasium.make(
    "gridnav/Maze-v0", render_mode="rgb_array", height_range=[5, 20], width_range=[5, 20]
)
play_discrete(env, noop=-1, callback=announce)
