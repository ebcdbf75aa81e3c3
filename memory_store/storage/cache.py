"""What is slow to work out from many lessons, kept for the next process. Any of it may be missing.

It lies in the user's cache, where no project can put anything. Only the same code reads it back.
"""

import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

from memory_store.errors import ReflexionError
from memory_store.files import write_atomic
from memory_store.lesson import Event, Lesson
from memory_store.root import cache_folder, code_stamp

MAX_FILES = 40  # the oldest go first
CHECKSUM_BYTES = 4
_CODE = code_stamp()  # taken now, since an upgrade may replace the files while this process runs
_KEPT = (  # with the properties that a query asks of every lesson
    *("id", "kind", "title", "fields"),
    *("status", "trusted", "active", "digest", "weight", "last_met", "plain_rule"),
)


class CacheFile:
    """`subject` names all that the content depends on, apart from our code."""

    def __init__(self, *subject: object) -> None:
        self._path = Path(cache_folder(), "lessons", sha256([ascii((_CODE, subject)).encode()]))

    def read(self) -> bytes:
        """Return what was written, or nothing if that is gone or damaged."""
        with suppress(OSError), self._path.open("rb") as file:
            checksum, content = file.read(CHECKSUM_BYTES), file.read()
            if checksum == _checksum(content):
                return content
        return b""

    def write(self, content: bytes) -> None:
        with suppress(ReflexionError, OSError):  # a cache that is read-only is only slower
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            write_atomic(self._path, _checksum(content) + content)
            for old in sorted(self._path.parent.iterdir(), key=os.path.getmtime)[:-MAX_FILES]:
                old.unlink()


class Parsed(NamedTuple):
    """Lessons, and the digest of the files that they were read from."""

    files: str
    lessons: list[Lesson]

    def as_json(self) -> bytes:
        import orjson

        return orjson.dumps([self.files, list(map(_row, self.lessons))])

    @classmethod
    def from_json(cls, content: bytes) -> "Parsed":
        import orjson

        files, rows = orjson.loads(content) if content else ("", [])
        return cls(files, list(map(_lesson, rows)))


def sha256(contents: Iterable[bytes]) -> str:
    import hashlib

    digests = [hashlib.sha256(content).digest() for content in contents]
    return hashlib.sha256(b"".join(digests)).hexdigest()


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(CHECKSUM_BYTES)


def _row(lesson: Lesson) -> list[object]:
    events = [(event.at, event.name, event.note) for event in lesson.events]
    return [events, lesson.globs, *(getattr(lesson, name) for name in _KEPT)]


def _lesson(row: list[Any]) -> Lesson:
    """Fill the object's own dictionary, where `cached_property` looks too."""
    events, globs, *kept = row
    lesson = object.__new__(Lesson)  # a frozen class's `__init__` is slow
    values = zip(_KEPT, kept, strict=True)
    vars(lesson).update(values, events=tuple(starmap(Event, events)), globs=tuple(globs))
    return lesson
