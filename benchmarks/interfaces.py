"""Each option through each interface that users call, on a small and on a large task."""

import gymnasium

from benchmarks.adapters import pettingzoo_rate, vec_env_rate
from benchmarks.harness import single_rate, vector_rate
from benchmarks.rows import Line, figure
from examples import sokoban  # noqa: F401
from gym_gridnav import draw_levels

MAPF, DOOR_KEY = "gridnav/MAPF-v0", "gridnav/MiniGrid-DoorKey-8x8-v0"
BATCH = 64
TEAMS = [{"size": 20, "num_agents": 16}, {"size": 64, "num_agents": 160}]


def _mapf_options(team):
    env = gymnasium.make("gridnav/LifelongMAPF-v0", **team)
    env.reset(seed=0)
    fixed = {"map": env.state.grid, "on_goal": "respawn", **env.lifelong_task(100)}
    return {
        "MAPF": team,
        "levels": {"levels": draw_levels(MAPF, 100, **team)},
        "flatten": {**team, "flatten": True},
        "corridors": {**team, "map": "corridors"},
        "goal_sequences": fixed,
        "intent": {**team, "observation": "intent"},
        "intent, lifelong": {**team, "observation": "intent", "on_goal": "respawn"},
    }


def _line(work, env_id, settings, agents=None):
    from gym_gridnav.adapters.sb3 import make_vec_env

    rows = {"shared_policy": True} if agents else {}
    rates = {
        "make": single_rate(env_id, agents or 1, **settings),
        "make_vec": vector_rate(env_id, BATCH, agents or 1, **settings, **rows),
        "SB3": vec_env_rate(make_vec_env(env_id, BATCH, **settings, **rows)),
        "PettingZoo": agents and pettingzoo_rate(**settings),
    }
    return Line({"Work": work} | {name: figure(x) if x else "" for name, x in rates.items()})


def steps():
    for team in TEAMS:
        for name, settings in _mapf_options(team).items():
            yield _line(f"{name}, {team['num_agents']} agents", MAPF, settings, team["num_agents"])
    for size in (8, 25):
        drawn = {"size": size}
        yield _line(f"MiniGrid-DoorKey, size {size}", DOOR_KEY, drawn)
        yield _line(
            "The same with levels", DOOR_KEY, {"levels": draw_levels(DOOR_KEY, 100, **drawn)}
        )
        yield _line("The same with flatten", DOOR_KEY, {**drawn, "flatten": True})
        yield _line(f"Sokoban, size {size}", "Sokoban-v0", drawn)


GROUPS = [steps]
