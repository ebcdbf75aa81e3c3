"""Which files each host gets."""

import json
import shlex
from pathlib import Path
from typing import Any

import yaml

from crew.models.prompts import Prompts
from memory_store.files import read_text
from reflexion.hosts.install.edits import Both, Edit, WholeFile
from reflexion.hosts.install.json_edits import JsonHooks, JsonServer
from reflexion.hosts.install.toml_edits import TomlServer, TomlSetting

OPENCODE_PLUGIN = ".opencode/plugins/reflexion.js"
_FILES = Path(__file__).parent
_NEVER_WRAP = 10_000  # a line width for YAML
_REMEMBER = "mcp__.*reflexion.*remember"  # a plugin's tools have a longer name
_CLAUDE_EDITORS = ["Edit", "MultiEdit", "Write"]
_TOOLS_BY_EVENT = {  # an event without tools has no matcher
    "claude": {
        "PreToolUse": ["Bash", *_CLAUDE_EDITORS, _REMEMBER],
        "PostToolUse": ["Bash", "Read", *_CLAUDE_EDITORS, "NotebookEdit", _REMEMBER],
        "PostToolUseFailure": ["Bash"],
    },
    "codex": {
        "PreToolUse": ["Bash", "apply_patch", _REMEMBER],
        "PostToolUse": ["Bash", "apply_patch", _REMEMBER],
    },
}
_EVENTS_WITHOUT_TOOLS = (
    "SessionStart",
    "SubagentStart",
    "UserPromptSubmit",
    "Stop",
    "SubagentStop",
)
# Codex starts a server without the user's variables, so it would not find what the hooks store.
_SERVER_VARIABLES = [
    *("REFLEXION_IN_RUN", "REFLEXION_CONFIG", "REFLEXION_EMBEDDER", "REFLEXION_SERVICE"),
    *(f"REFLEXION_CHROMA_{name}" for name in ("URL", "TOKEN", "TENANT", "DATABASE")),
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "HF_HOME", "HF_HUB_OFFLINE"),
]
# Both hosts hide a server's tools until the model searches for them, unless told otherwise.
_CLAUDE_SERVER_OPTIONS = {"alwaysLoad": True}
_CODEX_SERVER_OPTIONS = {"omit_tools_from": ["deferred"], "env_vars": _SERVER_VARIABLES}
# By default Codex waits one second for a server, and ours takes about that long. Marking it
# `required` would also wait, but would lock out a colleague who has not installed reflexion.
_CODEX_WAIT = TomlSetting("mcp_optional_startup_grace_ms", 10_000)
_OPENCODE_DEFAULT_CONFIG = ".opencode/opencode.json"
_OPENCODE_CONFIGS = [
    "opencode.jsonc",
    "opencode.json",
    ".opencode/opencode.jsonc",
    _OPENCODE_DEFAULT_CONFIG,
]
_OPENCODE_BLANK = '{\n  "$schema": "https://opencode.ai/config.json"\n}\n'


def edits_for(host: str, project: Path, program: list[str]) -> dict[str, Edit]:
    """Return the host's edits by file name. `program` is how the host starts `reflexion`."""
    texts = yaml.safe_load(read_text(_FILES / "prompts.yaml"))
    if host == "claude":
        return _claude(program, texts)
    if host == "codex":
        return _codex(program, texts)
    return _opencode(project, program, texts)


def _claude(program: list[str], texts: dict[str, Any]) -> dict[str, Edit]:
    return {
        ".claude/settings.json": _hooks("claude", program),
        ".mcp.json": JsonServer("mcpServers", _server(program), options=_CLAUDE_SERVER_OPTIONS),
        **_skill_and_commands(".claude", texts),
    }


def _codex(program: list[str], texts: dict[str, Any]) -> dict[str, Edit]:
    server = TomlServer(_server(program), _CODEX_SERVER_OPTIONS)
    edits: dict[str, Edit] = {
        ".codex/hooks.json": _hooks("codex", program),
        ".codex/config.toml": Both(server, _CODEX_WAIT),
        ".agents/skills/reflexion/SKILL.md": _page(texts["skill"], name="reflexion"),
    }
    # Codex has no commands of a project's own, so they are skills.
    for command, page in texts["commands"].items():
        name = f"reflexion-{command}"
        body = page["body"].replace("$ARGUMENTS", "the user's request")
        edits[f".agents/skills/{name}/SKILL.md"] = _page(page | {"body": body}, name=name)
    return edits


def _opencode(project: Path, program: list[str], texts: dict[str, Any]) -> dict[str, Edit]:
    plugin = read_text(_FILES.parent / "opencode/plugin.js").replace(
        '["reflexion"]', json.dumps(program), 1
    )
    server = {"type": "local", "command": [*program, "mcp"], "codemode": False}
    return {
        _opencode_config(project): JsonServer("mcp", server, _OPENCODE_BLANK),
        OPENCODE_PLUGIN: WholeFile(plugin),
        **_skill_and_commands(".opencode", texts),
        **_opencode_agents(project, texts["agents"]),
    }


def _opencode_config(project: Path) -> str:
    """Return the config file that names us already, or else the first that the project has."""
    present = [name for name in _OPENCODE_CONFIGS if (project / name).exists()]
    for name in present:
        if '"reflexion"' in read_text(project / name):
            return name
    return present[0] if present else _OPENCODE_DEFAULT_CONFIG


def _opencode_agents(project: Path, duties: dict[str, dict[str, str]]) -> dict[str, Edit]:
    prompts = Prompts(project)
    pages: dict[str, Edit] = {}
    for name, duty in duties.items():
        agent = prompts.agent(name)
        body = f"You are {agent.role}. Your goal is {agent.goal}.\n{agent.backstory}\n\n"
        description = f"{agent.role[0].upper()}{agent.role[1:]}, whose goal is {agent.goal}."
        page = duty | {"description": description, "body": body + duty["body"]}
        pages[f".opencode/agents/{name}.md"] = _page(page)
    return pages


def _hooks(host: str, program: list[str]) -> JsonHooks:
    matchers = dict.fromkeys(_EVENTS_WITHOUT_TOOLS, "")
    for event, tools in _TOOLS_BY_EVENT[host].items():
        matchers[event] = f"^({'|'.join(tools)})$"
    return JsonHooks(host, shlex.join([*program, "hook", host]), matchers)


def _server(program: list[str]) -> dict[str, object]:
    command, *args = program
    return {"command": command, "args": [*args, "mcp"]}


def _skill_and_commands(folder: str, texts: dict[str, Any]) -> dict[str, Edit]:
    skill = _page(texts["skill"], name="reflexion")
    pages: dict[str, Edit] = {f"{folder}/skills/reflexion/SKILL.md": skill}
    for name, page in texts["commands"].items():
        pages[f"{folder}/commands/{name}.md"] = _page(page)
    return pages


def _page(page: dict[str, str], **more: str) -> WholeFile:
    """Return a Markdown file of the page's body, with all its other fields as front matter."""
    fields = more | {key: value for key, value in page.items() if key != "body"}
    front_matter = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=_NEVER_WRAP)
    return WholeFile(f"---\n{front_matter}---\n\n{page['body']}")
