"""Offline datasets in Minari's format."""
