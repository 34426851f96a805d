import json
import os

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
if hasattr(os, "sched_setaffinity"):  # XLA's idle threads would otherwise add CPU time.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import jax
import numpy as np
import xminigrid
from xminigrid.wrappers import GymAutoResetWrapper

from benchmarks.timing import rate

ENVS = 1024

env, params = xminigrid.make("MiniGrid-DoorKey-8x8")
env = GymAutoResetWrapper(env)
step = jax.jit(jax.vmap(lambda timestep, action: env.step(params, timestep, action)))
start = jax.vmap(lambda key: env.reset(params, key))(jax.random.split(jax.random.key(0), ENVS))
drawn = np.random.default_rng(0).integers(env.num_actions(params), size=(64, ENVS))
actions = [jax.numpy.asarray(row) for row in drawn]


def work():
    timestep = start
    for action in actions:
        timestep = step(timestep, action)
    jax.block_until_ready(timestep)


print(json.dumps({"steps": rate(work, drawn.size)}))
