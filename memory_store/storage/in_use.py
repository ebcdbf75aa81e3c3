"""The lessons that agents get in this clone: those of the files, as its local state amends them.

A linked worktree also gets what its clone's first checkout has, and it lacks.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memory_store.errors import ReflexionError
from memory_store.lesson import LOCAL, Lesson
from memory_store.root import in_main_checkout
from memory_store.storage.local_state import LocalState
from memory_store.storage.store import Store


class InUse:
    """Each attribute is as of the last `follow`, and is the same object until it changes."""

    def __init__(self, project: Path) -> None:
        self.lessons: list[Lesson] = []  # the shared ones, then the local ones
        self.shared: list[Lesson] = []  # of the files, without the hidden
        self.hidden: frozenset[str] = frozenset()  # the ids of those silenced or replaced here
        self._project = project
        self._state = LocalState(project)
        self._stamp = ""
        self._local: Sequence[Lesson] = ()
        self._on_file: list[Lesson] | None = None
        main = in_main_checkout(str(project))
        self._main = Store(Path(main)) if main else None
        self._in_main: list[Lesson] = []

    def follow(self, on_file: list[Lesson]) -> list[Lesson]:
        stamp = self._state.stamp()
        if stamp != self._stamp:
            self._stamp = stamp
            local, hidden = self._read()
            if (local, hidden) != (self._local, self.hidden):
                self._local, self.hidden, self._on_file = local, hidden, None
        with suppress(ReflexionError, OSError):  # `doctor` names the fault there
            if self._main and self._main.lessons() is not self._in_main:
                self._in_main, self._on_file = self._main.lessons(), None
        if on_file is not self._on_file:
            self._on_file = self.lessons = self.shared = on_file
            if self._local or self.hidden or self._in_main:
                self._amend(on_file)
        return self.lessons

    def _amend(self, on_file: list[Lesson]) -> None:
        self.shared = [lesson for lesson in on_file if lesson.id not in self.hidden]
        ids = {lesson.id for lesson in on_file}
        rules = {lesson.plain_rule for lesson in self.shared if lesson.trusted}
        ids |= self.hidden
        from_main = [one for one in self._in_main if one.trusted and one.id not in ids]
        ids.update(lesson.id for lesson in self._in_main)
        local = [one for one in self._local if one.id not in ids]
        local += [replace(lesson, origin=LOCAL) for lesson in from_main]
        self.lessons = self.shared + [one for one in local if one.plain_rule not in rules]

    def _read(self) -> tuple[Sequence[Lesson], frozenset[str]]:
        from memory_store.storage import silenced
        from memory_store.storage.inbox import Inbox

        try:
            waiting = Inbox(self._project).waiting()
            hidden = set(silenced.reasons(self._project))
        except (ReflexionError, OSError):  # `doctor` names it, and the files' lessons still come
            return (), frozenset()
        hidden.update(id for proposal in waiting for id in proposal.replaces)
        return tuple(one.as_lesson() for one in waiting if one.is_local_lesson), frozenset(hidden)
