"""Which changes between two builds were this agent's, and not a person's or another agent's.

While a failed build is open, the hooks note the version of each file that a tool call names, before
the call and after it. A file is the agent's own if those steps lead, with no gap, from its version
at the failed build to its version at the passing one.
"""

from __future__ import annotations

import os
import re

from reflexion.hosts.hooks.tool_calls import MAX_FILE_BYTES, SHELLS, folder_of, path_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from reflexion.hosts.hooks.conversation import Conversation, Record

MAX_COMMAND_CHARS = 100_000
MAX_NAMES = 500  # of one call
ABSENT = ""
UNKNOWN = "?"
_PATH = r"[\w@+./-]+"


def note_versions(conversation: Conversation, payload: Record) -> None:
    """Log the files that a shell command or an edit names. Call it before the tool and after."""
    if not conversation.is_fixing():
        return
    project, is_before = conversation.project, payload["hook_event_name"] == "PreToolUse"
    is_edit = str(payload.get("tool_name")).lower() not in SHELLS
    names = _named(payload, project, is_edit=is_edit)
    versions = {name: _version(f"{project}/{name}") for name in names}
    call = str(payload.get("tool_use_id") or "")
    if versions:
        when = "before" if is_before else "after"
        conversation.add("versions", when=when, call=call, edit=is_edit, files=versions)


def own_files(
    conversation: Conversation, red: str, green: str, blobs: Mapping[str, tuple[str, str]]
) -> set[str]:
    """Return the files that this agent alone changed. `blobs` has their ids at the two builds."""
    steps = _steps(conversation, red, green)
    return {name for name, ends in blobs.items() if _leads(steps.get(name, []), *ends)}


def _steps(conversation: Conversation, red: str, green: str) -> dict[str, list[tuple[str, str]]]:
    """Return each file's versions before and after each call that changed it, in order."""
    ids = [record["id"] for record in conversation.records]
    started: dict[str, dict[str, str]] = {}  # by the call's id, which OpenCode does not give
    steps: dict[str, list[tuple[str, str]]] = {}
    for record in conversation.records[ids.index(red) : ids.index(green)]:
        if record["kind"] != "versions":
            continue
        before = started.setdefault(record["call"], {})
        if record["when"] == "before":
            before.update(record["files"])
            continue
        for name, after in record["files"].items():
            # An edit has changed its file. A command has only if the file was seen to differ.
            old = before.pop(name, UNKNOWN if record["edit"] else after)
            if old != after:
                steps.setdefault(name, []).append((old, after))
    return steps


def _leads(steps: list[tuple[str, str]], start: str, end: str) -> bool:
    """Whether the steps lead from one version to the other. Edits side by side may overlap."""
    known = {start, UNKNOWN, *(after for _, after in steps)}
    return bool(steps) and all(before in known for before, _ in steps) and end in known


def _named(payload: Record, project: str, *, is_edit: bool) -> set[str]:
    from reflexion.hosts.hooks.touched_files import edited_by

    given = payload["tool_input"]
    if is_edit:
        return {path_within(name, payload["cwd"], project) for name in edited_by(given)} - {""}
    words = list(dict.fromkeys(re.findall(_PATH, given["command"][:MAX_COMMAND_CHARS])))[:MAX_NAMES]
    start = folder_of(payload)
    entered = re.findall(rf"\bcd +({_PATH})", given["command"][:MAX_COMMAND_CHARS])[:1]
    folders = [start, *(os.path.join(start, folder) for folder in entered)]
    paths = [os.path.join(folder, word) for folder in folders for word in words]
    # A word with a dot may name a file that the command is about to make, or has just removed.
    files = [path for path in paths if "." in os.path.basename(path) or os.path.isfile(path)]
    return {path_within(path, project, project) for path in files if not os.path.isdir(path)} - {""}


def _version(path: str) -> str:
    """Return the id that git gives the file's content."""
    if not os.path.isfile(path) or os.path.getsize(path) > MAX_FILE_BYTES:
        return ABSENT
    from hashlib import sha1

    with open(path, "rb") as file:
        content = file.read()
    return sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
