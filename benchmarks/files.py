"""The readers and writers."""

import functools
import os

from benchmarks.harness import apart
from benchmarks.rows import Growth
from benchmarks.samples import sample_folders
from benchmarks.timing import rate
from gym_gridnav import io, load_report


def _reading(reader, file):
    return lambda: functools.partial(reader, file)


def _saving_plan(file, format=None):
    return lambda: functools.partial(io.save_paths, file, io.load_paths("plan.npy"), format)


def _saving_scenario():
    instance = io.load_instance("a.map")
    return lambda: io.save_scen("out.scen", instance.starts, instance.goals, instance.grid)


# Each value prepares the work, which alone is timed.
WORK = {
    "load_map": _reading(io.load_map, "a.map"),
    "load_scen": _reading(io.load_scen, "a-random-1.scen"),
    "load_instance": _reading(io.load_instance, "a.map"),
    "load_paths, .npy": _reading(io.load_paths, "plan.npy"),
    "load_paths, lacam3 text": _reading(io.load_paths, "plan.txt"),
    "load_paths, EECBS text": _reading(io.load_paths, "eecbs.txt"),
    "load_paths, YAML schedule": _reading(io.load_paths, "schedule.yaml"),
    "load_instance, YAML": _reading(io.load_instance, "instance.yaml"),
    "load_map, drawn": _reading(io.load_map, "drawing.txt"),
    "load_task": _reading(io.load_task, "task.json"),
    "load_report": _reading(load_report, "sweep.csv"),
    "load_level": _reading(io.load_level, "level.txt"),
    "load_costmap": _reading(io.load_costmap, "ros.yaml"),
    "save_map": lambda: functools.partial(io.save_map, "out.map", io.load_map("a.map")),
    "save_scen, with lengths": _saving_scenario,
    "save_paths, .npy": _saving_plan("out.npy"),
    "save_paths, lacam3 text": _saving_plan("out.txt"),
    "save_paths, EECBS text": _saving_plan("out.txt", "eecbs"),
}


def _seconds(name, folder):
    os.chdir(folder)
    return 1 / rate(WORK[name]())


def sizes():
    with sample_folders() as folders:
        for name in WORK:
            yield Growth(name, *(apart(_seconds, name, folder) for folder in folders.values()))


GROUPS = [sizes]
