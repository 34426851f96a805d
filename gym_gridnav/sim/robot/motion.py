"""The forward model. A robot's state is the array (x, y, θ, v, ω, δ, steering error)."""

import math

import numpy as np

from gym_gridnav.core.arrays import Array, Record, record_type
from gym_gridnav.core.geometry import clip, wrap
from gym_gridnav.core.jit.compiler import helper, kernel
from gym_gridnav.core.jit.random import draw_normal

X, Y, THETA, V, OMEGA, WHEEL, STEERING_ERROR = range(7)
STATE_SIZE = 7

MAX_WHEEL_ANGLE = math.radians(85)
STEERING_GAIN, STEERING_RATE = 0.16, math.pi / 3
ACCELERATION, BRAKING, TURN_ACCELERATION = 0.4, 0.8, 0.5

MODEL = record_type(
    dt=np.float64,
    wheelbase=np.float64,  # 0 for a differential drive
    inertia=np.bool_,
    steering_lag=np.bool_,
    noise=(np.float64, 6),
)


@kernel
def drive(
    model: Record, state: Array, speed: float, steering: float, rng: Array
) -> tuple[float, float]:
    """Advance ``state`` by one step; return the length of the arc driven, and its turn.

    A differential drive's ``steering`` is its turn rate.
    """
    dt, noise = model.dt, model.noise
    v, omega = _steer(model, state, speed, steering) if model.wheelbase else (speed, steering)
    v += draw_normal(rng, noise[0] * v**2 + noise[1] * omega**2)
    omega += draw_normal(rng, noise[2] * v**2 + noise[3] * omega**2)
    drift = dt * draw_normal(rng, noise[4] * v**2 + noise[5] * omega**2)

    length, turn = v * dt, omega * dt
    state[X], state[Y], theta = arc_end(state[X], state[Y], state[THETA], length, turn)
    state[THETA] = wrap(theta + drift)
    # The robot knows its velocities only as it measures them from its change of pose.
    state[V], state[OMEGA] = _chord(length, turn) / dt, wrap(turn + drift) / dt
    return length, turn


@helper
def arc_end(
    x: float, y: float, theta: float, length: float, turn: float
) -> tuple[float, float, float]:
    chord, bearing = _chord(length, turn), theta + turn / 2
    return x + chord * math.cos(bearing), y + chord * math.sin(bearing), theta + turn


@helper
def _chord(length: float, turn: float) -> float:
    return length * (math.sin(turn / 2) / (turn / 2) if turn / 2 else 1.0)


@helper
def _steer(model: Record, state: Array, speed: float, steering: float) -> tuple[float, float]:
    """Turn a tricycle's front wheel; return the speed and turn rate that follow."""
    state[STEERING_ERROR] = state[WHEEL] - steering
    if model.steering_lag:
        turn = clip(STEERING_GAIN * (steering - state[WHEEL]), STEERING_RATE * model.dt)
        steering = state[WHEEL] + turn
    state[WHEEL] = wheel = clip(steering, MAX_WHEEL_ANGLE)
    v, omega = speed * math.cos(wheel), speed * math.sin(wheel) / model.wheelbase
    if model.inertia:
        gain = min(max(v - state[V], -BRAKING * model.dt), ACCELERATION * model.dt)
        v = max(0.0, state[V] + gain)
        omega = state[OMEGA] + clip(omega - state[OMEGA], TURN_ACCELERATION * model.dt)
    return v, omega
