import math
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from gym_gridnav.cli import options
from gym_gridnav.cli.output import note, progress_bar, report


def evaluate(
    context: Context,
    policy: Annotated[
        list[str] | None,
        Option(help="random, expert, learned, a saved .npz or .zip, or module:function."),
    ] = None,
    planner: Annotated[
        list[str] | None, Option(help="ours, or module:function of an instance.")
    ] = None,
    solver: Annotated[
        list[str] | None,
        Option(
            help="A program, as NAME=COMMAND, with {map}, {scen}, {agents}, {time_limit}, {seed} "
            "and {out} in its command. With --ray, it must exist on the workers."
        ),
    ] = None,
    scen: Annotated[
        list[str] | None,
        Option(help="Names or patterns of scenarios; none draws the agents.  [default: random-*]"),
    ] = None,
    suite: Annotated[
        list[str] | None, Option(help="POGEMA suites, such as pogema-mazes, in place of maps.")
    ] = None,
    vec_normalize: Annotated[
        str | None,
        Option("--vec_normalize", help="The model's saved VecNormalize, or false if it has none."),
    ] = None,
    seeds: Annotated[
        int | None, Option(help="How many; by default 1 for a scenario or suite, and otherwise 10.")
    ] = None,
    first_seed: Annotated[int, Option("--first_seed", help="The others count up.")] = 0,
    time_limit: Annotated[
        float, Option("--time_limit", help="Seconds for each plan; inf for no limit.")
    ] = 10,
    max_iterations: Annotated[
        int | None, Option("--max_iterations", help="For our planner.")
    ] = None,
    case_timeout: Annotated[
        float, Option("--case_timeout", help="Seconds until a case fails.")
    ] = 600,
    out: Annotated[
        Path | None, Option(help="The .csv to write or resume; a .png goes beside it.")
    ] = None,
    plot: options.Plot = None,
    resume: Annotated[
        bool, Option("--resume", help="Keep the rows of --out even if your code may have changed.")
    ] = False,
    workers: Annotated[int | None, Option(help="By default one for each CPU.")] = None,
    ray: Annotated[str | None, Option(help="The address of a Ray cluster to run on.")] = None,
    maps_dir: options.MapsDir = None,
    scen_dir: options.ScenDir = None,
    as_json: options.Json = False,
) -> None:
    """Score policies, MAPF planners and outside solvers.

    It runs over all of --env ID..., --maps MAP... and --k COUNT..., and any other option is a
    setting of the environments. --policy, --planner, --solver, --scen and --suite take several
    values too. The exit status is 1 if a case fails, or a planner leaves one unsolved.
    """
    from gym_gridnav.cli.destinations import FIGURE, check_outputs
    from gym_gridnav.cli.settings import check_names, parse_settings
    from gym_gridnav.evaluation import sweep
    from gym_gridnav.evaluation.plot_files import may_plot_to
    from gym_gridnav.io.files import expanded

    settings = parse_settings(context.args, lists=("env", "envs", "map", "maps", "k", "num_agents"))

    def several(*names: str) -> list[Any]:
        return [each for name in names for each in settings.pop(name, [])]

    envs = several("env", "envs") or ["gridnav/MAPF-v0"]
    maps, agents = several("map", "maps"), several("k", "num_agents")
    for env in envs:
        check_names(env, [*settings, *["map"] * bool(maps), *["num_agents"] * bool(agents)])
    if scen:
        settings["scen"] = scen if len(scen) > 1 else None if scen[0].lower() == "none" else scen[0]
    check_outputs([], (plot, FIGURE))
    with progress_bar("Evaluating") as progress:
        result = sweep.evaluate(
            policy,
            planner=planner,
            solver=solver,
            vec_normalize=False if str(vec_normalize).lower() == "false" else vec_normalize,
            envs=envs,
            maps=maps,
            agents=agents,
            suite=suite or (),
            seeds=seeds,
            first_seed=first_seed,
            settings=settings,
            maps_dir=maps_dir,
            scen_dir=scen_dir,
            time_limit=None if time_limit == math.inf else time_limit,
            max_iterations=max_iterations,
            case_timeout=case_timeout,
            out=out,
            resume=resume,
            workers=workers,
            ray=ray,
            progress=progress,
        )
    errors = dict.fromkeys(
        f"{row['contestant']} on {row['task']}: {row['error']}"
        for row in result.episodes
        if row["error"]
    )
    for error in list(errors)[:5]:
        note(error)
    for skipped in result.skipped if as_json else ():
        note(skipped)
    written = []
    if out is not None:
        written += [out] + [out.with_suffix(".png")] * may_plot_to(
            expanded(out).with_suffix(".png")
        )
    if plot is not None:
        result.plot(plot)
        written.append(plot)
    lines = [str(result), *[f"Wrote {' and '.join(map(str, written))}"] * bool(written)]
    failed = bool(errors) or any(row["status"] != "ok" for row in result.episodes)
    report(result.summary + result.published, "\n".join(lines), as_json, failed)
