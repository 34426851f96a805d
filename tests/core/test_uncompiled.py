import json

import pytest

from tests.helpers import run_python

pytestmark = pytest.mark.slow


def leaves(value):
    if isinstance(value, dict | list):
        return [
            leaf
            for each in (value.values() if isinstance(value, dict) else value)
            for leaf in leaves(each)
        ]
    return [value]


def test_all_rules_give_the_same_results_uncompiled():
    compiled, plain = (
        json.loads(run_python("-m", "tests.uncompiled", NUMBA_DISABLE_JIT=flag)) for flag in (0, 1)
    )
    for ours, theirs in zip(map(leaves, compiled), map(leaves, plain), strict=True):
        assert len(ours) > 50
        assert ours == theirs or ours == pytest.approx(theirs, abs=1e-9)


def test_a_debugger_stops_in_our_rules_and_in_a_users():
    code = """
import sys, gymnasium
from examples import sokoban

def watch(frame, event, argument):
    if frame.f_code.co_name == "step" and frame.f_code.co_varnames[0] != "self":
        state = frame.f_locals[frame.f_code.co_varnames[0]]
        print(frame.f_globals["__name__"], getattr(state, "episode", state).t)

for name in ("gridnav/Maze-v0", "Sokoban-v0"):
    env = gymnasium.make(name)
    env.reset()
    sys.settrace(watch)
    env.step(0)
    sys.settrace(None)
"""
    out = run_python("-c", code, NUMBA_DISABLE_JIT=1)
    assert out == "gym_gridnav.sim.maze.rules 1\nexamples.sokoban 1\n"
