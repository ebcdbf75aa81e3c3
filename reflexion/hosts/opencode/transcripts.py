"""Reads OpenCode's conversations from its database, in the tables of 1.x and of 2.x."""

import json
import os
import sqlite3
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from crew.history.events import (
    CHANGE,
    MALFORMED,
    Event,
    Prompt,
    Skipped,
    Transcript,
    command,
    edit_of,
    text_of,
)
from crew.history.places import Place, Places
from reflexion.hosts import HOST_NAMES
from reflexion.hosts.hooks.tool_calls import EDITORS, SHELLS, TIMED_OUT
from reflexion.hosts.opencode.database import read_only
from reflexion.hosts.transcripts.json_lines import MAX_LINE_CHARS, folder_from

_MAY_EDIT = (*EDITORS, "task", "subagent")
_NOT_TYPED = ("synthetic", "ignored")
_BEFORE_A_REFUSAL = "with the following feedback: "


class _Session(NamedTuple):
    id: str
    parent: str | None
    updated: object
    place: Place


def transcripts(places: Places, skipped: Skipped, stack: ExitStack) -> list[Transcript]:
    """Return this project's conversations. Their databases stay open until `stack` closes."""
    folder = folder_from("XDG_DATA_HOME", "~/.local/share") / "opencode"
    found: list[Transcript] = []
    for path in sorted(filter(os.path.isfile, folder.glob("opencode*.db"))):
        try:
            found += _in_database(stack.enter_context(read_only(path)), places, skipped)
        except (sqlite3.Error, OSError) as error:
            skipped.notes.append(f"{path} cannot be read: {error}.")
    return found


def _in_database(
    database: sqlite3.Connection, places: Places, skipped: Skipped
) -> list[Transcript]:
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    readers = {table: reader for table, reader in _READERS.items() if table in tables}
    if not readers:
        raise sqlite3.DatabaseError("it has no table of sessions")
    found: list[Transcript] = []
    for table, reader in readers.items():
        rows = database.execute(f"SELECT id, parent_id, time_updated, directory FROM {table}")
        for id, parent, updated, folder in rows:
            try:
                place = places.of(folder)
            except MALFORMED:
                skipped.broken += 1
                continue
            if place:
                found.append(
                    reader(database, _Session(id, parent, updated, place), places, skipped)
                )
    return found


class _OpenCodeTranscript(Transcript):
    host = HOST_NAMES["opencode"]
    query = ""  # for a session's rows, in order: what kind each is, and its JSON

    def __init__(
        self, database: sqlite3.Connection, session: _Session, places: Places, skipped: Skipped
    ) -> None:
        self._database = database
        self._session = session
        self._places = places
        self._skipped = skipped
        self.changed = self.seconds(session.updated)
        self.of_subagent = bool(session.parent)

    @abstractmethod
    def events_in(self, kind: Any, data: Any) -> Sequence[Event] | None:
        """Return what one row tells, or None if it is of an unknown kind."""

    def events(self) -> Iterator[Event]:
        try:
            for kind, data in self._database.execute(self.query, [self._session.id]):
                yield from self._counted(kind, data)
        except sqlite3.Error as error:
            self._skipped.notes.append(f"An OpenCode conversation cannot be read: {error}.")

    def _counted(self, kind: Any, data: Any) -> Sequence[Event]:
        try:
            if len(data) > MAX_LINE_CHARS:
                raise ValueError("too long")
            events = self.events_in(kind, json.loads(data))
        except MALFORMED:
            self._skipped.broken += 1
            return []
        if events is None:
            self._skipped.unknown += 1
        return events or []

    def _prompt(self, created: object, text: object) -> list[Event]:
        if self.of_subagent:
            return []
        # A fork gives its copies new ids, so only their times tell that they are copies.
        return [Prompt("", self.seconds(created), self._session.place, text_of(text))]

    def _tool(self, name: str, state: Any, began: object, ended: object) -> list[Event]:
        at = self.seconds(ended)
        error = state.get("error") or ""
        error = error if isinstance(error, str) else error.get("message", "")
        if words := error.partition(_BEFORE_A_REFUSAL)[2]:
            return [Prompt("", at, self._session.place, words, "refusal")]
        if name not in SHELLS:
            given = state.get("input") or {}
            return [edit_of(given.get("filePath"), given.get("path"))] if name in _MAY_EDIT else []
        given, details = state["input"], state.get("metadata") or {}
        if "exit" not in details:  # it was refused, or it runs on
            return [] if state.get("status") == "error" else [CHANGE]
        status = TIMED_OUT if details["exit"] is None else details["exit"]
        place: Place | None = self._session.place
        if folder := given.get("workdir"):
            place = self._places.of(os.path.join(self._session.place.folder, folder))
        # In 2.x the first block is the output, and a second one states the exit status.
        output = state["output"] if "output" in state else text_of(state["content"][:1])
        span = (self.seconds(began or ended), at)
        return [command("", span, place, given["command"], status, output)]


class _Version1(_OpenCodeTranscript):
    # The kind of a part is when the person sent its message, or null if the agent did.
    query = """
        SELECT
            CASE WHEN json_valid(message.data) THEN
                CASE json_extract(message.data, '$.role') WHEN 'user' THEN
                    coalesce(json_extract(message.data, '$.time.created'), message.time_created)
                END
            END,
            part.data
        FROM message JOIN part ON part.message_id = message.id
        WHERE message.session_id = ?
        ORDER BY message.time_created, message.id, part.id
    """

    def events_in(self, kind: Any, data: Any) -> Sequence[Event] | None:
        if data["type"] == "tool":
            state = data["state"]
            times = state.get("time", {})
            return self._tool(data["tool"], state, times.get("start"), times.get("end"))
        if data["type"] != "text":
            return None
        if kind is None or any(map(data.get, _NOT_TYPED)):
            return []
        return self._prompt(kind, data["text"])


class _Version2(_OpenCodeTranscript):
    query = "SELECT type, data FROM session_message WHERE session_id = ? ORDER BY seq"

    def events_in(self, kind: Any, data: Any) -> Sequence[Event] | None:
        if kind == "user":
            return self._prompt(data.get("time", {}).get("created"), data["text"])
        if kind != "assistant":
            return None
        events: list[Event] = []
        for entry in data["content"]:
            if entry["type"] == "tool":
                times = entry.get("time", {})
                began, ended = times.get("created"), times.get("completed")
                events += self._tool(entry["name"], entry["state"], began, ended)
        return events


_READERS: dict[str, type[_OpenCodeTranscript]] = {"session": _Version1, "session_v2": _Version2}
