"""Scoring policies, planners and actors."""
