"""Cells and maps: moves, distances, generators and views."""
