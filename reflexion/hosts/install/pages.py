"""What the hosts' set-ups are made of: hooks, the server's entry, and pages from prompts.yaml."""

from pathlib import Path
from typing import Any

import yaml

from memory_store.files import read_text
from reflexion.hosts.install import starting
from reflexion.hosts.install.edits import Edit, WholeFile
from reflexion.hosts.install.json_edits import JsonHooks

REMEMBER = "mcp__.*reflexion.*remember"  # a plugin's tools have a longer name
OUR_TOOLS = "mcp__.*reflexion.*"
_NEVER_WRAP = 10_000  # a line width for YAML
_EVENTS_WITHOUT_TOOLS = (
    "SessionStart",
    "SubagentStart",
    "UserPromptSubmit",
    "Stop",
    "SubagentStop",
)


def texts() -> dict[str, Any]:
    return dict(yaml.safe_load(read_text(Path(__file__).with_name("prompts.yaml"))))


def hooks(host: str, program: list[str], tools_by_event: dict[str, list[str]]) -> JsonHooks:
    matchers = dict.fromkeys(_EVENTS_WITHOUT_TOOLS, "")
    matchers |= {event: f"^({'|'.join(tools)})$" for event, tools in tools_by_event.items()}
    return JsonHooks(host, starting.hook_command(program, host), matchers)


def server(program: list[str]) -> dict[str, object]:
    command, *args = starting.server_command(program)
    return {"command": command, "args": args}


def skill_and_commands(folder: str) -> dict[str, Edit]:
    skill = page(texts()["skill"], name="reflexion")
    pages: dict[str, Edit] = {f"{folder}/skills/reflexion/SKILL.md": skill}
    for name, command in texts()["commands"].items():
        pages[f"{folder}/commands/{name}.md"] = page(command)
    return pages


def page(fields: dict[str, str], **more: str) -> WholeFile:
    """Return a Markdown file of the "body", with all other fields as front matter."""
    others = more | {key: value for key, value in fields.items() if key != "body"}
    front_matter = yaml.safe_dump(others, sort_keys=False, allow_unicode=True, width=_NEVER_WRAP)
    return WholeFile(f"---\n{front_matter}---\n\n{fields['body']}")
