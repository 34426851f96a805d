"""Sokoban as a compiled game: push every crate onto a mark. Importing this registers Sokoban-v0.

Run it to watch the expert, or in this folder: gridnav play sokoban:Sokoban-v0
"""

import gymnasium
import numpy as np

import gym_gridnav
from gym_gridnav.envs import COMPASS, CompiledEnv, ahead, draw_below, draw_cell

FLOOR, WALL, CRATE, HERO, MARK = range(5)
LOOKS = {
    WALL: ("# wall", (155, 155, 155)),
    CRATE: ("$ crate", (200, 130, 50)),
    HERO: ("@ hero", (60, 120, 255), "disc"),
    MARK: ("o mark", (0, 255, 0), "ring"),
}


def reset(game):
    """Start with every crate on a mark and play backwards, so that the level can be won."""
    while game.crates_off == 0:
        game.tiles[1:-1, 1:-1], game.marks[:] = FLOOR, False
        for _ in range(game.walls):
            game.tiles[draw_cell(game.rng, game.tiles, FLOOR)] = WALL
        for _ in range(game.crates):
            cell = draw_cell(game.rng, game.tiles, FLOOR)
            game.tiles[cell], game.marks[cell] = CRATE, True
        game.row, game.col = draw_cell(game.rng, game.tiles, FLOOR)
        for _ in range(4 * game.tiles.size):
            way, here = draw_below(game.rng, 4), (game.row, game.col)
            target, behind = ahead(*here, way), ahead(*here, way, -1)
            if game.tiles[target] == FLOOR:
                game.row, game.col = target
                if game.tiles[behind] == CRATE:
                    move_crate(game, behind, here)


def move_crate(game, source, target):
    game.tiles[source], game.tiles[target] = FLOOR, CRATE
    game.crates_off += int(game.marks[source]) - int(game.marks[target])


def step(game, action):
    before, target = game.crates_off, ahead(game.row, game.col, action)
    if game.tiles[target] == CRATE and game.tiles[ahead(*target, action)] == FLOOR:
        move_crate(game, target, ahead(*target, action))
    if game.tiles[target] == FLOOR:
        game.row, game.col = target
    won = game.crates_off == 0
    return before - game.crates_off + 10 * won - 0.1, won


def observe(game, out):
    """One plane each for the walls, the crates, the hero and the marks."""
    for row in range(game.tiles.shape[0]):
        for col in range(game.tiles.shape[1]):
            out[0, row, col] = game.tiles[row, col] == WALL
            out[1, row, col] = game.tiles[row, col] == CRATE
            out[3, row, col] = game.marks[row, col]
    out[2, game.row, game.col] = 1


def picture(state):
    tiles = state.tiles.copy()
    tiles[state.row, state.col] = HERO
    return [tiles, state.marks * MARK]


class SokobanEnv(CompiledEnv):
    def __init__(self, size=8, crates=3, walls=5, max_steps=120, **settings):
        if size < 5 or not 0 < crates <= crates + walls <= (size - 2) ** 2 // 3:
            raise ValueError("size must be at least 5, and two thirds of the floor must stay free")
        room = {
            "tiles": np.full((size, size), WALL, np.uint8),
            "marks": np.zeros((size, size), bool),
        }
        super().__init__(
            reset,
            step,
            observe,
            state={**room, "row": 0, "col": 0, "crates_off": 0, "crates": crates, "walls": walls},
            actions=COMPASS,
            observation_space=gymnasium.spaces.Box(0, 1, (4, size, size), np.uint8),
            info=["crates_off"],
            picture=picture,
            looks=LOOKS,
            max_steps=max_steps,
            **settings,
        )


gym_gridnav.register("Sokoban-v0", SokobanEnv)

if __name__ == "__main__":
    episode = gym_gridnav.record(gymnasium.make("Sokoban-v0"), "results/sokoban.gif", "expert")
    print(f"Won: {episode.info['is_success']}, in {episode.steps} steps. Wrote results/sokoban.gif")
