import textwrap

from gym_gridnav.cli import options
from gym_gridnav.cli.output import report
from gym_gridnav.envs.minigrid_ids import GROUPS, PREFIX
from gym_gridnav.envs.registry import ENVIRONMENTS


def list_environments(as_json: options.Json = False) -> None:
    """List the environments' ids."""
    rows = [{"id": env_id, "summary": entry.summary} for env_id, entry in ENVIRONMENTS.items()]
    ungrouped = [row for row in rows if not row["id"].startswith(PREFIX)]
    width = max(len(row["id"]) for row in ungrouped)
    lines = [f"{row['id']:{width}}  {row['summary']}" for row in ungrouped]
    lines += ["", f"MiniGrid's tasks. Put {PREFIX} before each name."]
    for summary, names in GROUPS.items():
        lines += ["", summary, textwrap.indent(_wrapped(" ".join(names)), "    ")]
    report(rows, "\n".join(lines), as_json)


def _wrapped(words: str) -> str:
    return textwrap.fill(words, 76, break_on_hyphens=False)
