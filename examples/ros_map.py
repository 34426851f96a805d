"""Drives across a ROS map. The path is only a start and a goal; the actor finds the way."""

import math
from pathlib import Path

from gym_gridnav import record
from gym_gridnav.envs import KinodynamicActor, PlanEnv
from gym_gridnav.io import load_costmap

costmap = load_costmap(Path(__file__).parent.parent / "data/costmaps/sample-workshop.yaml")
path = [(0.5, 6.3, 0.0), (9.8, 5.0, 0.0)]
env = PlanEnv(costmap, path, goal_spat_dist=0.4, goal_ang_dist=math.pi / 4, max_steps=2000)
actor = KinodynamicActor(env.params)

episode = record(env, "results/ros_map.gif", lambda _: actor.act(env.observation), 2000, 0, fps=50)
print(f"{env.describe_ending(episode.info)} after {episode.steps} steps. Wrote results/ros_map.gif")
