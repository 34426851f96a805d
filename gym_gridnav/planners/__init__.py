"""Planners, which also serve as the experts of the environments."""
