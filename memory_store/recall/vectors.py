"""The lessons' vectors, kept for the user by content. No checkout embeds a text a second time."""

import hashlib
import re
import sqlite3
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from memory_store.lesson import Lesson
from memory_store.recall.embedding import Embedder, LessonVectors
from memory_store.recall.query import error_text, lesson_text
from memory_store.root import cache_folder

FORMAT = 1  # raise it when the embedded texts change
MAX_LESSONS = 50_000  # about 200 MB. The oldest go first
WAIT_SECONDS = 60
_SCHEMA = """
PRAGMA cache_size = -500;
CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, wording BLOB, evidence BLOB);
"""
_TRIM = "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?"


class VectorCache:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._path = Path(cache_folder(), "vectors", f"{folder_name(embedder.name)}.sqlite3")
        self._db: sqlite3.Connection | None = None

    def of(self, lessons: Sequence[Lesson], digests: Sequence[bytes]) -> list[LessonVectors]:
        """Return the lessons' vectors. Those that are missing are embedded."""
        db = self._db = self._db or self._open()
        marks = ",".join("?" for _ in digests)
        rows = db.execute(f"SELECT * FROM vectors WHERE digest IN ({marks})", digests)
        known = {digest: (wording, evidence) for digest, wording, evidence in rows}
        missing = {x: one for x, one in zip(digests, lessons, strict=True) if x not in known}
        if missing:
            new = self._embedded(missing)
            with db:
                rows_to_add = [(digest, *blobs) for digest, blobs in new.items()]
                db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows_to_add)
                db.execute(_TRIM, [MAX_LESSONS])
            known |= new
        return [_from_blobs(*known[digest]) for digest in digests]

    def discard(self) -> None:
        self.close()
        self._path.unlink(missing_ok=True)

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def _open(self) -> sqlite3.Connection:
        self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
        db = sqlite3.connect(self._path, WAIT_SECONDS, check_same_thread=False)
        db.executescript(_SCHEMA)
        return db

    def _embedded(self, lessons: dict[bytes, Lesson]) -> dict[bytes, tuple[bytes, bytes | None]]:
        texts = {
            digest: (lesson_text(lesson), error_text(lesson.failure.splitlines()))
            for digest, lesson in lessons.items()
        }
        distinct = sorted({text for pair in texts.values() for text in pair if text})
        blobs = dict(zip(distinct, map(bytes, self._embedder.encode(distinct)), strict=True))
        return {
            x: (blobs[wording], blobs.get(evidence)) for x, (wording, evidence) in texts.items()
        }


def digest_of(lesson: Lesson) -> bytes:
    return _hash(f"{lesson_text(lesson)}\n{lesson.fields.get('evidence', '')}")


def folder_name(model: str) -> str:
    """Return a name that a person can read, with a hash that keeps two models apart."""
    readable = re.sub(r"\W+", "-", model)[-40:]
    return f"{readable}-{_hash(model).hex()[:6]}"


def _from_blobs(wording: bytes, evidence: bytes | None) -> LessonVectors:
    return LessonVectors(
        wording=np.frombuffer(wording, np.float32),
        evidence=np.frombuffer(evidence, np.float32) if evidence else None,
    )


def _hash(text: str) -> bytes:
    return hashlib.blake2b(f"{FORMAT} {text}".encode(), digest_size=12).digest()
