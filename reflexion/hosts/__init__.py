"""The agent hosts. Each has a folder of its name, with the same three modules:

    install      `edits(project, program)`: an `Edit` for each file, by name. `signs(project)` and
                 `user_folders()`: the paths that show it is in use. `HOOKS_FILE` and `NEXT_STEP`
    events       `ending(payload)`: a command's status and output, or None. `CAN_ASK`: whether it
                 has Claude Code's permission prompt, and its way to add context at a stop
    transcripts  `transcripts(places, skipped, stack)`: a `Transcript` for each conversation

What they share is in `install/`, `hooks/` and `transcripts/`, and the MCP tools in `mcp_tools`.
"""

TYPE_CHECKING = False  # importing typing would slow every hook
if TYPE_CHECKING:
    from typing import Any

HOST_NAMES = {"claude": "Claude Code", "codex": "Codex", "opencode": "OpenCode"}
HOSTS = tuple(HOST_NAMES)


def module_of(host: str, name: str) -> "Any":
    """Import one of the host's three modules. A hook call pays only for its own host."""
    return __import__(f"{__name__}.{host}.{name}", fromlist=[name])
