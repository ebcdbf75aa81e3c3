"""The files that Claude Code gets, and the signs that it is in use."""

from functools import reduce
from pathlib import Path

from reflexion.hosts.install import pages
from reflexion.hosts.install.edits import Both, Edit
from reflexion.hosts.install.json_edits import JsonItems, JsonServer
from reflexion.hosts.transcripts.json_lines import folder_from

HOOKS_FILE = ".claude/settings.json"
OWN_FILE = ".claude/settings.local.json"
NEXT_STEP = "Start Claude Code again, and approve the reflexion MCP server when it asks."
_EDITORS = ["Edit", "MultiEdit", "Write"]
_TOOLS_BY_EVENT = {
    "PreToolUse": ["Bash", *_EDITORS, "NotebookEdit", pages.OUR_TOOLS],
    "PostToolUse": ["Bash", "Read", *_EDITORS, "NotebookEdit", pages.REMEMBER],
    "PostToolUseFailure": ["Bash"],
}
_SERVER_OPTIONS = {"alwaysLoad": True}  # or our tools are hidden until the model searches for them
_ALLOWANCE = JsonItems(
    ((["permissions", "allow"], "mcp__reflexion"), (["enabledMcpjsonServers"], "reflexion"))
)


def edits(project: Path, program: list[str]) -> dict[str, Edit]:
    return {
        HOOKS_FILE: pages.hooks("claude", program, _TOOLS_BY_EVENT),
        ".mcp.json": JsonServer("mcpServers", pages.server(program), options=_SERVER_OPTIONS),
        **pages.skill_and_commands(".claude"),
    }


def for_this_user(files: dict[str, Edit], *, private: bool, allow: bool) -> dict[str, Edit]:
    """Return the edits, with what concerns one user alone in that user's settings."""
    own = [files.pop(HOOKS_FILE)] if private else []
    own += [_ALLOWANCE] if allow else []
    return files | ({OWN_FILE: reduce(Both, own)} if own else {})


def signs(project: Path) -> list[str]:
    return [".claude", "CLAUDE.md", "CLAUDE.local.md"]


def user_folders() -> list[Path]:
    return [folder_from("CLAUDE_CONFIG_DIR", "~/.claude")]
