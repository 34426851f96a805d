"""The expert for MiniGrid's tasks."""
