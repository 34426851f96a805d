"""``python -m benchmarks [WORD ...]`` prints Markdown tables, of the groups that match a word."""

import importlib
import sys

MODULES = """
mapf planner proofs lifelong minigrid_tasks maze grid_games explorer robot adapters interfaces
experiments operations pictures files commands startup
"""

for name in MODULES.split():
    header = None
    for group in importlib.import_module(f"benchmarks.{name}").GROUPS:
        if sys.argv[1:] and not any(word in f"{name}.{group.__name__}" for word in sys.argv[1:]):
            continue
        for cells in (row.cells() for row in group()):
            if header != list(cells):
                header = list(cells)
                print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
            print(f"| {' | '.join(cells.values())} |", flush=True)
