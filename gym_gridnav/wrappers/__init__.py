"""Gymnasium wrappers."""

from gym_gridnav.wrappers.record_gif import RecordGif

__all__ = ["RecordGif"]
