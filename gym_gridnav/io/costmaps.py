"""Costmaps from ROS map_server files (http://wiki.ros.org/map_server) and MovingAI maps."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from PIL import Image

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import FileFormatError, SettingError
from gym_gridnav.core.limits import MAX_COORDINATE, check_cells
from gym_gridnav.io.files import PathLike, as_path, numbered_lines
from gym_gridnav.io.lookup import find_map
from gym_gridnav.io.maps import load_map
from gym_gridnav.sim.robot.collision import LETHAL, UNKNOWN
from gym_gridnav.sim.robot.costmap import Costmap

_REQUIRED = ("image", "resolution", "origin", "occupied_thresh", "free_thresh")
_MOST_YAML_BYTES = 65_536
_FLAGS = {"0": False, "false": False, "1": True, "true": True}


def load_costmap(
    path: PathLike, *, cell_size: float | None = None, resolution: float | None = None
) -> Costmap:
    """A ROS map from its ``.yaml``, or else a MovingAI map by its name or path.

    The latter's cells are ``cell_size`` metres wide (1), at about ``resolution`` (0.05).
    """
    if Path(path).suffix.lower() not in (".yaml", ".yml"):
        sizes = checks.given(cell_size=cell_size, resolution=resolution)
        return Costmap.from_grid(load_map(find_map(path)), **sizes)
    checks.unused("with a ROS map", cell_size=cell_size, resolution=resolution)
    file = as_path(path)
    try:
        return _from_ros(file, _read_fields(file))
    except SettingError as error:
        raise FileFormatError(f"{file}: {error}") from None


def _read_fields(file: Path) -> dict[str, Any]:
    """Scalars stay text: YAML 1.1 would read ``5e-2`` as a string anyway."""
    if file.stat().st_size > _MOST_YAML_BYTES:
        raise FileFormatError(f"{file} is too large to be a map's YAML")
    with numbered_lines(file) as lines:
        by_number = dict(lines)
    numbers = range(1, max(by_number, default=0) + 1)
    text = "\n".join(by_number.get(number, "").expandtabs(2) for number in numbers)
    try:
        fields = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise FileFormatError(f"{file} is not YAML: {' '.join(str(error).split())}") from None
    if not isinstance(fields, dict):
        fields = {}
    fields = {key.lower(): value for key, value in fields.items()}
    if missing := [key for key in _REQUIRED if key not in fields]:
        raise FileFormatError(f"{file} gives no {missing[0]}")
    return fields


def _number(
    name: str, value: Any, low: float = -MAX_COORDINATE, high: float = MAX_COORDINATE
) -> float:
    with suppress(TypeError, ValueError):
        value = float(value)
    return checks.number(name, value, low, high)


def _word(fields: dict[str, Any], name: str, options: Any) -> str:
    """The first option is the default."""
    value = fields.get(name, next(iter(options)))
    return checks.choice(name, value.lower() if isinstance(value, str) else value, options)


def _from_ros(file: Path, fields: dict[str, Any]) -> Costmap:
    resolution = _number("resolution", fields["resolution"], 1e-3, 100)
    if not isinstance(fields["origin"], list) or len(fields["origin"]) != 3:
        raise SettingError("origin must be [x, y, yaw]")
    x, y, yaw = (_number("origin", value) for value in fields["origin"])
    if yaw != 0:
        raise SettingError(f"the origin's yaw is {yaw}, and rotated maps are not supported")
    occupied = _number("occupied_thresh", fields["occupied_thresh"], 0, 1)
    free = _number("free_thresh", fields["free_thresh"], 0, occupied)
    mode = _word(fields, "mode", ("trinary", "scale", "raw"))
    if not isinstance(fields["image"], str):
        raise SettingError("image must be the name of a file")
    levels, white, clear = _read_image(file.parent / fields["image"])
    shade = np.arange(white + 1) / (white // 255)  # of each level, from 0 to 255
    if mode == "raw":  # The pixel is the occupancy in percent.
        costs = np.where(shade > 100, UNKNOWN, np.rint(shade * LETHAL / 100))
    else:
        occupancy = (shade if _FLAGS[_word(fields, "negate", _FLAGS)] else 255 - shade) / 255
        between: Any = UNKNOWN
        if mode == "scale":
            between = np.rint((occupancy - free) / max(occupied - free, 1e-9) * (LETHAL - 2))
        costs = np.where(occupancy > occupied, LETHAL, np.where(occupancy < free, 0, between))
    data = costs.astype(np.uint8)[levels]
    if mode == "scale" and clear is not None:
        data[clear] = UNKNOWN
    # ROS gives the lower left corner, and images run from the top down.
    return Costmap(data[::-1], resolution, np.array([x, y]) + resolution / 2)


def _read_image(file: Path) -> tuple[Array, int, Array | None]:
    """Each pixel's level of grey, the level of white, and any pixels that are not opaque."""
    with as_path(file).open("rb") as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # Our limit is lower.
        try:
            image = Image.open(stream, formats=("PPM", "PNG", "BMP", "JPEG", "TIFF"))
            check_cells(image.height, image.width)
            if image.mode.startswith("I"):  # 16 bits
                return np.asarray(image).clip(0, 65535), 65535, None
            if image.mode == "L" and not image.has_transparency_data:
                return np.asarray(image), 255, None
            red, green, blue, alpha = map(np.asarray, image.convert("RGBA").split())
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
            raise FileFormatError(f"{file} cannot be read as a map's image: {error}") from None
    return red.astype(np.uint16) + green + blue, 3 * 255, alpha < 255
