from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from gym_gridnav.cli import options
from gym_gridnav.cli.output import note, progress_bar, report


def evaluate(
    context: Context,
    policy: Annotated[
        str | None, Option(help="random, expert, a saved model's .zip or module:function.")
    ] = None,
    planner: Annotated[str | None, Option(help="ours, or module:function of an instance.")] = None,
    vec_normalize: Annotated[
        str | None,
        Option("--vec_normalize", help="The model's saved VecNormalize, or false if it has none."),
    ] = None,
    seeds: Annotated[int | None, Option(help="Episodes for each task; by default 10.")] = None,
    first_seed: Annotated[int, Option("--first_seed", help="The others count up.")] = 0,
    time_limit: Annotated[float, Option("--time_limit", help="Seconds for our planner.")] = 10,
    max_iterations: Annotated[
        int | None, Option("--max_iterations", help="For our planner.")
    ] = None,
    case_timeout: Annotated[
        float, Option("--case_timeout", help="Seconds until a case fails.")
    ] = 600,
    out: Annotated[
        Path | None, Option(help="The .csv to write or resume; a .png goes beside it.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Keep the rows of --out even if your code may have changed.")
    ] = False,
    workers: Annotated[int | None, Option(help="By default one for each CPU.")] = None,
    ray: Annotated[str | None, Option(help="The address of a Ray cluster to run on.")] = None,
    maps_dir: options.MapsDir = None,
    scen_dir: options.ScenDir = None,
    as_json: options.Json = False,
) -> None:
    """Score a policy or a MAPF planner.

    It runs over all of --env ID..., --maps MAP... and --k COUNT..., and any other option is a
    setting of the environments. The exit status is 1 if a case fails, or a planner leaves one
    unsolved.
    """
    from gym_gridnav.cli.settings import check_names, parse_settings
    from gym_gridnav.evaluation import sweep
    from gym_gridnav.evaluation.report import may_plot_to
    from gym_gridnav.io.files import expanded

    settings = parse_settings(context.args, lists=("env", "envs", "map", "maps", "k", "num_agents"))

    def several(*names: str) -> list[Any]:
        return [each for name in names for each in settings.pop(name, [])]

    envs = several("env", "envs") or ["gridnav/MAPF-v0"]
    maps, agents = several("map", "maps"), several("k", "num_agents")
    for env in envs:
        check_names(env, [*settings, *["map"] * bool(maps), *["num_agents"] * bool(agents)])
    is_usual = seeds is None and first_seed == 0
    with progress_bar("Evaluating") as progress:
        result = sweep.evaluate(
            policy,
            planner=planner,
            vec_normalize=False if str(vec_normalize).lower() == "false" else vec_normalize,
            envs=envs,
            maps=maps,
            agents=agents,
            seeds=None
            if is_usual
            else range(first_seed, first_seed + (10 if seeds is None else seeds)),
            settings=settings,
            maps_dir=maps_dir,
            scen_dir=scen_dir,
            time_limit=time_limit,
            max_iterations=max_iterations,
            case_timeout=case_timeout,
            out=out,
            resume=resume,
            workers=workers,
            ray=ray,
            progress=progress,
        )
    errors = dict.fromkeys(
        f"{row['task']}: {row['error']}" for row in result.episodes if row["error"]
    )
    for error in list(errors)[:5]:
        note(error)
    lines = [str(result)]
    if out is not None:
        plot = expanded(out).with_suffix(".png")
        lines.append(f"Wrote {out} and {plot}" if may_plot_to(plot) else f"Wrote {out}")
    unsolved = planner is not None and not all(row["success"] for row in result.episodes)
    report(result.summary, "\n".join(lines), as_json, failed=bool(errors) or unsolved)
