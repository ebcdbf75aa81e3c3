"""Search as you type: by text at once, and by meaning as soon as the index is ready."""

from collections.abc import Sequence
from threading import Lock
from typing import Literal, NamedTuple

from memory_store.lesson import Lesson, recallable
from memory_store.memory import Memory
from memory_store.recall.keywords import Keywords
from memory_store.recall.query import parse_query
from memory_store.recall.ranking import Hit, rank
from memory_store.storage.store import Store
from reflexion.web.background import Background, Traffic

MAX_HITS = 20
MIN_NEAR_SCORE = 0.25  # below this score a hit is noise
MAX_TYPED_WORDS = 12


class Found(NamedTuple):
    lesson: Lesson
    match: Literal["confident", "text", "near", ""] = ""


class Finder:
    def __init__(self, store: Store, traffic: Traffic) -> None:
        self._memory = Memory(store.project, progress=lambda note: self.indexing.progress(note))
        self._memory.store = store
        self.indexing = Background(lambda _: self._memory.refresh(), traffic)
        self._keywords = Keywords()
        self._lock = Lock()
        self._texts: list[str] = []  # of `_lessons`, in their order
        self._lessons: Sequence[Lesson] = ()

    def notice(self, lessons: Sequence[Lesson]) -> str:
        """Return why the search cannot go by meaning now, or "" if it can."""
        if self.indexing.caught_up(lessons):
            return self.indexing.note or self._memory.trouble
        return f"{self.indexing.note or 'Indexing lessons'}. Until then, search goes by keywords."

    def find(self, lessons: Sequence[Lesson], text: str) -> list[Found]:
        """Return the confident hits, then any lesson with these words, then the near hits."""
        with self._lock:
            hits = self._hits(lessons, text)
            spelled = self._with_words(lessons, text)
        found = [
            *(Found(hit.lesson, "confident") for hit in hits if hit.confident),
            *(Found(hit.lesson, "text") for hit in hits if hit.lesson.id in spelled),
            *(Found(lesson, "text") for lesson in spelled.values()),
            *(Found(hit.lesson, "near") for hit in hits if hit.score >= MIN_NEAR_SCORE),
        ]
        first: dict[str, Found] = {}
        for one in found:
            first.setdefault(one.lesson.id, one)
        return list(first.values())

    def close(self) -> None:
        self.indexing.close()
        self._memory.close()

    def _with_words(self, lessons: Sequence[Lesson], typed: str) -> dict[str, Lesson]:
        """Return, by id, the lessons whose text holds every typed word."""
        if lessons is not self._lessons:
            # The store keeps the object of a lesson that has not changed.
            known = dict(zip(map(id, self._lessons), self._texts, strict=True))
            self._texts = [known.get(id(lesson)) or _text(lesson) for lesson in lessons]
            self._lessons = lessons
        left: Sequence[int] = range(len(lessons))
        for word in typed.casefold().split(maxsplit=MAX_TYPED_WORDS):
            left = [position for position in left if word in self._texts[position]]
        return {lessons[position].id: lessons[position] for position in left}

    def _hits(self, lessons: Sequence[Lesson], text: str) -> list[Hit]:
        if self.indexing.caught_up(lessons):
            return self._memory.recall(text, MAX_HITS, far=True, team=False)
        # A Memory answers nothing while it is indexing.
        query = parse_query(text)
        keywords = self._keywords
        keywords.sync(lessons)
        live = {lesson.id for lesson in recallable(lessons)}
        matches = keywords.matches(query, keywords.best(query, MAX_HITS, live))
        return rank(query, matches, MAX_HITS, self._memory.project)


def _text(lesson: Lesson) -> str:
    return "\n".join([lesson.id, lesson.title, *lesson.fields.values()]).casefold()
