"""MAPF problems and their plans, apart from any environment."""
