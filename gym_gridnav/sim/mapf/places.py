"""Where starts and goals come from, checked against the map and laid out for the rules."""

import numpy as np

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import SettingError
from gym_gridnav.core.grid.terrain import Terrain
from gym_gridnav.sim.mapf.config import RESPAWN, MAPFConfig
from gym_gridnav.sim.mapf.problem.instance import find_misfit
from gym_gridnav.sim.mapf.problem.lifelong import GoalSequences
from gym_gridnav.sim.mapf.state import Places

_NONE = np.zeros(0, np.int64)


def places_of(config: MAPFConfig, terrain: Terrain) -> Places:
    fixed, starts, goals, spans = np.zeros((0, 2)), _NONE, _NONE, np.zeros((0, 2))
    if (instance := config.instance) is not None:
        instance.check_on(terrain)
        fixed = terrain.cells_at(np.stack([instance.starts, instance.goals], axis=1))
    if config.starts is not None and (sequences := config.goal_sequences) is not None:
        _check_sequences(terrain, config.starts, sequences)
        fixed = terrain.cells_at(np.stack([config.starts, sequences.after(0)], axis=1))
        goals = terrain.cells_at(sequences.cells)
        spans = np.column_stack([sequences.firsts, sequences.lengths])
    elif config.start_cells is not None or config.goal_cells is not None:
        region = terrain.region[0]
        goals = _cells("goal_cells", config.goal_cells, terrain)
        goals = goals[np.argsort(region[goals], kind="stable")]
        counts = np.bincount(region[goals], minlength=terrain.facts["free"][0])
        spans = np.column_stack([np.cumsum(counts) - counts, counts])
        if len(fixed):
            _check_fixed_starts(counts[region[fixed[:, 0]]])
        else:
            starts = _usable_starts(config, terrain, counts)
    return Places(*(array.astype(np.uint32)[None] for array in (fixed, starts, goals, spans)))


def _check_sequences(terrain: Terrain, starts: Array, sequences: GoalSequences) -> None:
    """Raise ``InstanceError`` unless the starts are distinct, and each can reach all its goals."""
    owners = np.arange(len(starts)).repeat(sequences.lengths)
    error = find_misfit(terrain, starts, starts) or find_misfit(
        terrain, starts[owners], sequences.cells, sharing=True, share_goals=True, owners=owners
    )
    if error:
        raise error


def _cells(name: str, positions: Array | None, terrain: Terrain) -> Array:
    grid = terrain.grid(0)
    if positions is None:
        return terrain.cells_at(np.argwhere(grid == 0))
    unfit = ((positions < 0) | (positions >= grid.shape)).any(axis=1)
    if unfit.any() or (unfit := grid[*positions.T] != 0).any():
        row, col = positions[np.argmax(unfit)]
        raise SettingError(
            f"{name} has (row {row}, col {col}), which is not a free cell of the map"
        )
    return np.unique(terrain.cells_at(positions))


def _check_fixed_starts(goal_counts: Array) -> None:
    if (goal_counts < 2).any():
        agent = np.argmax(goal_counts < 2)
        raise SettingError(f"agent {agent} can reach fewer than two of the goal_cells")


def _usable_starts(config: MAPFConfig, terrain: Terrain, goal_counts: Array) -> Array:
    """Those whose region has goals enough: two to go between, or else one for each agent."""
    starts = _cells("start_cells", config.start_cells, terrain)
    regions = terrain.region[0, starts]
    if len(starts) < config.num_agents:
        raise SettingError(
            f"num_agents is {config.num_agents}, but there are {len(starts)} start_cells"
        )
    most_agents = np.minimum(np.bincount(regions)[regions], config.num_agents)
    needed = 2 if config.on_goal == RESPAWN else most_agents
    starts = starts[goal_counts[regions] >= needed]
    if len(starts) < config.num_agents:
        each = "at least two" if config.on_goal == RESPAWN else "one for each agent"
        raise SettingError(f"too few goal_cells can be reached from the starts; it takes {each}")
    return starts
