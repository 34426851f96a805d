"""Measurements that run in the peers' own virtual environments."""
