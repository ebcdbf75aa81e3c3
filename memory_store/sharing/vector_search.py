"""Finds the candidates among the far lessons by keywords and by vectors, as `search` does at home.

Every vector is compared: the team's copy is too small to need an index.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from memory_store.errors import ReflexionError
from memory_store.lesson import PERSONAL, Lesson
from memory_store.recall.keywords import CANDIDATES
from memory_store.recall.query import VECTORS_A_LESSON, Query
from memory_store.recall.ranking import Match, Meaning
from memory_store.recall.search import Search
from memory_store.sharing.personal_and_team import PersonalAndTeamLessons

if TYPE_CHECKING:
    from memory_store.recall.embedding import Vectors


class VectorSearch:
    """`home` is the search of the project's own lessons, whose embedder is used."""

    def __init__(self, far: PersonalAndTeamLessons, home: Search) -> None:
        self._far = far
        self._home = home
        self._lessons: list[Lesson] = []
        self._rows: dict[str, int] = {}  # each lesson's place in `_lessons`, by its id
        self._vectors: Vectors | None = None  # two rows a lesson: its wording and its evidence

    def matches(self, query: Query, k: int) -> list[Match]:
        """Return the candidates for the best `k`, each with what it shares with the query."""
        found = self._far.by_keywords(query, k)
        vector = self._home.vector(query)
        if vector is not None:
            self._follow(len(vector))
        if vector is None or self._vectors is None:
            return self._far.keywords.matches(query, found)
        cosines = (self._vectors @ vector).reshape(-1, VECTORS_A_LESSON)
        nearest = (-cosines.max(axis=1)).argsort()[: max(k, CANDIDATES)]
        rows = dict.fromkeys([*nearest.tolist(), *(self._rows[lesson.id] for lesson in found)])
        matches = self._far.keywords.matches(query, [self._lessons[row] for row in rows])
        with_meaning = [
            match._replace(meaning=Meaning(*cosines[row].tolist()))
            for match, row in zip(matches, rows, strict=True)
        ]
        return self._home.mark_foreign(query, with_meaning)

    def warm(self) -> None:
        """Load the embedder and the vectors, so that the next query is quick."""
        lessons = self._far.follow()
        if lessons and lessons is not self._lessons:
            self.matches(Query("warm", ("warm",)), 1)

    def _follow(self, dimensions: int) -> None:
        import numpy as np

        if self._lessons is self._far.lessons:
            return
        self._lessons = self._far.lessons
        self._rows = {lesson.id: row for row, lesson in enumerate(self._lessons)}
        try:
            stored = np.frombuffer(b"".join(self._stored()), np.float32)
            self._vectors = stored.reshape(len(self._lessons) * VECTORS_A_LESSON, dimensions)
        except (ReflexionError, OSError, ValueError) as error:
            self._vectors = None
            self._home.progress(f"Personal and team lessons go by keywords alone. {error}")

    def _stored(self) -> list[bytes]:
        personal = [lesson for lesson in self._lessons if lesson.origin == PERSONAL]
        # By the object, since two projects can hold lessons with the same id.
        stored = {id(entry.lesson): entry.vectors for entry in self._far.copied}
        for lesson, vectors in zip(personal, self._home.vectors(personal), strict=True):
            stored[id(lesson)] = vectors.as_bytes()
        return [stored[id(lesson)] for lesson in self._lessons]
