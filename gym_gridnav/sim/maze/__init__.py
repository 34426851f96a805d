"""A single agent in a perfect maze."""
