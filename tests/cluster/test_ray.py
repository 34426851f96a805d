"""On a real local Ray instance. ``make test-ray`` runs these where only loopback exists."""

import os
import re
import socket
import time

import pytest

from gym_gridnav import evaluate
from gym_gridnav.io import load_map, save_map
from tests.helpers import ROOT, run_python
from tests.training.test_evaluation import USERS_CODE, without_times
from tests.training.test_workers import SPAWNER, assert_all_end

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def address():
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
    os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    import ray

    ray.init("local", num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1")
    yield ray.get_runtime_context().gcs_address
    ray.shutdown()


@pytest.mark.parametrize("who", [{"policy": "random"}, {"planner": "ours", "max_iterations": 50}])
def test_ray_gives_the_local_results_without_a_shared_disk(address, workdir, who):
    # Ray's workers started elsewhere, so they could not find a map by this relative path.
    save_map("only-here.map", load_map(ROOT / "data/mapf-map/sample-rooms.map"))
    sweep = {"maps": "only-here.map", "agents": [5, 30], "seeds": 3, "time_limit": None, **who}
    local, remote = evaluate(**sweep).episodes, evaluate(**sweep, ray=address).episodes
    assert {row["status"] for row in remote} == {"ok"}
    assert without_times(remote) == without_times(local)


def test_users_code_travels_and_may_crash_or_hang(address, workdir):
    (workdir / "theirs.py").write_text(USERS_CODE)
    report = evaluate(planner="theirs:moody", agents=[2, 3, 6], seeds=1, ray=address)
    assert [row["status"] for row in report.episodes] == ["failed", "failed", "ok"]
    report = evaluate("theirs:sleepy", envs="Maze", seeds=1, case_timeout=2, ray=address)
    assert report.episodes[0]["error"] == "overran 2 s"


def test_a_sweep_makes_do_with_the_cpus_that_are_free(address):
    import ray

    busy = ray.remote(num_cpus=1)(type("Busy", (), {})).remote()
    ray.get(busy.__ray_ready__.remote())
    report = evaluate("expert", envs="Maze", seeds=6, workers=4, ray=address)
    ray.kill(busy)
    assert [row["success"] for row in report.episodes] == [1] * 6


def test_a_stopped_sweep_ends_the_processes_of_its_cases(address, workdir):
    def interrupt(*_):
        while not (workdir / "pids").exists():
            time.sleep(0.1)
        raise KeyboardInterrupt

    (workdir / "afar.py").write_text(SPAWNER.format(folder=str(workdir)))
    with pytest.raises(KeyboardInterrupt):
        evaluate(planner="afar:plan", agents=[1, 2], seeds=1, progress=interrupt, ray=address)
    assert_all_end(workdir)


def test_the_command_connects_by_address(address):
    line = f"-m gym_gridnav evaluate --policy expert --env KeyDoor --seeds 2 --ray {address} --json"
    assert '"steps": {"mean": 27.0' in run_python(*line.split())


def test_rllib_learns_a_shared_policy(address):
    out = run_python("examples/train_rllib.py", "--iterations", 8, "--address", address)
    returns = [float(value) for value in re.findall(r"mean return (\S+)", out)]
    assert len(returns) == 8
    assert returns[-1] > returns[0] + 1
