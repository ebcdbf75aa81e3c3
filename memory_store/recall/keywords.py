"""Keyword search, on SQLite's FTS5 in memory. It loads no model, so a cold hook can use it."""

import math
import sqlite3
import weakref
from collections.abc import Container, Iterable, Sequence
from heapq import nlargest
from pathlib import Path

from memory_store.lesson import Lesson, recallable
from memory_store.recall.query import (
    Query,
    lesson_text,
    parse_query,
    spaced,
    without_folders,
    words,
)
from memory_store.recall.ranking import Hit, Match, rank
from memory_store.storage.cache import CacheFile

CANDIDATES = 10
# A store is treated as no smaller than this, or among three lessons no word would count as rare.
SMALLEST_STORE = 50
MAX_FILES_SEARCHED = 3
MAX_CACHED_WORDS = 2_000
CACHED_FROM_LESSONS = 100  # fewer are indexed in no time

Rarities = dict[str, float]  # by word: 1 if one lesson has it, down to 0 if all have it


class Keywords:
    """An index of lessons' wording (the column `text`), evidence (`error`) and Context (`place`).

    A word's rarity also counts the lessons in the index `beside`, as if the two were one store.
    With `project`, a large index is kept for the next process.
    """

    def __init__(
        self,
        lessons: Sequence[Lesson] = (),
        beside: "Keywords | None" = None,
        project: Path | None = None,
    ) -> None:
        self._beside = beside
        self._project = project
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self._db.close)
        self._db.execute(
            "CREATE VIRTUAL TABLE words USING fts5(text, error, place, content='', "
            "tokenize=\"porter unicode61 categories 'L* N* M*'\")"
        )
        self._lessons: dict[int, Lesson] = {}  # by digest, which is the row id
        self._indexed: set[int] = set()  # with the rows of lessons that have changed or gone
        self._rows_by_phrase: dict[str, frozenset[int]] = {}
        self._synced: Sequence[Lesson] = ()
        self.sync(lessons)

    def sync(self, lessons: Sequence[Lesson]) -> None:
        """Make the index match `lessons`. Only those that it has never held are read."""
        if lessons is self._synced:
            return
        now = {lesson.digest: lesson for lesson in lessons}
        if self._project and len(now.keys() - self._indexed) >= CACHED_FROM_LESSONS:
            self._add_with_cache(now, CacheFile("keywords", self._project))
        else:
            self._add(now)
        self._lessons = now
        self._synced = lessons
        self._rows_by_phrase.clear()

    def best(self, query: Query, limit: int, among: Container[str] | None = None) -> list[Lesson]:
        """Return the best `limit` lessons by wording, then by evidence, then by place.

        With `among`, only the lessons with those ids count.
        """
        query_words = self._rarities(query.words)
        file_words = self._rarities(words(" ".join(query.files[:MAX_FILES_SEARCHED])))
        rows = [
            *self._best_rows("text", query_words, limit, among),
            *self._best_rows("error", query_words, limit, among),
            *self._best_rows("place", query_words | file_words, limit, among),
        ]
        return [self._lessons[row] for row in dict.fromkeys(rows)]

    def matches(self, query: Query, lessons: Sequence[Lesson]) -> list[Match]:
        """Return what each of these lessons shares with the query."""
        query_words = self._rarities(query.words)
        surroundings = self._rarities(query.surroundings)
        rows = frozenset(lesson.digest for lesson in lessons)
        in_text = self._shared("text", query_words | surroundings, rows)
        in_error = self._shared("error", query_words, rows)
        in_place = self._shared("place", query_words, rows)
        total = sum(query_words.values())
        return [
            Match(x, total, in_text[x.digest], in_error[x.digest], place=in_place[x.digest])
            for x in lessons
        ]

    def _add_with_cache(self, lessons: dict[int, Lesson], cache: CacheFile) -> None:
        if content := cache.read():
            self._db.deserialize(content)
            self._indexed = {row for (row,) in self._db.execute("SELECT rowid FROM words")}
        if self._add(lessons) >= CACHED_FROM_LESSONS:
            cache.write(self._db.serialize())

    def _add(self, lessons: dict[int, Lesson]) -> int:
        """Index the new ones, and return their number. It starts afresh if most rows are unused."""
        with self._db:
            if len(self._indexed) > 2 * len(lessons):
                self._db.execute("INSERT INTO words (words) VALUES ('delete-all')")
                self._indexed = set()
            new = sorted(lessons.keys() - self._indexed)  # FTS5 is quickest with rising ids
            self._db.executemany(
                "INSERT INTO words (rowid, text, error, place) VALUES (?, ?, ?, ?)",
                (_row(lessons[row]) for row in new),
            )
        self._indexed.update(new)
        return len(new)

    def _best_rows(
        self, column: str, rarities: Rarities, limit: int, among: Container[str] | None
    ) -> list[int]:
        scores: dict[int, float] = {}
        for word, rarity in rarities.items():
            for row in self._rows(column, word):
                scores[row] = scores.get(row, 0) + rarity
        if among is not None:
            scores = {row: score for row, score in scores.items() if self._lessons[row].id in among}
        return nlargest(limit, scores, key=scores.__getitem__)

    def _shared(self, column: str, rarities: Rarities, rows: frozenset[int]) -> dict[int, Rarities]:
        """Return, for each of the rows, which of the words it has in this column."""
        shared: dict[int, Rarities] = {row: {} for row in rows}
        for word, rarity in rarities.items():
            for row in rows & self._rows(column, word):
                shared[row][word] = rarity
        return shared

    def _rarities(self, terms: Iterable[str]) -> Rarities:
        indexes = [self, self._beside] if self._beside else [self]
        store_size = max(sum(len(index._lessons) for index in indexes), SMALLEST_STORE)
        rarities = {}
        for word in terms:
            count = max(sum(index._count(word) for index in indexes), 1)
            rarities[word] = 1 - math.log(count, store_size)
        return rarities

    def _count(self, word: str) -> int:
        """Return how many lessons have the word, in the column where it is most common."""
        return max(len(self._rows(column, word)) for column in ("text", "error", "place"))

    def _rows(self, column: str, word: str) -> frozenset[int]:
        """Return the rows that have the word in this column."""
        phrase = f'{column}: "{word}"'
        if phrase not in self._rows_by_phrase:
            if len(self._rows_by_phrase) > MAX_CACHED_WORDS:
                self._rows_by_phrase.clear()
            found = self._db.execute("SELECT rowid FROM words(?)", [phrase])
            self._rows_by_phrase[phrase] = frozenset([x for (x,) in found if x in self._lessons])
        return self._rows_by_phrase[phrase]


def _row(lesson: Lesson) -> tuple[int, str, str, str]:
    evidence = without_folders(lesson.fields.get("evidence", ""))
    return lesson.digest, spaced(lesson_text(lesson)), spaced(evidence), spaced(lesson.context)


def recall_by_keywords(
    lessons: Sequence[Lesson],
    text: str,
    k: int = 3,
    *,
    files: Iterable[str] = (),
    project: Path | None = None,
    keywords: Keywords | None = None,
) -> list[Hit]:
    """Recall by keywords and fingerprints alone. With `project`, cited files are checked.

    `keywords` is an index for the lessons to go into, if the caller needs it afterwards.
    """
    query = parse_query(text, files)
    keywords = keywords or Keywords()
    keywords.sync(recallable(lessons))
    matches = keywords.matches(query, keywords.best(query, max(k, CANDIDATES)))
    return rank(query, matches, k, project)
