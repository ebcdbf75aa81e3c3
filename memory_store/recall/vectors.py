"""The lessons' vectors, kept for the user by content. No checkout embeds a lesson a second time."""

import hashlib
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from memory_store.errors import Unavailable
from memory_store.lesson import Lesson
from memory_store.recall.embedding import Embedder, LessonVectors, Vectors
from memory_store.recall.query import error_text, lesson_text
from memory_store.root import cache_folder

FORMAT = 1  # raise it when the embedded texts change
MAX_LESSONS = 50_000  # about 200 MB. The oldest go first
BATCH = 250
WAIT_SECONDS = 60
_SCHEMA = """
PRAGMA cache_size = -500;
CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, wording BLOB, evidence BLOB);
"""
_TRIM = "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?"

Progress = Callable[[str], None]
Blobs = tuple[bytes, bytes | None]  # a lesson's wording and its evidence


class VectorCache:
    def __init__(self, embedder: Embedder) -> None:
        self.embedder = embedder
        self._path = Path(cache_folder(), "vectors", f"{folder_name(embedder.name)}.sqlite3")
        self._db: sqlite3.Connection | None = None
        self._searched: Sequence[Lesson] = ()
        self._matrix: Vectors = np.empty(0, np.float32)  # their vectors, one in each row
        self._owners: list[Lesson] = []  # of each row

    def of(self, lessons: Sequence[Lesson], progress: Progress) -> list[LessonVectors]:
        """Return the lessons' vectors. Those that are missing are embedded."""
        return [_from_blobs(*pair) for pair in self._blobs(lessons, progress)]

    def nearest(
        self, lessons: Sequence[Lesson], vector: Vectors, count: int, progress: Progress
    ) -> list[Lesson]:
        """Return the lessons behind the `count` nearest vectors, by comparing every one."""
        if lessons is not self._searched:
            pairs = zip(lessons, self._blobs(lessons, progress), strict=True)
            rows = [(lesson, blob) for lesson, pair in pairs for blob in pair if blob]
            joined = np.frombuffer(b"".join([blob for _, blob in rows]), np.float32)
            self._matrix = joined.reshape(len(rows), len(vector))
            self._owners = [lesson for lesson, _ in rows]
            self._searched = lessons
        cosines = np.vecdot(self._matrix, vector)  # `@` leaves threads spinning on every core
        return [self._owners[row] for row in (-cosines).argsort()[:count]]

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def _blobs(self, lessons: Sequence[Lesson], progress: Progress) -> list[Blobs]:
        for _attempt in range(2):
            try:
                return self._read_or_embed(lessons, progress)
            except sqlite3.DatabaseError as error:
                cause = str(error)
                self.close()
                if type(error) is sqlite3.DatabaseError:  # it is damaged, not busy
                    self._path.unlink(missing_ok=True)
        raise Unavailable(f"The vectors in {self._path} cannot be kept ({cause}). Check the disk.")

    def _read_or_embed(self, lessons: Sequence[Lesson], progress: Progress) -> list[Blobs]:
        db = self._db = self._db or self._open()
        known: dict[int, Blobs] = {}
        for batch in in_batches(lessons):
            marks = ",".join("?" for _ in batch)
            digests = [lesson.digest for lesson in batch]
            rows = db.execute(f"SELECT * FROM vectors WHERE digest IN ({marks})", digests)
            known.update({digest: (wording, evidence) for digest, wording, evidence in rows})
        for batch in in_batches([one for one in lessons if one.digest not in known], progress):
            new = self._embedded(batch)
            with db:
                rows_to_add = [(digest, *blobs) for digest, blobs in new.items()]
                db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows_to_add)
                db.execute(_TRIM, [MAX_LESSONS])
            known |= new
        return [known[lesson.digest] for lesson in lessons]

    def _open(self) -> sqlite3.Connection:
        self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
        db = sqlite3.connect(self._path, WAIT_SECONDS, check_same_thread=False)
        db.executescript(_SCHEMA)
        return db

    def _embedded(self, lessons: Sequence[Lesson]) -> dict[int, Blobs]:
        texts = {
            lesson.digest: (lesson_text(lesson), error_text(lesson.failure.splitlines()))
            for lesson in lessons
        }
        distinct = sorted({text for pair in texts.values() for text in pair if text})
        blobs = dict(zip(distinct, map(bytes, self.embedder.encode(distinct)), strict=True))
        return {
            x: (blobs[wording], blobs.get(evidence)) for x, (wording, evidence) in texts.items()
        }


def in_batches(
    lessons: Sequence[Lesson], progress: Progress | None = None
) -> Iterator[Sequence[Lesson]]:
    for start in range(0, len(lessons), BATCH):
        if progress and len(lessons) > BATCH:
            progress(f"Indexing lessons: {start:,} of {len(lessons):,}")
        yield lessons[start : start + BATCH]


def folder_name(model: str) -> str:
    """Return a name that a person can read, with a hash that keeps two models apart."""
    readable = re.sub(r"\W+", "-", model)[-40:]
    hashed = hashlib.blake2b(f"{FORMAT} {model}".encode(), digest_size=12)
    return f"{readable}-{hashed.hexdigest()[:6]}"


def _from_blobs(wording: bytes, evidence: bytes | None) -> LessonVectors:
    return LessonVectors(
        wording=np.frombuffer(wording, np.float32),
        evidence=np.frombuffer(evidence, np.float32) if evidence else None,
    )
