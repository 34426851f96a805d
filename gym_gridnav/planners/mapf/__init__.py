"""Planners for multi-agent path finding."""
