"""Gymnasium wrappers."""

from gym_gridnav.wrappers.one_agent import OneAmongExperts
from gym_gridnav.wrappers.record_gif import RecordGif
from gym_gridnav.wrappers.trajectory import RecordTrajectory, Trajectory

__all__ = ["OneAmongExperts", "RecordGif", "RecordTrajectory", "Trajectory"]
