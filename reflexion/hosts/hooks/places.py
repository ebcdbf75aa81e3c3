"""Which project a hook call is about, and which conversation an MCP call comes from."""

from __future__ import annotations

import os

from memory_store.logs.digest import digest
from memory_store.root import MEMORY_DIR, cache_folder, in_main_checkout, project_root
from reflexion.hosts.hooks.conversation import Conversation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from reflexion.hosts.hooks.conversation import Record


def projects_of(payload: Record, folder: str) -> list[str]:
    """A file belongs to the project that holds it, wherever the agent's shell stands.

    In a monorepo, a package's file also concerns the project that the agent works from.
    """
    here = project_root(folder)
    started = os.environ.get("CLAUDE_PROJECT_DIR", "")
    if not _is_set_up(here) and started and here.startswith(f"{os.path.realpath(started)}/"):
        here = project_root(started) if _is_set_up(project_root(started)) else here
    found = []
    for path in _files_in(payload):
        holder = project_root(os.path.dirname(path))
        is_a_worktree = in_main_checkout(holder) and not in_main_checkout(here)
        if path.startswith(f"{here}/") and not is_a_worktree:
            found.append(here)
        if _is_set_up(holder):
            found.append(holder)
    return list(dict.fromkeys(found)) or [here]


def note_call(conversation: Conversation, payload: Record) -> None:
    """Leave word of who is about to call our MCP server, which stays where it was started."""
    folder = f"{cache_folder()}/calls"
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        id = payload.get("tool_use_id") or payload.get("agent_id") or payload.get("session_id")
        with open(f"{folder}/{digest(str(id))}", "wb") as file:
            file.write(os.fsencode(f"{conversation.name} {conversation.project}"))
    except OSError:  # the server then takes the conversation that was active last
        return


def caller(meta: Mapping[str, Any]) -> Conversation | None:
    """Return the conversation that an MCP call's `_meta` names, by the call or by the session."""
    for id in filter(lambda value: isinstance(value, str), meta.values()):
        if os.path.isfile(path := f"{cache_folder()}/calls/{digest(id)}"):
            with open(path, "rb") as file:
                name, _, project = os.fsdecode(file.read()).partition(" ")
            if os.path.isdir(project):
                return Conversation(project, name)
    return None


def _is_set_up(project: str) -> bool:
    return os.path.isdir(f"{project}/{MEMORY_DIR}") or bool(in_main_checkout(project))


def _files_in(payload: Record) -> list[str]:
    if "tool_input" not in payload:
        return []
    from reflexion.hosts.hooks.tool_calls import EDITORS

    if str(payload.get("tool_name")).lower() not in (*EDITORS, "read"):
        return []
    from reflexion.hosts.hooks.touched_files import edited_by

    names = edited_by(payload["tool_input"])
    return [os.path.realpath(os.path.join(payload["cwd"], name)) for name in names]
