"""The files that OpenCode gets, and the signs that it is in use."""

import json
from pathlib import Path

from crew.models.prompts import Prompts
from memory_store.files import read_text
from reflexion.hosts.install import pages, starting
from reflexion.hosts.install.edits import Edit, WholeFile
from reflexion.hosts.install.json_edits import JsonServer
from reflexion.hosts.transcripts.json_lines import folder_from

HOOKS_FILE = ".opencode/plugins/reflexion.js"
NEXT_STEP = "Start OpenCode again to load it."
_DEFAULT_CONFIG = ".opencode/opencode.json"
_CONFIGS = ["opencode.jsonc", "opencode.json", ".opencode/opencode.jsonc", _DEFAULT_CONFIG]
_BLANK = '{\n  "$schema": "https://opencode.ai/config.json"\n}\n'
_OURS = ("memory", "reflexion.yaml", "agents.yaml", "tasks.yaml")  # in `.opencode/`


def edits(project: Path, program: list[str]) -> dict[str, Edit]:
    plugin = read_text(Path(__file__).with_name("plugin.js"))
    plugin = plugin.replace('["reflexion"]', json.dumps(program), 1)
    server = {"type": "local", "command": starting.server_command(program), "codemode": False}
    return {
        _config(project): JsonServer("mcp", server, _BLANK),
        HOOKS_FILE: WholeFile(plugin),
        **pages.skill_and_commands(".opencode"),
        **_agents(project),
    }


def signs(project: Path) -> list[str]:
    inside = sorted(path.name for path in project.glob(".opencode/[!.]*"))
    theirs = [f".opencode/{name}" for name in inside if name not in _OURS]
    return ["opencode.json", "opencode.jsonc", *theirs]


def user_folders() -> list[Path]:
    return [
        folder_from("XDG_CONFIG_HOME", "~/.config") / "opencode",
        folder_from("XDG_DATA_HOME", "~/.local/share") / "opencode",
    ]


def _config(project: Path) -> str:
    """Return the config file that names us already, or else the first that the project has."""
    present = [name for name in _CONFIGS if (project / name).exists()]
    ours = [name for name in present if '"reflexion"' in read_text(project / name)]
    return [*ours, *present, _DEFAULT_CONFIG][0]


def _agents(project: Path) -> dict[str, Edit]:
    prompts = Prompts(project)
    files: dict[str, Edit] = {}
    for name, duty in pages.texts()["agents"].items():
        agent = prompts.agent(name)
        body = f"You are {agent.role}. Your goal is {agent.goal}.\n{agent.backstory}\n\n"
        description = f"{agent.role[0].upper()}{agent.role[1:]}, whose goal is {agent.goal}."
        fields = duty | {"description": description, "body": body + duty["body"]}
        files[f".opencode/agents/{name}.md"] = pages.page(fields)
    return files
