"""The robot's environments, and our actor's results."""

from benchmarks.harness import reset_rate, single_rate, threads_rows, vector_rate, yardstick_row
from benchmarks.rows import Row
from gym_gridnav import envs
from gym_gridnav.evaluation.challenge import attempts, score

MINI = "gridnav/RandomMini-v0"
UNSEEN = 1_000_000  # The actor was tuned on seeds below 1,000.


def steps():
    yield yardstick_row("RandomMini step, egocentric", single_rate(MINI), 1)
    yield yardstick_row("RandomMini step, state", single_rate(MINI, observation="state"), 4)
    yield yardstick_row(
        "RandomMini step, state, 256 envs", vector_rate(MINI, 256, observation="state"), 30
    )
    yield yardstick_row("RandomMini reset", reset_rate(MINI), 0.06, "resets/s")
    yield from threads_rows("RandomMini step, state", MINI, 8192, observation="state")
    for name in ("AisleTurn", "TJunction"):
        yield yardstick_row(f"{name} step, egocentric", single_rate(f"gridnav/{name}-v0"))


def actor():
    for name, noise, episodes, target in (
        ("RandomMini", False, 200, 98),
        ("RandomMini", True, 200, 95),
        ("AisleTurn", True, 200, 95),
        ("Corridor", True, 100, 95),
        ("TJunction", True, 30, 100),
    ):
        env = getattr(envs, f"{name}Env")(noise=noise, observation="state")
        total = score(list(attempts(env, envs.KinodynamicActor, episodes, UNSEEN)))
        work = f"Our actor, {name}, {'with' if noise else 'without'} noise, {episodes} episodes"
        yield Row(work, 100 * total["successes"] / episodes, "% succeed", at_least=target)
        yield Row("Its mean decision", total["mean_decision_ms"], "ms", at_most=50)


GROUPS = [steps, actor]
