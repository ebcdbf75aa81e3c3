"""Reads Codex's transcripts, which it calls rollouts, and the notes in its own memory."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from crew.history.events import (
    CHANGE,
    Event,
    Prompt,
    Skipped,
    Transcript,
    command,
    edit_of,
    text_of,
)
from crew.history.places import Place, Places
from memory_store.storage.instruction_files import text_of as text_of_file
from reflexion.hosts import HOST_NAMES
from reflexion.hosts.codex import calls as codex_calls
from reflexion.hosts.transcripts.json_lines import (
    JsonLines,
    Note,
    OtherProject,
    files_in,
    folder_from,
)

_FOLDERS = ("sessions", "archived_sessions")
_MAY_EDIT = ("FileChange", "SubAgentActivity", "CollabAgentToolCall")


def transcripts(places: Places, skipped: Skipped, _: ExitStack) -> list[Transcript]:
    home = folder_from("CODEX_HOME", "~/.codex")
    paths = [path for name in _FOLDERS for path in files_in(home / name, "*.jsonl*")]
    if compressed := sum(path.suffix == ".zst" for path in paths):
        skipped.notes.append(
            f"Compressed Codex transcripts were skipped: {compressed} in {home}, of any project. "
            "`zstd -d` unpacks one."
        )
    found = [CodexTranscript(path, places, skipped) for path in paths if path.suffix == ".jsonl"]
    return [*found, *_notes(home, places)]


def _notes(home: Path, places: Places) -> Iterator[Note]:
    """Yield the items of each section that names this project. One file serves all projects."""
    for path in sorted(home.glob("memories*/MEMORY.md")):
        for section in re.split(r"(?m)^# ", text_of_file(str(path))):
            title = section.partition("\n")[0].strip()
            named = (root for root in places.roots if _names(section, root))
            if root := next(named, ""):
                for item in re.findall(r"(?m)^[-*] (.+)", section):
                    yield Note(CodexTranscript.host, path, title, root, item)


def _names(text: str, root: str) -> bool:
    return Place(root, root).without_root(text) != text


class CodexTranscript(JsonLines):
    host = HOST_NAMES["codex"]

    def __init__(self, path: Path, places: Places, skipped: Skipped) -> None:
        super().__init__(path, places, skipped)
        self._folder = ""
        self._calls: dict[str, Any] = {}  # the arguments of shell calls that wait for their output

    def events_in(self, record: Any) -> Sequence[Event] | None:
        kind = record["type"]
        if kind in ("session_meta", "turn_context"):
            self._follow(record["payload"])
            return []
        if kind == "event_msg":
            return self._event(record["payload"], record)
        if kind == "response_item":
            return self._raw_call(record["payload"], record)
        return None

    def _follow(self, settings: Any) -> None:
        """Note the working folder. The first one decides whose conversation this is."""
        place = self.places.of(settings["cwd"])
        if not self._folder:
            if not place:
                raise OtherProject
            source = settings.get("source")
            has_parent = isinstance(source, dict) and "subagent" in source
            self.of_subagent = has_parent or settings.get("thread_source") == "subagent"
        self._folder = settings["cwd"]

    def _place(self, folder: Any = None) -> Place | None:
        """Return the place of a command, whose own folder may be a path or a file address."""
        if not self._folder:
            raise ValueError("no folder is known")
        if not folder:
            return self.places.of(self._folder)
        if folder.startswith("file://"):
            return self.places.of(unquote(folder.removeprefix("file://")))
        return self.places.of(os.path.join(self._folder, folder))

    def _event(self, event: Any, record: Any) -> list[Event] | None:
        if event["type"] == "user_message":  # as older versions record a prompt
            return self._prompt("", self.time_of(record), event["message"])
        if event["type"] != "item_completed":
            return None
        item = event["item"]
        # A fork stamps its copies anew, and only this time stays.
        completed = event.get("completed_at_ms")
        at = self.seconds(completed) if completed else self.time_of(record)
        if item["type"] == "UserMessage":
            return self._prompt(str(item.get("id")), at, item["content"])
        if item["type"] == "CommandExecution":
            return self._command(item, at)
        return [edit_of(*item.get("changes") or ())] if item["type"] in _MAY_EDIT else None

    def _prompt(self, id: str, at: float, content: object) -> list[Event]:
        place = self._place()
        return [Prompt(id, at, place, text_of(content))] if place and not self.of_subagent else []

    def _command(self, item: Any, at: float) -> list[Event]:
        id, status = item.get("id"), item.get("exit_code")
        self._calls.pop(id, None)
        if item.get("status") == "declined":
            return []
        if status is None:  # it runs on
            return [CHANGE]
        place, output = self._place(item.get("cwd")), item.get("aggregated_output") or ""
        start = at - (item.get("duration") or {}).get("secs", 0)
        return [command(id, (start, at), place, _script(item["command"]), status, output)]

    def _raw_call(self, item: Any, record: Any) -> list[Event] | None:
        """Older versions record a command only as the model's call and the answer to it."""
        if item["type"] == "function_call" and item["name"] in codex_calls.SHELLS:
            self._calls[item["call_id"]] = item["arguments"]
            return []
        if item.get("name") in codex_calls.MAY_EDIT:
            return [CHANGE]
        if item["type"] != "function_call_output" or item["call_id"] not in self._calls:
            return None
        call = codex_calls.read(self._calls.pop(item["call_id"]), item["output"])
        script = _script(call.command)
        if call.status is None or script.startswith("apply_patch"):
            return [CHANGE]
        at, place = self.time_of(record), self._place(call.folder)
        return [command(item["call_id"], (at, at), place, script, call.status, call.output)]


def _script(given: Any) -> str:
    """Return the command as the agent typed it, without the shell that Codex puts in front."""
    match given:
        case str():
            return given
        case [_, "-c" | "-lc", str(script)] if given[0].endswith("sh"):
            return script
        case list():
            return shlex.join(given)
    raise TypeError("not a command")
