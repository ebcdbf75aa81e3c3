"""Which agents a person uses, told from files alone. No agent is ever run."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from reflexion.hosts import HOST_NAMES


class Agent(NamedTuple):
    host: str  # as `reflexion install` names it, which is also its program's name
    project_files: tuple[str, ...]

    @property
    def name(self) -> str:
        return HOST_NAMES[self.host]


AGENTS = (
    Agent("claude", (".claude", "CLAUDE.md", "CLAUDE.local.md")),
    Agent("codex", (".codex",)),
    Agent("opencode", ("opencode.json", "opencode.jsonc")),
)
_OURS_IN_OPENCODE = ("memory", "reflexion.yaml", "agents.yaml", "tasks.yaml")


def sign_of(agent: Agent, project: Path) -> str:
    """Return the nearest sign that the agent is in use, in words, or "" if there is none."""
    for name in _project_files(agent, project):
        if os.path.exists(project / name):
            return f"{name} is in the project"
    for folder in _user_folders(agent):
        if os.path.isdir(folder):
            return f"you have {folder}"
    if shutil.which(agent.host):
        return f"{agent.host} is on PATH"
    return ""


def _project_files(agent: Agent, project: Path) -> list[str]:
    names = list(agent.project_files)
    if agent.host == "opencode":
        inside = sorted(path.name for path in project.glob(".opencode/[!.]*"))
        names += [f".opencode/{name}" for name in inside if name not in _OURS_IN_OPENCODE]
    return names


def _user_folders(agent: Agent) -> list[Path]:
    if agent.host == "claude":
        return [_folder("CLAUDE_CONFIG_DIR", ".claude")]
    if agent.host == "codex":
        return [_folder("CODEX_HOME", ".codex")]
    return [
        _folder("XDG_CONFIG_HOME", ".config") / "opencode",
        _folder("XDG_DATA_HOME", ".local/share") / "opencode",
    ]


def _folder(variable: str, in_home: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / in_home)
