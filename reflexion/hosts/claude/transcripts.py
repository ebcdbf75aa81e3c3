"""Reads Claude Code's transcripts, and the notes in its own memory."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from crew.history.events import (
    CHANGE,
    Change,
    Event,
    Prompt,
    Skipped,
    Transcript,
    command,
    edit_of,
    text_of,
)
from crew.history.places import Place, Places
from memory_store.storage.importing.front_matter import without_front_matter
from memory_store.storage.instruction_files import text_of as text_of_file
from reflexion.hosts import HOST_NAMES
from reflexion.hosts.hooks.stated import is_typed
from reflexion.hosts.transcripts.json_lines import (
    JsonLines,
    Note,
    OtherProject,
    files_in,
    folder_from,
)

# A subagent's edits are in a transcript of its own.
_MAY_EDIT = frozenset(("Edit", "MultiEdit", "Write", "NotebookEdit", "Agent", "Task"))
_BEFORE_A_REFUSAL = "the user said:\n"
_NOTE_ON_OTHER_THINGS = r"(?mi)^\s*type:\s*(?:user|reference)\b"
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (\d+)\n?")


class _Started(NamedTuple):
    command: object
    place: Place | None
    at: float


def transcripts(places: Places, skipped: Skipped, _: ExitStack) -> list[Transcript]:
    """Return every transcript. A folder's name cannot tell /a/shop/old from /a/shop-old."""
    folder = folder_from("CLAUDE_CONFIG_DIR", "~/.claude") / "projects"
    found = [ClaudeTranscript(path, places, skipped) for path in files_in(folder, "*.jsonl")]
    return [*found, *_notes(folder, places)]


def _notes(projects: Path, places: Places) -> Iterator[Note]:
    for root in places.roots:
        for path in files_in(projects / re.sub(r"[^A-Za-z0-9]", "-", root) / "memory", "*.md"):
            text = text_of_file(str(path))
            if path.name != "MEMORY.md" and not re.search(_NOTE_ON_OTHER_THINGS, text):
                yield Note(ClaudeTranscript.host, path, "", root, without_front_matter(text))


class ClaudeTranscript(JsonLines):
    host = HOST_NAMES["claude"]

    def __init__(self, path: Path, places: Places, skipped: Skipped) -> None:
        super().__init__(path, places, skipped)
        self._is_filed_as_subagent = path.parent.name == "subagents"
        self._folder = ""
        self._place: Place | None = None
        self._commands: dict[str, _Started] = {}  # these two wait for their results
        self._edits: dict[str, Change] = {}

    def events_in(self, record: Any) -> Sequence[Event] | None:
        kind = record["type"]
        if kind == "assistant":
            self._follow(record)
            return self._calls(record["message"]["content"], record)
        if kind == "user":
            self._follow(record)
            content = record["message"]["content"]
            results = [] if isinstance(content, str) else _blocks(content, "tool_result")
            if results:
                return [event for block in results for event in self._ended(block, record)]
            return self._prompt(record, record, content)
        if kind == "attachment" and record["attachment"]["type"] == "queued_command":
            self._follow(record)  # a prompt that was typed while the agent worked
            return self._prompt(record, record["attachment"], record["attachment"]["prompt"])
        return None

    def _follow(self, record: Any) -> None:
        """Note the working folder. The first one decides whose conversation this is."""
        self.of_subagent = self._is_filed_as_subagent or bool(record.get("isSidechain"))
        folder = record.get("cwd") or self._folder
        if not folder:
            raise ValueError("no folder is known")
        if folder == self._folder:
            return
        self._place = self.places.of(folder)
        if not (self._folder or self._place):
            raise OtherProject
        self._folder = folder

    def _calls(self, content: Any, record: Any) -> list[Event]:
        events: list[Event] = []
        for call in [] if isinstance(content, str) else _blocks(content, "tool_use"):
            if call["name"] == "Bash" and not call["input"].get("run_in_background"):
                text = call["input"]["command"]
                self._commands[call["id"]] = _Started(text, self._place, self.time_of(record))
            elif call["name"] == "Bash" or call["name"] in _MAY_EDIT:
                # Calls may run side by side, so it counts at its start and at its end.
                self._edits[call["id"]] = edit_of(call["input"].get("file_path"))
                events.append(CHANGE)
        return events

    def _ended(self, result: Any, record: Any) -> list[Event]:
        id = result["tool_use_id"]
        started = self._commands.pop(id, None)
        if result.get("is_error") and (refusal := self._refusal(result, record)):
            return refusal
        if not started:
            return [self._edits.pop(id)] if id in self._edits else []
        details = record.get("toolUseResult")
        if not isinstance(details, dict):
            details = {}
        if details.get("interrupted") or details.get("backgroundTaskId"):
            return [CHANGE]
        output = text_of(result.get("content", ""))
        status = 1 if details.get("hiddenRunFailure") else 0
        if result.get("is_error"):
            stated = _EXIT_CODE.match(output)
            if not stated:  # a person or a hook has refused it
                return []
            status, output = int(stated[1]), output[stated.end() :]
        span = (started.at, self.time_of(record))
        return [command(id, span, started.place, started.command, status, output)]

    def _refusal(self, result: Any, record: Any) -> list[Event]:
        """Return what the person said on rejecting the call."""
        text = text_of(result.get("content", ""))
        _, _, words = ("" if _EXIT_CODE.match(text) else text).partition(_BEFORE_A_REFUSAL)
        if not (words and self._place):
            return []
        return [Prompt(result["tool_use_id"], self.time_of(record), self._place, words, "refusal")]

    def _prompt(self, record: Any, message: Any, content: object) -> list[Event]:
        if self.of_subagent or not (self._place and is_typed(record) and is_typed(message)):
            return []
        id = str(record.get("uuid"))
        return [Prompt(id, self.time_of(record), self._place, text_of(content))]


def _blocks(content: Any, kind: str) -> list[Any]:
    return [block for block in content if block["type"] == kind]
