"""Planners for the robot."""
