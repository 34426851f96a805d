"""Costs that no plan can beat, and plans that meet them."""
