from gym_gridnav.cli import options
from gym_gridnav.cli.output import report
from gym_gridnav.envs.registry import ENVIRONMENTS


def list_environments(as_json: options.Json = False) -> None:
    """List the environments' ids."""
    rows = [{"id": env_id, "summary": entry.summary} for env_id, entry in ENVIRONMENTS.items()]
    width = max(map(len, ENVIRONMENTS))
    report(rows, "\n".join(f"{row['id']:{width}}  {row['summary']}" for row in rows), as_json)
