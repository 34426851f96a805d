"""Running a family's rules over a batch of environments."""
