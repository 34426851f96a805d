import json

from mazelib.generate.BacktrackingGenerator import BacktrackingGenerator

from benchmarks.timing import rate

print(json.dumps({"mazes": rate(BacktrackingGenerator(20, 20).generate)}))
