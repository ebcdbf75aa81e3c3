"""What the writer model has judged, so that it is asked once and its answer holds without it.

That a page says a rule is kept with the lessons, so it holds in every clone. What was asked, and
the edits that it offered, stay in this clone.
"""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

from memory_store.files import read_text, write_atomic
from memory_store.lesson import Lesson
from memory_store.project import inside
from memory_store.root import MEMORY_DIR
from memory_store.storage.local_state import LocalState

STAMP_CHARS = 4
_PASSAGES = f"{MEMORY_DIR}/documented"
_KIND = "judgement"


class Edit(NamedTuple):
    """Words of a page that contradict a rule, and what could stand in their place."""

    old: str
    new: str

    def place_in(self, text: str) -> re.Match[str] | None:
        """Find the old words, however they are wrapped. If they stand twice, neither is found."""
        pattern = r"\s+".join(map(re.escape, self.old.split()))
        found = list(re.finditer(pattern, text))
        return found[0] if len(found) == 1 and self.old.strip() else None


def stamp_of(lesson: Lesson) -> str:
    """Return a short mark of the lesson's present rule."""
    return _digest(lesson.rule)[:STAMP_CHARS]


class Judgements:
    """Nothing is written before `save`, so a dry run leaves no trace."""

    def __init__(self, project: Path) -> None:
        self._project = project
        self._new_passages: dict[Path, list[str]] = {}
        self._state = LocalState(project)
        self._stored = self._state.read(_KIND)
        self._records = dict(self._stored)

    def passages(self, lesson: Lesson) -> list[str]:
        """Return the passages of any page that were found to say the lesson's present rule."""
        file = self._file(lesson)
        return self._new_passages.get(file) or read_text(file).splitlines()

    def add_passage(self, lesson: Lesson, passage: str) -> None:
        self._new_passages[self._file(lesson)] = [*self.passages(lesson), passage]

    def edits(self, lesson: Lesson, page: str) -> list[Edit]:
        return [Edit(*edit) for edit in self._records.get(_key(lesson, f"edits {page}"), [])]

    def set_edits(self, lesson: Lesson, page: str, edits: list[Edit]) -> None:
        self._records[_key(lesson, f"edits {page}")] = edits

    def is_asked(self, lesson: Lesson, question: str, about: str = "") -> bool:
        """Whether the question was asked when its subject was this text."""
        return self._records.get(_key(lesson, question)) == _digest(about)

    def add_asked(self, lesson: Lesson, question: str, about: str = "") -> None:
        self._records[_key(lesson, question)] = _digest(about)

    def save(self) -> None:
        for file, passages in self._new_passages.items():
            write_atomic(file, "\n".join(passages) + "\n")
        if self._records != self._stored:
            self._state.change(_KIND, lambda records: records.update(self._records))

    def _file(self, lesson: Lesson) -> Path:
        return inside(self._project, f"{_PASSAGES}/{lesson.id}-{stamp_of(lesson)}.txt")


def _key(lesson: Lesson, subject: str) -> str:
    return f"{lesson.id}-{stamp_of(lesson)} {subject}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
