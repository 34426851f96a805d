"""ROS map_server files (http://wiki.ros.org/map_server), read by the rules of nav2's loader."""

import cmath
import os
import re
import warnings
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from gym_gridnav.core import checks
from gym_gridnav.core.arrays import Array
from gym_gridnav.core.errors import FileFormatError, SettingError
from gym_gridnav.core.limits import MAX_COORDINATE, check_cells
from gym_gridnav.io.files import expanded, readable
from gym_gridnav.io.yaml_files import Fields, is_yaml, read_yaml
from gym_gridnav.sim.robot.collision import LETHAL, UNKNOWN
from gym_gridnav.sim.robot.costmap import Costmap

_REQUIRED = ("image", "resolution", "origin", "occupied_thresh", "free_thresh")
_FLAGS = {"0": False, "false": False, "1": True, "true": True}
_NOT_A_NUMBER = re.compile(r"[-+]?\.?nan(\(ind\))?", re.IGNORECASE)


class RosMap(NamedTuple):
    image: Path
    costmap: Costmap
    origin: tuple[float, float, float]  # the x, y and yaw of the image's lower left corner


def read_ros_map(file: Path) -> RosMap | None:
    """None for a map of another kind, such as libMultiRobotPlanning's YAML."""
    if not is_yaml(file):
        return None
    fields = read_yaml(file)
    if "map" in fields and "image" not in fields:
        return None
    if missing := [key for key in _REQUIRED if key not in fields]:
        raise FileFormatError(f"{file} gives no {missing[0]}, which a ROS map needs")
    try:
        resolution = _number("resolution", fields["resolution"], 1e-3, 100)
        origin = _origin(fields["origin"])
        mode = _word(fields, "mode", ("trinary", "scale", "raw"))
        cost_of_shade = _costs(fields, mode)
        image = _find_image(file, fields["image"])
        shades, see_through = _read_image(image)
        data = cost_of_shade.astype(np.uint8)[shades]
        if mode != "raw" and see_through is not None:
            data[see_through] = UNKNOWN
        x, y, yaw = origin
        first = complex(x, y) + cmath.rect(resolution, yaw) * complex(0.5, 0.5)
        # Images run from the top down.
        costmap = Costmap(
            data[::-1], resolution, np.array([first.real, first.imag]), "obstacle", yaw
        )
    except SettingError as error:
        raise FileFormatError(f"{file}: {error}") from None
    return RosMap(image, costmap, origin)


def _number(
    name: str, value: Any, low: float = -MAX_COORDINATE, high: float = MAX_COORDINATE
) -> float:
    with suppress(TypeError, ValueError):
        value = float(value)
    return checks.number(name, value, low, high)


def _word(fields: Fields, name: str, options: Any) -> str:
    """The first option is the default."""
    value = fields.get(name, next(iter(options)))
    return checks.choice(name, value.lower() if isinstance(value, str) else value, options)


def _origin(value: Any) -> tuple[float, float, float]:
    if not isinstance(value, list) or len(value) != 3:
        raise SettingError("origin must be [x, y, yaw]")
    x, y, yaw = value
    if _NOT_A_NUMBER.fullmatch(str(yaw)):  # So map_saver writes the yaw of an empty quaternion.
        yaw = 0
    return _number("origin", x), _number("origin", y), _number("origin", yaw)


def _costs(fields: Fields, mode: str) -> Array:
    """The cost of each shade of grey, from black to white."""
    occupied = _number("occupied_thresh", fields["occupied_thresh"], 0, 1)
    free = _number("free_thresh", fields["free_thresh"], 0, occupied)
    shade = np.arange(256)
    if mode == "raw":  # The shade is the occupancy in percent.
        return np.where(shade > 100, UNKNOWN, np.rint(shade * LETHAL / 100))
    occupancy = (shade if _FLAGS[_word(fields, "negate", _FLAGS)] else 255 - shade) / 255
    between: Any = UNKNOWN
    if mode == "scale":
        between = np.rint((occupancy - free) / max(occupied - free, 1e-9) * (LETHAL - 2))
    return np.select([occupancy <= free, occupancy >= occupied], [0, LETHAL], between)


def _find_image(file: Path, name: object) -> Path:
    if not isinstance(name, str) or not name or "\0" in name:
        raise SettingError("image must be the name of a file")
    places = [file.parent / expanded(name)]
    # map_saver writes the whole path, which leads nowhere once the map is on another machine.
    if (written := PureWindowsPath(name)).anchor or name.startswith("~"):
        places.append(file.parent / written.name)
    for place in places:
        if os.path.isfile(place):  # noqa: PTH113 (pathlib's fails in another user's folder)
            return place
    raise FileNotFoundError(f"{file}: there is no image {' or '.join(map(str, places))}")


def _read_image(file: Path) -> tuple[Array, Array | None]:
    """Each pixel's shade of grey from 0 to 255, and any pixels that are not opaque."""
    with readable(file).open("rb") as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # Our limit is lower.
        try:
            image = Image.open(stream, formats=("PPM", "PNG", "BMP", "JPEG", "TIFF"))
            check_cells(image.height, image.width)
            if image.mode.startswith("I"):  # 16 bits
                return np.asarray(image).clip(0, 65535) >> 8, None
            if not image.has_transparency_data:
                return np.asarray(image.convert("L")), None
            shades, alpha = map(np.asarray, image.convert("RGBA").convert("LA").split())
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
            raise FileFormatError(f"{file} cannot be read as a map's image: {error}") from None
    return shades, alpha < 255
