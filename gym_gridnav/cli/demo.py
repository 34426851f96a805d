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
    """Plan for 50 agents, run them, validate and animate."""
    from gym_gridnav.cli.destinations import ANIMATION, check_outputs
    from gym_gridnav.core import checks
    from gym_gridnav.envs.mapf import MAPFEnv
    from gym_gridnav.planners.mapf.solver import solve
    from gym_gridnav.recording import animate_paths
    from gym_gridnav.sim.mapf.actions import paths_to_actions
    from gym_gridnav.sim.mapf.problem.instance import MAPFInstance
    from gym_gridnav.sim.mapf.problem.validate import validate_paths

    check_outputs([], (out, ANIMATION))
    with progress_bar("Running (the first run also compiles)") as progress:
        env = MAPFEnv(map="rooms", num_agents=_AGENTS)
        env.reset(seed=checks.seed(seed))
        start = env.state
        solution = solve(
            MAPFInstance(start.grid, start.pos, start.goals), seed=seed, max_iterations=2000
        )
        paths = [start.pos]
        for actions in [] if solution.paths is None else paths_to_actions(solution.paths):
            env.step(actions)
            paths.append(env.state.pos)
        verdict = validate_paths(start.grid, paths, start.pos, start.goals)
        animate_paths(start.grid, paths, out, start.goals, progress=progress)
    text = f"{describe(verdict, _AGENTS)}\nWrote {out}"
    report({**verdict, "out": str(out)}, text, as_json, failed=not verdict["ok"])
