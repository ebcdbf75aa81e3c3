"""The lessons that the page lists: the project's, this clone's local ones and the personal ones."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from operator import is_
from threading import Lock

from memory_store.errors import ReflexionError
from memory_store.lesson import PERSONAL, Lesson
from memory_store.storage.in_use import InUse
from memory_store.storage.personal import personal_store, unreadable
from memory_store.storage.store import Store


class Listed:
    def __init__(self, store: Store) -> None:
        self.personal = personal_store()
        self.in_use = InUse(store.project)
        self.version = ""  # changes with the lessons
        self.trouble = ""  # why the personal ones are left out
        self._store = store
        self._lock = Lock()
        self._parts: Sequence[object] = (None, None, None)  # what `_lessons` was made from
        self._lessons: list[Lesson] = []

    def follow(self) -> list[Lesson]:
        """Return them as they are now. It is the same list until one changes."""
        with self._lock:
            on_file = self._store.lessons()
            parts = (on_file, self.in_use.follow(on_file), self._read_personal())
            if not all(map(is_, parts, self._parts)):
                self._parts, self._lessons = parts, _joined(*parts)
                self.version = secrets.token_hex()
            return self._lessons

    def _read_personal(self) -> Sequence[Lesson]:
        try:
            self.trouble = ""
            return self.personal.lessons()
        except (ReflexionError, OSError) as error:
            self.trouble = unreadable(error)
            return ()


def _joined(
    on_file: list[Lesson], in_use: list[Lesson], personal: Sequence[Lesson]
) -> list[Lesson]:
    local = [lesson for lesson in in_use if lesson.origin]
    taken = {lesson.id for lesson in on_file + local} if personal else set()
    return on_file + local + [replace(x, origin=PERSONAL) for x in personal if x.id not in taken]


def renamed(old: Lesson, before: Sequence[Lesson], now: Sequence[Lesson]) -> Lesson | None:
    """Return what has become of a lesson that had no id in its heading, and so lost it in an edit.

    That is the new lesson with its rule or its title. Where neither has a history, it may also be
    the one in its very place.
    """
    known = {lesson.id for lesson in before}
    new = [one for one in now if one.id not in known and one.origin == old.origin]
    alike = [one for one in new if one.rule == old.rule or one.title == old.title]
    if not alike and not old.created and len(now) == len(before):
        in_its_place = now[before.index(old)]
        alike = [one for one in new if one is in_its_place and not one.created]
    return alike[0] if len(alike) == 1 else None
