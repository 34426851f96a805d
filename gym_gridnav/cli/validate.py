from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from gym_gridnav.cli import options
from gym_gridnav.cli.output import report
from gym_gridnav.core.errors import SettingError

if TYPE_CHECKING:
    from gym_gridnav.cli.sources import Agents, Source
    from gym_gridnav.core.arrays import Array
    from gym_gridnav.sim.mapf.problem.validate import Verdict


def validate(
    map: options.Map,
    file: options.Plan = None,
    paths: options.Paths = None,
    scen: options.Scen = None,
    task: options.Task = None,
    k: options.PlanAgents = None,
    offset: options.Offset = 0,
    connectivity: options.Motion = "4",
    check_goals: Annotated[
        bool | None,
        Option(
            "--check_goals/--no_check_goals",
            help="Check starts and goals.  [default: if a scenario is named or has those starts]",
            show_default=False,
        ),
    ] = None,
    all_faults: Annotated[bool, Option("--all", help="List every fault.")] = False,
    strict_diagonals: options.StrictDiagonals = True,
    on_goal: options.OnGoal = "stay",
    maps_dir: options.MapsDir = None,
    scen_dir: options.ScenDir = None,
    as_json: options.Json = False,
) -> None:
    """Check a plan's moves, starts and goals. The exit status is 1 if it is invalid."""
    from gym_gridnav.cli.sources import Source, load_lifelong, load_plan
    from gym_gridnav.sim.mapf.problem.validate import validate_paths

    source = Source(map, scen, offset, maps_dir, scen_dir)
    plan = load_plan(options.either("paths", file, paths), k)
    grid, agents = source.grid, None
    wanted: dict[str, Any] = {"on_goal": on_goal}
    if task is not None:
        wanted = load_lifelong(
            task, source, on_goal, motion=connectivity, strict_diagonals=strict_diagonals
        )
    elif check_goals is not False:
        if agents := _agents(source, plan, k, insist=bool(check_goals)):
            wanted |= {"starts": agents.starts, "goals": agents.goals}
    elif scen is not None:
        _ = source.scen_file  # A wrong name is an error even if the file is not needed.
    scen_file = agents.file if agents else task
    if on_goal == "vanish" and scen_file is None:
        raise SettingError("--on_goal vanish needs the goals: give --scen, not --no_check_goals")
    verdict = validate_paths(
        grid,
        plan,
        connectivity=connectivity,
        strict_diagonals=strict_diagonals,
        all_faults=all_faults,
        **wanted,
    )
    lines = [fault["message"] for fault in verdict.get("faults", ())]
    lines.append(describe(verdict, plan.shape[1]))
    if scen_file is not None:
        lines.append(f"Starts and goals were checked against {scen_file}.")
    else:
        reason = "" if check_goals is False else ": no scenario fits the plan. See --scen"
        lines.append(f"Starts and goals were not checked{reason}.")
    if not as_json:  # Hints can mean reading every scenario, or validating again.
        lines += _hints(verdict, source, plan)
    checked = {"goals_checked": scen_file is not None, "scenario": scen_file and str(scen_file)}
    report({**verdict, **checked}, "\n".join(lines), as_json, failed=not verdict["ok"])


def _agents(source: Source, plan: Array, k: int | None, insist: bool) -> Agents | None:
    """The starts and goals that the plan should have, if they are known."""
    from gym_gridnav.cli.sources import Agents
    from gym_gridnav.io.yaml_files import is_yaml

    if not (insist or source.is_settled):
        found = source.agents_of(plan)
        if found or not source.names_scenario:
            return found
    file, count = source.scen_file, plan.shape[1]
    instance = source.scenario(k if is_yaml(file) else count)
    if instance.num_agents != count:
        fewer = f"; --k {count} checks only the first" if count < instance.num_agents else ""
        raise SettingError(f"{file} has {instance.num_agents} agents, but the plan {count}{fewer}")
    return Agents(file, instance.starts, instance.goals)


def _hints(verdict: Verdict, source: Source, plan: Array) -> Iterator[str]:
    """For a plan that may be right, but checked against the wrong thing."""
    from gym_gridnav.sim.mapf.problem.validate import validate_paths

    fault = verdict["first_error"] and verdict["first_error"]["type"]
    if fault == "wrong_start" and (other := source.agents_of(plan)):
        name = other.file.stem if other.file.stem.startswith(f"{source.name}-") else other.file
        yield f"The plan has the starts of another scenario: try --scen {name}"
    elif fault == "missed_goal":
        yield "Its moves are legal; --no_check_goals checks only those."
    elif verdict["num_out_of_bounds"] or verdict["num_on_obstacle"]:
        swapped = validate_paths(source.grid, plan[..., ::-1])
        if not (swapped["num_out_of_bounds"] or swapped["num_on_obstacle"]):
            yield "With x and y swapped, the plan would fit the map."


def describe(verdict: Verdict, agents: int) -> str:
    if (error := verdict["first_error"]) is None:
        costs = f"sum of costs {verdict['sum_of_costs']}, makespan {verdict['makespan']}"
        if "throughput" in verdict:
            costs = f"{verdict['goals_reached']} goals reached, {verdict['throughput']:.4g} a step"
        return f"Valid: {agents} agents, {costs}."
    counts = [
        f"{key[4:].replace('_', ' ')} {count}"
        for key, count in verdict.items()
        if key[:4] == "num_"
    ]
    return f"Invalid: {error['message']}. Cells are (row, col).\nIn all: {', '.join(counts)}."
