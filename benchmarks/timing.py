"""How everything is timed, ours and the peers' alike. Only the standard library is needed."""

import time

ROUNDS = 8
ROUND_SECONDS = 0.12


def rate(work, units=1):
    """Units per second that ``work()`` does: the best of several rounds, after a warm-up."""
    work()
    rates = []
    for _ in range(ROUNDS):
        calls, start = 0, time.process_time()
        while (elapsed := time.process_time() - start) < ROUND_SECONDS or not calls:
            work()
            calls += 1
        rates.append(calls * units / elapsed)
    return max(rates)


def step_rate(env, actions, units=1, ended=bool):
    """Steps per second through actions drawn beforehand, resets included."""
    env.reset(seed=0)

    def work():
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if ended(terminated) or ended(truncated):
                env.reset()

    return rate(work, len(actions) * units)
