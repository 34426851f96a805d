"""MiniGrid's tasks: one rule set, and for each task a level generator and an aim."""
