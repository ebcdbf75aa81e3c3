"""Reads a host's account of a tool call: how a command ended, or which lines an edit would add."""

from __future__ import annotations

import os

from reflexion.hosts import module_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Line = tuple[str, int, str]

SHELLS = ("bash", "shell")
EDITORS = ("edit", "multiedit", "write", "notebookedit", "apply_patch", "patch")
MAX_FILE_BYTES = 5 << 20
TIMED_OUT = 124  # the exit status of `timeout`
_FILE_KEYS = ("file_path", "filePath", "path", "notebook_path")


def ending(host: str, payload: dict[str, Any]) -> tuple[int | None, str] | None:
    """Return a command's exit status, if the host tells it, and its output. None if it runs on.

    One that outlasts its timeout has failed, with the status that `timeout` gives.
    """
    response = payload.get("tool_response") or {}
    fields = response if isinstance(response, dict) else {"output": str(response)}
    if _unfinished(payload, fields):
        return None
    status, output = fields.get("exit_code"), fields.get("output") or ""
    if isinstance(status, int):
        return status, output
    ended: tuple[int | None, str] | None = module_of(speaker(host, payload), "events").ending(
        payload
    )
    return ended


def speaker(host: str, payload: dict[str, Any]) -> str:
    """Return the host that really calls. Codex can load the Claude Code plugin too."""
    is_codex = "turn_id" in payload or isinstance(payload.get("tool_response"), str)
    return "codex" if host == "claude" and is_codex else host


def _unfinished(payload: dict[str, Any], response: dict[str, Any]) -> bool:
    given = payload["tool_input"]
    in_background = given.get("run_in_background") or given.get("background")
    interrupted = response.get("interrupted") or payload.get("is_interrupt")
    return bool(in_background or interrupted)


def added_lines(given: dict[str, Any], folder: str, project: str) -> list[Line]:
    """The lines that an edit would add to the project's files."""
    name = file_named(given)
    if not name:
        lines = list(_patched(patch_in(given)))
    elif path_within(name, folder, project):
        lines = list(_edited(name, given, os.path.join(folder, name)))
    else:
        return []
    places = {path: path_within(path, folder, project) for path in {path for path, _, _ in lines}}
    return [(places[path], number, text) for path, number, text in lines if places[path]]


def folder_of(payload: dict[str, Any]) -> str:
    """Return where a shell command runs."""
    workdir = payload["tool_input"].get("workdir") or ""
    return os.path.normpath(os.path.join(payload["cwd"], workdir))


def file_named(given: dict[str, Any]) -> str:
    """Return the file that a tool's arguments name, or "" for a patch."""
    return next((str(given[key]) for key in _FILE_KEYS if given.get(key)), "")


def patch_in(given: dict[str, Any]) -> str:
    return str(given.get("patchText") or given.get("command") or "")


def path_within(name: str, folder: str, project: str) -> str:
    """Return the file's path from the project's folder, or "" if it lies outside."""
    path = os.path.realpath(os.path.join(folder, name))
    return path[len(project) + 1 :] if path.startswith(f"{project}/") else ""


def _edited(name: str, given: dict[str, Any], path: str) -> Iterator[Line]:
    before = ""
    if os.path.isfile(path) and os.path.getsize(path) <= MAX_FILE_BYTES:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            before = file.read()
    if "new_source" in given:  # a notebook's cell
        before = ""
    after = given.get("content", given.get("new_source", before))
    for edit in given.get("edits") or [given]:
        old = edit.get("old_string") or edit.get("oldString") or ""
        new = edit.get("new_string") or edit.get("newString") or ""
        if old and old in after:  # so that a guard sees whole lines, with their waivers
            everywhere = edit.get("replace_all") or edit.get("replaceAll")
            after = after.replace(old, new, -1 if everywhere else 1)
        elif new:  # the host matches more loosely, so only the new text can be checked
            before = f"{before}\n{old}"
            after = f"{after}\n{new}" if after else new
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
