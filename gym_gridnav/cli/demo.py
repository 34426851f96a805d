from pathlib import Path

from gym_gridnav.cli import options
from gym_gridnav.cli.output import progress_bar, report
from gym_gridnav.cli.validate import describe

_AGENTS = 50


def demo(
    out: options.Animation = Path("results/demo.gif"),
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Bring 50 agents to their goals on a built-in map, validate their paths and animate them."""
    from gym_gridnav.core import checks
    from gym_gridnav.envs.mapf import MAPFEnv
    from gym_gridnav.recording import animate_paths
    from gym_gridnav.sim.mapf.validate import validate_paths

    with progress_bar("Running (the first run also compiles)") as progress:
        env = MAPFEnv(map="rooms", num_agents=_AGENTS)
        env.reset(seed=checks.seed(seed))
        start, ended = env.state, False
        paths = [start.pos]
        while not ended:
            _, _, terminated, truncated, _ = env.step(env.expert_action())
            paths.append(env.state.pos)
            ended = terminated or truncated
        verdict = validate_paths(start.grid, paths, start.pos, start.goals)
        animate_paths(start.grid, paths, out, start.goals, progress=progress)
    text = f"{describe(verdict, _AGENTS)}\nWrote {out}"
    report({**verdict, "out": str(out)}, text, as_json, failed=not verdict["ok"])
