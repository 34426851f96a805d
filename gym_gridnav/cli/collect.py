from typing import Annotated

from typer import Argument, Context, Option

from gym_gridnav.cli import options
from gym_gridnav.cli.output import progress_bar, report


def collect(
    context: Context,
    env: Annotated[str, Argument(help="An id from `gridnav list`.")],
    dataset: Annotated[str, Argument(help="The new dataset's id, such as maze/expert-v0.")],
    policy: Annotated[
        str, Option(help="expert, random, or module:function of a batch of observations.")
    ] = "expert",
    steps: Annotated[int, Option(help="The last episode is the one that gets here.")] = 100_000,
    noise: Annotated[float, Option(help="The chance of a random action instead.")] = 0.0,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Write a Minari dataset. Any other option is a setting of the environment.

    It goes to $MINARI_DATASETS_PATH, or else to ~/.minari/datasets.
    """
    from gym_gridnav.cli.settings import make_env, parse_settings
    from gym_gridnav.datasets import collecting
    from gym_gridnav.evaluation.importing import import_users_object

    settings = parse_settings(context.args)
    make_env(env, settings).close()
    actor = import_users_object(policy) if ":" in policy else policy
    with progress_bar("Collecting") as progress:
        made = collecting.collect(
            env, dataset, actor, steps, noise=noise, seed=seed, progress=progress, **settings
        )
    folder = made.storage.data_path.parent
    result = {"episodes": made.total_episodes, "steps": made.total_steps, "out": str(folder)}
    text = f"Wrote {made.total_steps:,} steps of {made.total_episodes:,} episodes to {folder}"
    report(result, text, as_json)
