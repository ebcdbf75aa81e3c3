"""Finds the candidates for a query by keywords and by vectors, or by keywords if it must."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from memory_store.errors import Unavailable
from memory_store.lesson import Lesson, recallable
from memory_store.recall.fluency import FLUENT, PLAINLY_FLUENT, fluency
from memory_store.recall.keywords import CANDIDATES, Keywords
from memory_store.recall.query import VECTORS_A_LESSON, Query, words
from memory_store.recall.ranking import Match, Meaning

if TYPE_CHECKING:
    from memory_store.recall.embedding import Embedder, LessonVectors, Vectors
    from memory_store.recall.index import Index
    from memory_store.recall.vectors import VectorCache

GOING_ON = " Recall goes on by keywords alone."


class Search:
    """With `mirror`, Chroma finds the nearest vectors. Without it, every vector is compared."""

    def __init__(
        self, project: Path, embedder: str, progress: Callable[[str], None], *, mirror: bool
    ) -> None:
        self.project = project
        self.progress = progress
        self.keywords = Keywords(project=project)
        self.live: list[Lesson] = []  # the lessons that may be recalled
        self.trouble = ""  # why the last search went without vectors
        self.embedder_name = embedder  # "" for the default
        self._embedder_failed = False
        self._mirror = mirror
        self._index: Index | None = None
        self._vectors: VectorCache | None = None
        self._all: Sequence[Lesson] = ()
        self._live_ids: set[str] = set()
        self._warmed: list[Lesson] | None = None
        self._last_embedded: tuple[Query, Vectors] | None = None

    def follow(self, lessons: Sequence[Lesson]) -> None:
        """Search these lessons from now on."""
        if lessons is not self._all:
            self._all = lessons
            self.live = recallable(lessons)
            self._live_ids = {lesson.id for lesson in self.live}

    def _by_keywords(self, query: Query, count: int) -> list[Lesson]:
        self.keywords.sync(self._all)
        if len(self.live) < len(self._all):
            return self.keywords.best(query, count, among=self._live_ids)
        return self.keywords.best(query, count)

    def matches(self, query: Query, k: int) -> list[Match]:
        """Return the candidates for the best `k`, each with what it shares with the query."""
        count = max(k, CANDIDATES)
        found = self._by_keywords(query, count)
        vector = self.vector(query)
        if vector is not None:
            try:
                index = self._chroma() if self._mirror else self._vector_cache()
                nearest = index.nearest(self.live, vector, VECTORS_A_LESSON * count, self.progress)
                lessons = list({lesson.id: lesson for lesson in nearest + found}.values())
                near = list(zip(lessons, self.vectors(lessons), strict=True))
            except (Unavailable, OSError) as error:
                self._report(error)
            else:
                self.trouble = ""
                return self.mark_foreign(query, with_meaning(self.keywords, query, vector, near))
        return self.keywords.matches(query, found)

    def mark_foreign(self, query: Query, matches: list[Match]) -> list[Match]:
        """Mark the matches in which the embedder has compared texts that it cannot read."""
        embedder = self.embedder()
        if not embedder or query.errors:  # a log is compared with a lesson's error
            return matches
        of_query = fluency(query.text, embedder.knows)
        if of_query >= PLAINLY_FLUENT:
            return matches

        def is_foreign(lesson: Lesson) -> bool:
            return (of_query + fluency(lesson.rule, embedder.knows)) / 2 < FLUENT

        return [match._replace(foreign=is_foreign(match.lesson)) for match in matches]

    def foreign(self) -> list[Lesson]:
        """Return the recallable lessons in a language that the embedder does not know."""
        embedder = self.embedder()
        if not embedder:
            return []
        return [one for one in self.live if not _can_read(embedder, one.rule)]

    def vector(self, query: Query) -> Vectors | None:
        """Return the query's vector, or None if it must go by keywords. It is embedded once."""
        if self._last_embedded:
            last_query, last_vector = self._last_embedded
            if query is last_query:
                return last_vector
        # To an embedder that knows only English, all texts in another script look alike.
        embedder = self.embedder() if self.embedder_name or query.latin else None
        if not embedder or (embedder.knows and not query.latin):
            return None
        vector = embedder.one(query.text)
        self._last_embedded = (query, vector)
        return vector

    def warm(self) -> None:
        """Load the embedder and update the indexes, so that the next query is quick."""
        if self.live and self._warmed is not self.live:
            self.matches(Query("warm", ("warm",)), 1)
            self._warmed = self.live

    def vectors(self, lessons: Sequence[Lesson]) -> list[LessonVectors]:
        return self._vector_cache().of(lessons, self.progress)

    def unreachable(self) -> list[Lesson]:
        """Return the lessons that the index does not find, even after it is rebuilt."""
        if not self.live:
            return []
        index = self._chroma()
        if not index.unreachable(self.live, self.progress):
            return []
        index.discard()
        return index.unreachable(self.live, self.progress)

    def embedder(self) -> Embedder | None:
        from memory_store.recall.embedding import load_embedder

        if not self._embedder_failed:
            try:
                return load_embedder(self.embedder_name)
            except Unavailable as error:
                self._embedder_failed = True
                self._report(error)
        return None

    def required_embedder(self) -> Embedder:
        embedder = self.embedder()
        if not embedder:
            raise Unavailable(self.trouble.removesuffix(GOING_ON))
        return embedder

    def cosine(self, one: str, other: str) -> float:
        """Return how alike two texts are in meaning, or 0 where there is no embedder."""
        embedder = self.embedder()
        if not embedder:
            return 0
        return float(embedder.remembered(one) @ embedder.remembered(other))

    def close(self) -> None:
        if self._index:
            self._index.close()
        if self._vectors:
            self._vectors.close()
        self._vectors = None

    def _chroma(self) -> Index:
        from memory_store.recall.index import index_of

        try:
            self._index = self._index or index_of(self.project, self.required_embedder())
        except OSError as error:  # a checkout that is read-only
            raise Unavailable(str(error)) from None
        return self._index

    def _vector_cache(self) -> VectorCache:
        from memory_store.recall.vectors import VectorCache

        self._vectors = self._vectors or VectorCache(self.required_embedder())
        return self._vectors

    def _report(self, error: Exception) -> None:
        if not self.trouble:
            self.trouble = f"{error}{GOING_ON}"
            self.progress(self.trouble)


def _can_read(embedder: Embedder, text: str) -> bool:
    if not embedder.knows:
        return True
    return Query(text, words(text)).latin and fluency(text, embedder.knows) >= FLUENT


def with_meaning(
    keywords: Keywords, query: Query, vector: Vectors, found: Sequence[tuple[Lesson, LessonVectors]]
) -> list[Match]:
    """Add each lesson's cosine similarity to its keyword match."""
    matches = keywords.matches(query, [lesson for lesson, _ in found])
    return [
        match._replace(meaning=_meaning(vector, vectors))
        for match, (_, vectors) in zip(matches, found, strict=True)
    ]


def _meaning(query: Vectors, lesson: LessonVectors) -> Meaning:
    """Return both cosines. With no evidence, the wording's is used for both."""
    wording = float(query.dot(lesson.wording))
    if lesson.evidence is None:
        return Meaning(wording, wording)
    return Meaning(wording, float(query.dot(lesson.evidence)))
