"""Our speed beside that of other software, as ratios measured in one run."""
