"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gym_gridnav.core.errors import SettingError

DEFAULT_AGENTS = 10

Map = Annotated[str, Option("--map", help="A map's name or path, or a drawing of . and #.")]
Plan = Annotated[Path | None, Argument(help="The plan: .npy, lacam3 or EECBS text, or .yaml.")]
Paths = Annotated[Path | None, Option("--paths", help="The plan, as an option instead.")]
Scen = Annotated[
    str | None, Option("--scen", help="A scenario's name or path.  [default: random-1]")
]
Agents = Annotated[
    int | None,
    Option(
        "--k",
        "--num_agents",
        help=f"The number of agents.  [default: up to {DEFAULT_AGENTS}; all of a YAML instance]",
    ),
]
PlanAgents = Annotated[
    int | None, Option("--k", help="The number of agents.  [default: as many as the plan has]")
]
Offset = Annotated[int, Option("--offset", help="The first row of the scenario to use.")]
MapsDir = Annotated[Path | None, Option("--maps_dir", help="Look for maps only here.")]
ScenDir = Annotated[Path | None, Option("--scen_dir", help="Look for scenarios only here.")]
Seed = Annotated[int, Option("--seed", help="Decides everything random.")]
Motion = Annotated[str, Option("--motion", "--connectivity", help="4 or 8 directions.")]
StrictDiagonals = Annotated[
    bool,
    Option(
        "--strict_diagonals/--no_strict_diagonals",
        help="Diagonals may neither cut a corner nor cross.",
    ),
]
OnGoal = Annotated[str, Option("--on_goal", help="What an agent does on arrival: stay or vanish.")]
Task = Annotated[
    Path | None, Option("--task", help="A lifelong task's .json, in place of a scenario.")
]
Animation = Annotated[Path, Option("--out", help="The .gif or .mp4 to write.")]
Plot = Annotated[Path | None, Option("--plot", help="Save the plot as a .png, .svg or .pdf.")]
Fps = Annotated[float, Option("--fps", help="Frames per second.")]
Region = Annotated[
    tuple[int, int, int, int] | None,
    Option("--region", help="Only these rows and columns.", metavar="TOP LEFT BOTTOM RIGHT"),
]
Singled = Annotated[
    str | None, Option("--agents", help="Single these agents out, as in 3,17.", metavar="A,B,...")
]
Pixels = Annotated[int | None, Option("--pixels", help="The longer side of a frame.")]
Caption = Annotated[bool, Option("--caption/--no_caption", help="Write the step above the map.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]


def numbers(name: str, text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(x) for x in text.replace(",", " ").split()]
    except ValueError:
        raise SettingError(f"--{name} takes whole numbers, as in 3,17, not {text!r}") from None


def either[Value](name: str, argument: Value | None, option: Value | None) -> Value:
    """What was given as the command's argument or as its option of that name."""
    given = [value for value in (argument, option) if value is not None]
    if len(given) != 1:
        raise SettingError(f"give the {name} once: as the first argument, or as --{name}")
    return given[0]
