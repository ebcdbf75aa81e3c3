"""The files in which a host keeps the past: transcripts of JSON lines, and notes."""

import json
import os
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import orjson

from crew.history.events import LAST_SECOND, MALFORMED, Event, Prompt, Skipped, Transcript
from crew.history.places import Place, Places

MAX_LINE_CHARS = 16_000_000  # a longer record is skipped, which bounds the memory


class OtherProject(Exception):
    """The conversation started in a folder that is not this project's."""


class JsonLines(Transcript):
    def __init__(self, path: Path, places: Places, skipped: Skipped) -> None:
        self.path = path
        self.places = places
        self.skipped = skipped
        self.changed = os.path.getmtime(path)

    @abstractmethod
    def events_in(self, record: Any) -> Sequence[Event] | None:
        """Return what one record tells, or None if it is of an unknown kind."""

    def events(self) -> Iterator[Event]:
        try:
            with self.path.open(encoding="utf-8-sig", errors="replace") as file:
                yield from self._read(file)
        except OtherProject:
            return
        except OSError as error:
            self.skipped.notes.append(f"{self.path} cannot be read: {error.strerror}.")

    def _read(self, file: IO[str]) -> Iterator[Event]:
        while line := file.readline(MAX_LINE_CHARS):
            if len(line) == MAX_LINE_CHARS and not line.endswith("\n"):
                _skip_rest_of_line(file)
                self.skipped.broken += 1
                continue
            if line.isspace():
                continue
            try:
                events = self.events_in(_decode(line))
            except MALFORMED:
                self.skipped.broken += 1
                continue
            if events is None:
                self.skipped.unknown += 1
            else:
                yield from events

    def time_of(self, record: Any) -> float:
        try:
            seconds = datetime.fromisoformat(record["timestamp"]).timestamp()
        except (*MALFORMED, OverflowError):
            return self.changed
        return seconds if 0 < seconds < LAST_SECOND else self.changed


class Note(Transcript):
    """A note in the host's own memory. The host rewrites these, so they are only read."""

    def __init__(self, host: str, path: Path, section: str, root: str, text: str) -> None:
        self.host = host
        self.changed = os.path.getmtime(path)
        name = f"{path.name} {section}".strip()
        self._note = Prompt(name, self.changed, Place(root, root), text, "note")

    def events(self) -> Iterator[Event]:
        yield self._note


def _decode(line: str) -> Any:
    try:
        return orjson.loads(line)
    except ValueError:  # it refuses half of a character, which a host leaves where it cuts a text
        return json.loads(line, strict=False)


def _skip_rest_of_line(file: IO[str]) -> None:
    while piece := file.readline(MAX_LINE_CHARS):
        if piece.endswith("\n"):
            return


def files_in(folder: Path, pattern: str) -> list[Path]:
    """Return the regular files that match, at any depth."""
    return sorted(path for path in folder.rglob(pattern) if os.path.isfile(path))


def folder_from(variable: str, default: str) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable, "").strip() or default))
