"""This machine's copy of the team's lessons. Recall reads it, and so needs no server.

All the user's projects share it. The file is one line of JSON, and then each lesson's vectors, so
that a cold hook can read it without numpy.
"""

import json
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memory_store.config import UserConfig
from memory_store.files import write_atomic
from memory_store.lesson import TEAM, Event, Lesson
from memory_store.root import data_folder
from memory_store.storage.personal import PRIVATE_FOLDER_MODE

FORMAT = 1
MAX_LESSONS = 10_000
FETCH_SECONDS = 20  # between two fetches that nobody has asked for


class Copied(NamedTuple):
    key: str  # its project's name, a slash and its id
    digest: str  # of its document on the server
    lesson: Lesson
    vectors: bytes  # 32-bit floats: its wording's, then its evidence's or the wording's again

    @property
    def project(self) -> str:
        return self.key.rpartition("/")[0]


def team_origin(key: str) -> str:
    project, _, _ = key.rpartition("/")
    return f"{TEAM}: {project}"


class TeamCopy:
    def __init__(self, config: UserConfig) -> None:
        source = (FORMAT, config.chroma_url, config.chroma_tenant, config.chroma_database)
        name = zlib.crc32(ascii((source, config.embedder)).encode())
        self.path = Path(data_folder(), "team", f"{name:08x}.lessons")
        self._version: tuple[int, ...] = ()
        self._entries: list[Copied] = []

    def entries(self) -> list[Copied]:
        """Return what the file holds now. It is the same list object until the file changes.

        A missing or damaged file holds nothing, and the next fetch replaces it.
        """
        try:
            found = self.path.stat()
            version = (found.st_ino, found.st_mtime_ns, found.st_size)
            if version != self._version:
                self._entries = _parse(self.path.read_bytes(), self._entries)
                self._version = version
        except (OSError, ValueError, TypeError):
            self._version = ()
            if self._entries:
                self._entries = []
        return self._entries

    def save(self, entries: Sequence[Copied]) -> None:
        self._make_folder()
        if entries != self.entries() or not self._version:
            header = json.dumps([_row(entry) for entry in entries]).encode()
            write_atomic(self.path, b"".join([header, b"\n", *(one.vectors for one in entries)]))
        self.path.with_suffix(".fetched").touch()

    def fetched_at(self) -> float | None:
        """Return when the copy was last known to match the server, or None if it never was."""
        with suppress(OSError):
            return self.path.with_suffix(".fetched").stat().st_mtime
        return None

    def take_turn(self, every_seconds: float) -> bool:
        """Whether it is the caller's turn to fetch. All the user's processes share the turns."""
        stamp = self.path.with_suffix(".tried")
        with suppress(FileNotFoundError):
            if 0 <= time.time() - stamp.stat().st_mtime < every_seconds:
                return False
        self._make_folder()
        stamp.touch()
        return True

    def _make_folder(self) -> None:
        self.path.parent.mkdir(PRIVATE_FOLDER_MODE, parents=True, exist_ok=True)


def _row(entry: Copied) -> list[object]:
    lesson = entry.lesson
    events = [event.name for event in lesson.events]
    return [entry.key, entry.digest, lesson.kind, lesson.title, lesson.fields, events]


def _parse(content: bytes, earlier: Sequence[Copied]) -> list[Copied]:
    """Return the file's entries. Unchanged ones are reused, so that they are not indexed again."""
    header, _, vectors = content.partition(b"\n")
    rows = json.loads(header)
    if not rows:
        return []
    size, left_over = divmod(len(vectors), len(rows))
    if left_over or not size:
        raise ValueError("the vectors are cut short")
    known = {(entry.key, entry.digest): entry.lesson for entry in earlier}
    entries = []
    for number, (key, digest, kind, title, fields, names) in enumerate(rows):
        lesson = known.get((key, digest))
        if not lesson:
            events = tuple(Event("", name, "") for name in names)
            lesson = Lesson(key.rpartition("/")[2], kind, title, fields, events, team_origin(key))
        entries.append(Copied(key, digest, lesson, vectors[number * size : (number + 1) * size]))
    return entries
