from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Option

from gym_gridnav.cli import options
from gym_gridnav.cli.output import report

if TYPE_CHECKING:
    from gym_gridnav.cli.sources import Source
    from gym_gridnav.core.arrays import Array
    from gym_gridnav.sim.mapf.validate import Verdict


def validate(
    map: options.Map,
    file: options.Plan = None,
    paths: options.Paths = None,
    scen: options.Scen = None,
    k: options.PlanAgents = None,
    offset: options.Offset = 0,
    connectivity: options.Motion = "4",
    check_goals: Annotated[
        bool, Option("--check_goals", help="Also check starts and goals against the scenario.")
    ] = False,
    strict_diagonals: options.StrictDiagonals = True,
    on_goal: options.OnGoal = "stay",
    maps_dir: options.MapsDir = None,
    scen_dir: options.ScenDir = None,
    as_json: options.Json = False,
) -> None:
    """Check a plan for collisions and illegal moves. The exit status is 1 if it is invalid."""
    from gym_gridnav.cli.sources import Source, load_plan
    from gym_gridnav.core.errors import SettingError
    from gym_gridnav.sim.mapf.validate import validate_paths

    if on_goal == "vanish" and not check_goals:
        raise SettingError("--on_goal vanish needs --check_goals")
    source = Source(map, scen, offset, maps_dir, scen_dir)
    plan = load_plan(options.either("paths", file, paths), k)
    grid, starts, goals = source.grid, None, None
    if check_goals:
        instance = source.scenario(plan.shape[1])
        starts, goals = instance.starts, instance.goals
    verdict = validate_paths(
        grid, plan, starts, goals, connectivity, strict_diagonals=strict_diagonals, on_goal=on_goal
    )
    lines = [describe(verdict, plan.shape[1])]
    if not as_json:  # Hints can mean reading every scenario, or validating again.
        lines += _hints(verdict, source, plan)
    result = {**verdict, "goals_checked": check_goals}
    report(result, "\n".join(lines), as_json, failed=not verdict["ok"])


def _hints(verdict: "Verdict", source: "Source", plan: "Array") -> Iterator[str]:
    """For a plan that may be right, but checked against the wrong thing."""
    from gym_gridnav.sim.mapf.validate import validate_paths

    if verdict["success"] is not None:
        yield f"Starts and goals were checked against {source.scen_file}."
    is_misplaced = (error := verdict["first_error"]) and error["type"] == "wrong_start"
    if is_misplaced and (match := source.scenario_with_starts(plan[0])):
        yield f"The plan has the starts of another scenario: try --scen {match[0].stem}"
    elif verdict["num_out_of_bounds"] or verdict["num_on_obstacle"]:
        swapped = validate_paths(source.grid, plan[..., ::-1])
        if not (swapped["num_out_of_bounds"] or swapped["num_on_obstacle"]):
            yield "With x and y swapped, the plan would fit the map."


def describe(verdict: "Verdict", agents: int) -> str:
    if (error := verdict["first_error"]) is None:
        costs = f"sum of costs {verdict['sum_of_costs']}, makespan {verdict['makespan']}"
        lines = [f"Valid: {agents} agents, {costs}."]
    else:
        counts = [
            f"{key[4:].replace('_', ' ')} {count}"
            for key, count in verdict.items()
            if key[:4] == "num_"
        ]
        lines = [
            f"Invalid: {error['message']}. Cells are (row, col).",
            f"In all: {', '.join(counts)}.",
        ]
    if verdict["success"] is None:
        lines.append("Starts and goals were not checked; --check_goals checks them.")
    return "\n".join(lines)
