"""What a project is called on the team's server."""

import re
from pathlib import Path

from memory_store.git import git_text

# The end of git@host:owner/repository.git, or of https://host/owner/repository/
_ORIGIN = re.compile(r"[:/](?P<name>(?:[\w.-]+/)?[\w.-]+?)(?:\.git)?/?$")


def project_name(project: Path) -> str:
    """Return a name that every clone and worktree shares, with the subfolder in a monorepo."""
    subfolder = git_text(project, "rev-parse", "--show-prefix")
    return f"{_repository_name(project)}/{subfolder}".rstrip("/")


def _repository_name(project: Path) -> str:
    """Return `owner/repository` from the origin, or else the name of the main checkout's folder."""
    if origin := _ORIGIN.search(git_text(project, "config", "remote.origin.url")):
        return origin["name"]
    git_dir = git_text(project, "rev-parse", "--path-format=absolute", "--git-common-dir")
    return Path(git_dir).parent.name if git_dir.endswith("/.git") else project.name
