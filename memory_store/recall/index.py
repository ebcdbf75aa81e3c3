"""Keeps Chroma in step with the lessons, and searches it. Everything here can be rebuilt.

Each lesson has a vector for its wording and one for its evidence.
"""

import shutil
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from threading import RLock
from typing import TypeVar

import numpy as np
from filelock import FileLock, Timeout

from memory_store.errors import Unavailable
from memory_store.lesson import Lesson
from memory_store.project import local_dir
from memory_store.recall.embedding import Embedder, Vectors
from memory_store.recall.mirror import Mirror
from memory_store.recall.query import VECTORS_A_LESSON
from memory_store.recall.vectors import BATCH, Progress, VectorCache, folder_name, in_batches

EVIDENCE_SUFFIX = ":evidence"  # Chroma has a record under a lesson's id, and one under id + this
QUIET_WAIT_SECONDS = 3  # a longer wait for another process is announced
MAX_CAUSE_CHARS = 200
SCHEMA = """
PRAGMA cache_size = -500;
CREATE TABLE IF NOT EXISTS mirrored (id TEXT PRIMARY KEY, digest BLOB) WITHOUT ROWID;
"""
T = TypeVar("T")


@cache
def index_of(project: Path, embedder: Embedder) -> "Index":
    """Return this process's only Index for the project.

    Chroma reuses one client per folder, so a second Index could be handed a stale one.
    """
    return Index(project, embedder)


class Index:
    def __init__(self, project: Path, embedder: Embedder) -> None:
        self.project = project
        self.folder = local_dir(project) / "index" / folder_name(embedder.name)
        self._mirror = Mirror(self.folder / "chroma")
        self._vectors = VectorCache(embedder)
        self._db: sqlite3.Connection | None = None
        self._thread_lock = RLock()
        self._process_lock = FileLock(local_dir(project) / "index.lock", thread_local=False)
        self._held: dict[str, int] = {}  # the digest of each lesson that Chroma holds
        self._wanted: dict[str, Lesson] = {}  # what Chroma should hold
        self._synced: Sequence[Lesson] | None = None

    def nearest(
        self, lessons: Sequence[Lesson], vector: Vectors, count: int, progress: Progress
    ) -> list[Lesson]:
        """Return the lessons behind the `count` nearest vectors."""

        def work() -> list[Lesson]:
            records = self._mirror.nearest(vector, count)
            return [self._wanted[record.removesuffix(EVIDENCE_SUFFIX)] for record in records]

        return self._with_synced_index(lessons, progress, work)

    def unreachable(self, lessons: Sequence[Lesson], progress: Progress) -> list[Lesson]:
        """Return the lessons that even a search for every record does not return."""

        def work() -> list[Lesson]:
            [first] = self._vectors.of(lessons[:1], progress)
            found = set(self._mirror.nearest(first.wording, VECTORS_A_LESSON * len(lessons)))
            return [lesson for lesson in lessons if lesson.id not in found]

        return self._with_synced_index(lessons, progress, work)

    def discard(self) -> None:
        """Delete the index. The next search builds it again."""
        with self._locked(lambda _: None):
            self.close()
            shutil.rmtree(self.folder, ignore_errors=True)

    def close(self) -> None:
        with self._thread_lock:
            self._synced = None
            with suppress(Exception):
                self._mirror.close()
            if self._db:
                self._db.close()
            self._db = None
            self._vectors.close()
            self._wanted, self._held = {}, {}

    def _with_synced_index(
        self, lessons: Sequence[Lesson], progress: Progress, work: Callable[[], T]
    ) -> T:
        """Do `work` on an index that matches `lessons`. One that fails is rebuilt, once."""
        with self._locked(progress):
            for _attempt in range(2):
                try:
                    self._sync(lessons, progress)
                    return work()
                except (KeyboardInterrupt, SystemExit):
                    self.close()
                    raise
                except BaseException as error:  # a panic in Chroma's Rust is not an Exception
                    cause = f"{type(error).__name__}: {error}"[:MAX_CAUSE_CHARS]
                    self.discard()
        raise Unavailable(f"The index in {self.folder} cannot be built ({cause}). Check the disk.")

    @contextmanager
    def _locked(self, progress: Progress) -> Iterator[None]:
        with self._thread_lock:
            if not self.folder.exists():
                local_dir(self.project)  # someone deleted it, and its .gitignore with it
            try:
                self._process_lock.acquire(timeout=QUIET_WAIT_SECONDS, poll_interval=0.005)
            except Timeout:
                progress("Waiting for another process to finish indexing.")
                self._process_lock.acquire()
            try:
                yield
            finally:
                self._process_lock.release()

    def _sync(self, lessons: Sequence[Lesson], progress: Progress) -> None:
        if not self._mirror.current:
            self._open()
        if lessons is self._synced:
            return
        self._wanted = {lesson.id: lesson for lesson in lessons}
        new = [lesson for lesson in lessons if self._held.get(lesson.id) != lesson.digest]
        gone = list(self._held.keys() - self._wanted.keys())
        for start in range(0, len(gone), BATCH):
            self._remove(gone[start : start + BATCH])
        for batch in in_batches(new, progress):
            self._put(batch, progress)
        self._synced = lessons

    def _open(self) -> None:
        self.close()
        self.folder.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(self.folder / "vectors.sqlite3", check_same_thread=False)
        self._db.executescript(SCHEMA)
        if self._mirror.open():
            self._held = dict(self._db.execute("SELECT id, digest FROM mirrored"))
            return
        with self._mirror.writing(), self._db:
            self._db.execute("DELETE FROM mirrored")
        self._held = {}

    def _remove(self, ids: list[str]) -> None:
        assert self._db
        with self._mirror.writing(), self._db:
            self._mirror.remove([*ids, *(id + EVIDENCE_SUFFIX for id in ids)])
            self._db.executemany("DELETE FROM mirrored WHERE id = ?", [(id,) for id in ids])
        for id in ids:
            del self._held[id]

    def _put(self, lessons: Sequence[Lesson], progress: Progress) -> None:
        assert self._db
        records: dict[str, Vectors] = {}
        outdated = []  # the records of evidence that a lesson no longer has
        vectors = self._vectors.of(lessons, progress)
        for lesson, (wording, evidence) in zip(lessons, vectors, strict=True):
            records[lesson.id] = wording
            if evidence is not None:
                records[lesson.id + EVIDENCE_SUFFIX] = evidence
            elif lesson.id in self._held:
                outdated.append(lesson.id + EVIDENCE_SUFFIX)
        digests = {lesson.id: lesson.digest for lesson in lessons}
        with self._mirror.writing(), self._db:
            self._mirror.put(list(records), np.stack(list(records.values())))
            if outdated:
                self._mirror.remove(outdated)
            self._db.executemany("REPLACE INTO mirrored VALUES (?, ?)", digests.items())
        self._held |= digests
