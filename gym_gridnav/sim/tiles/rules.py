"""One step of the hero, under any legend."""

from gym_gridnav.core.arrays import Array
from gym_gridnav.core.grid.moves import row_and_col
from gym_gridnav.core.grid.windows import copy_bytes
from gym_gridnav.core.jit.compiler import helper, inlined
from gym_gridnav.core.jit.intrinsics import flat
from gym_gridnav.sim.tiles.generate import draw_level
from gym_gridnav.sim.tiles.legend import FLOOR
from gym_gridnav.sim.tiles.state import Tables, World


@inlined
def reset(world: World) -> None:
    hero = world.hero
    if world.settings.rooms:
        draw_level(world)
    else:
        if hero.changed_tiles:
            copy_bytes(flat(world.tiles), world.fresh_tiles)
        hero.cell = world.settings.start
    hero.keys, hero.changed_tiles = 0, False
    _report(world, False)


@helper
def step(world: World, action: int) -> tuple[float, bool]:
    hero, tiles = world.hero, flat(world.tiles)
    hero.cell, tile = try_move(world.tables, tiles, hero.cell, hero.keys, action)
    rule = world.tables.legend[tile]
    if rule.vanishes:
        tiles[hero.cell] = FLOOR
        hero.changed_tiles = True
    if rule.gives:
        hero.keys |= rule.gives
        hero.changed_tiles = True
        for cell in range(len(tiles)):
            if world.tables.legend[tiles[cell]].gives == rule.gives:
                tiles[cell] = FLOOR
    if rule.ends:
        tiles[hero.cell] = tile  # It stays, so that a snapshot tells how the episode ended.
    _report(world, rule.wins)
    return rule.reward + world.settings.step_reward, rule.ends


@helper
def try_move(tables: Tables, tiles: Array, cell: int, keys: int, action: int) -> tuple[int, int]:
    """Where an action takes the hero, and the tile that takes effect there. It changes nothing."""
    down, across = tables.steps[action, 0], tables.steps[action, 1]
    target = cell + down + across
    stays = (target == cell) | _blocks(tables, tiles[target], keys)
    if (down != 0) & (across != 0):
        stays |= _blocks(tables, tiles[cell + down], keys)
        stays |= _blocks(tables, tiles[cell + across], keys)
    rule = tables.legend[tiles[target]]
    inert = stays | (rule.needs & ~keys != 0) | (rule.gives & keys != 0)
    return cell if stays else target, FLOOR if inert else tiles[target]


@helper
def _blocks(tables: Tables, tile: int, keys: int) -> bool:
    rule = tables.legend[tile]
    return rule.blocks & ((rule.needs | rule.gives) & keys == 0)


@helper
def _report(world: World, won: bool) -> None:
    row, col = row_and_col(world.hero.cell, world.tiles.shape[1])
    world.position[0], world.position[1] = row - world.settings.margin, col - world.settings.margin
    world.episode.is_success = won
    world.episode.has_key = world.hero.keys != 0
