from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from gym_gridnav.cli import options
from gym_gridnav.cli.output import progress_bar, report
from gym_gridnav.core.errors import SettingError

_ACTORS = {"expert": "gym_gridnav.envs:KinodynamicActor", "simple": "gym_gridnav.envs:SimpleActor"}
_MOST_LISTED = 20


def challenge(
    context: Context,
    actor: Annotated[str, Option(help="module:Class, expert or simple.")] = "expert",
    env: Annotated[str, Option(help="A robot's id.")] = "gridnav/TJunction-v0",
    episodes: Annotated[int, Option(help="On the T-junction, six cover all routes.")] = 6,
    seed: Annotated[int, Option(help="Of the first episode; the others count up.")] = 0,
    gif: Annotated[Path | None, Option(help="Record all episodes as a .gif or .mp4.")] = None,
    as_json: options.Json = False,
) -> None:
    """Score a robot's actor.

    The exit status is 1 unless it always succeeds. Any other option, such as --noise false, is a
    setting of the environment.
    """
    from gym_gridnav.cli.destinations import ANIMATION, check_outputs
    from gym_gridnav.cli.settings import make_env, parse_settings
    from gym_gridnav.core import checks
    from gym_gridnav.envs.robot import PlanEnv
    from gym_gridnav.evaluation.challenge import attempts, frames_per_second, score
    from gym_gridnav.evaluation.importing import import_users_object
    from gym_gridnav.io.files import files_read
    from gym_gridnav.io.video import VideoWriter

    episodes, seed = checks.integer("episodes", episodes, 1), checks.seed(seed)
    actor_class = import_users_object(_ACTORS.get(actor, actor))
    with files_read() as inputs:
        world = make_env(env, parse_settings(context.args)).unwrapped
    if not isinstance(world, PlanEnv):
        raise SettingError(f"{env} is not a robot's environment")
    check_outputs(inputs, (gif, ANIMATION))
    results = []
    with ExitStack() as stack:
        add_frame = None
        if gif is not None:
            add_frame = stack.enter_context(VideoWriter(gif, frames_per_second(world))).add
        progress = stack.enter_context(progress_bar(env))
        for attempt in attempts(world, actor_class, episodes, seed, add_frame):
            results.append(attempt)
            progress(len(results), episodes)

    total = score(results)
    listed = results if episodes <= _MOST_LISTED else [x for x in results if x.outcome != "success"]
    lines = [f"seed {x.seed:<6}{x.route or '':14}{x.outcome:10}{x.steps:6} steps" for x in listed]
    lines.append(
        "{successes} of {episodes} succeeded, {collisions} collided, {timeouts} timed out; "
        "{mean_steps:.0f} steps an episode; {mean_decision_ms:.2f} ms a decision, "
        "the slowest {slowest_decision_ms:.0f} ms.".format(**total)
    )
    lines += [f"Wrote {gif}"] if gif else []
    result = {**total, "attempts": [attempt._asdict() for attempt in results]}
    report(result, "\n".join(lines), as_json, failed=total["successes"] < episodes)
