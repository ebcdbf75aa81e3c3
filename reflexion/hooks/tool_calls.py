"""Reads a host's account of a tool call: how a command ended, or which lines an edit would add."""

from __future__ import annotations

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Line = tuple[str, int, str]

SHELLS = ("bash", "shell")
EDITORS = ("edit", "multiedit", "write", "apply_patch", "patch")
MAX_FILE_BYTES = 5 << 20
_STATED_STATUS = r"(?m)^(?:Error: )?(?:Exit code:?|Process exited with code) (\d+)\s*$\n?"


def ending(host: str, payload: dict[str, Any]) -> tuple[int | None, str] | None:
    """A command's exit status, if the host tells it, and its output. None if it has not ended."""
    given, response = payload["tool_input"], payload.get("tool_response") or {}
    fields = response if isinstance(response, dict) else {"output": str(response)}
    unfinished = given.get("run_in_background") or given.get("background")
    if unfinished or fields.get("backgroundTaskId") or fields.get("interrupted"):
        return None
    if payload.get("is_interrupt"):
        return None
    failed = payload["hook_event_name"] == "PostToolUseFailure"
    texts = [payload.get("error"), *(fields.get(name) for name in ("output", "stdout", "stderr"))]
    output = "\n".join(text for text in texts if text and isinstance(text, str))
    if isinstance(status := fields.get("exit_code"), int):
        return status, output
    if host == "opencode":  # which gives no status after a timeout
        return 124, output
    if host == "claude" and not failed:
        return 0, output
    if stated := re.search(_STATED_STATUS, output[:300]):
        return int(stated[1]), output[: stated.start()] + output[stated.end() :]
    return (1 if failed else None), output


def added_lines(given: dict[str, Any], folder: str, project: str) -> list[Line]:
    """The lines that an edit would add to the project's files."""
    patch = given.get("patchText") or given.get("command")
    name = given.get("file_path") or given.get("filePath") or given.get("path")
    if not name:
        lines = list(_patched(patch or ""))
    elif _within(name, folder, project):
        lines = list(_edited(name, given, os.path.join(folder, name)))
    else:
        return []
    places = {path: _within(path, folder, project) for path in {line[0] for line in lines}}
    return [(places[path], number, text) for path, number, text in lines if places[path]]


def _within(name: str, folder: str, project: str) -> str:
    path = os.path.realpath(os.path.join(folder, name))
    return path[len(project) + 1 :] if path.startswith(f"{project}/") else ""


def _edited(name: str, given: dict[str, Any], path: str) -> Iterator[Line]:
    before = ""
    if os.path.isfile(path) and os.path.getsize(path) <= MAX_FILE_BYTES:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            before = file.read()
    after = given.get("content", before)
    for edit in given.get("edits") or [given]:
        old = edit.get("old_string") or edit.get("oldString") or ""
        new = edit.get("new_string") or edit.get("newString") or ""
        if old and old in after:  # so that a guard sees whole lines, with their waivers
            everywhere = edit.get("replace_all") or edit.get("replaceAll")
            after = after.replace(old, new, -1 if everywhere else 1)
        elif new:
            before, after = f"{before}\n{old}", f"{after}\n{new}" if after else new
    from collections import Counter

    spare = Counter(text.strip() for text in before.split("\n"))
    for number, text in enumerate(after.split("\n"), 1):
        spare[text.strip()] -= 1
        if spare[text.strip()] < 0:
            yield name, number, text.removesuffix("\r")


def _patched(patch: str) -> Iterator[Line]:
    """The envelope of `apply_patch`, which has no line numbers."""
    name = ""
    for row in patch.split("\n"):
        if row.startswith(("*** Add File: ", "*** Update File: ", "*** Move to: ")):
            name = row.partition(": ")[2].strip()
        elif name and row.startswith("+"):
            yield name, 0, row[1:].removesuffix("\r")
