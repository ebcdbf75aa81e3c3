"""Lessons from outside the project: the user's personal ones, and those of the team's projects.

They are scored as if they stood among the project's own, and given after those.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from operator import attrgetter, is_
from typing import TYPE_CHECKING

from memory_store.errors import ReflexionError
from memory_store.lesson import PERSONAL, Lesson
from memory_store.recall.keywords import CANDIDATES, Keywords
from memory_store.recall.query import Query
from memory_store.recall.ranking import Hit, Match, confidence_bar, rank
from memory_store.root import has_lesson_files, personal_root
from memory_store.storage.in_use import InUse
from memory_store.storage.personal import personal_store, unreadable
from memory_store.storage.store import Store

if TYPE_CHECKING:
    from memory_store.sharing.team_copy import Copied, TeamCopy


class PersonalAndTeamLessons:
    """`own` is the keyword index of the project's lessons. `copy` is None without a team."""

    def __init__(
        self,
        store: Store,
        in_use: InUse,
        own: Keywords,
        copy: TeamCopy | None,
        report: Callable[[str], None],
    ) -> None:
        self.keywords = Keywords(beside=own)
        self.lessons: list[Lesson] = []  # those that may be recalled here, as of `follow`
        self.personal: Sequence[Lesson] = ()  # all on file, without a label
        self.copied: Sequence[Copied] = ()
        self._store = store
        self._in_use = in_use
        self._own_keywords = own
        self._own: Sequence[Lesson] = ()
        self._personal_store = personal_store()
        self._copy = copy
        self._report = report
        self._trouble = ""

    def follow(self) -> list[Lesson]:
        """Read the files, and return the far lessons. It is the same list until one changes."""
        if not (self._copy or self.personal or has_lesson_files(personal_root())):
            return self.lessons  # none, and a hook is spared the second look at the project's files
        copied = self._copy.entries() if self._copy else ()
        now = (self._in_use.follow(self._store.lessons()), self._read_personal(), copied)
        if not all(map(is_, now, (self._own, self.personal, self.copied))):
            self._own, self.personal, self.copied = now
            self.lessons = self._distinct() if self.personal or self.copied else []
        return self.lessons

    def recent_personal(self) -> list[Lesson]:
        """Return the personal lessons that hold in this project, last met first."""
        personal = [lesson for lesson in reversed(self.follow()) if lesson.origin == PERSONAL]
        return sorted(personal, key=attrgetter("last_met"), reverse=True)

    def by_keywords(self, query: Query, k: int) -> list[Lesson]:
        self._own_keywords.sync(self._own)
        self.keywords.sync(self.lessons)
        return self.keywords.best(query, max(k, CANDIDATES))

    def join(self, own: list[Hit], query: Query, matches: Sequence[Match], k: int) -> list[Hit]:
        """Return the best `k` of the project's hits and the far matches, the project's first.

        A confident hit is kept before any other, and among those the project's own are.
        """
        far = self._hits(query, matches, k, own)
        sure = [hit for hit in own + far if hit.confident]
        unsure = sorted((hit for hit in own + far if not hit.confident), key=_falling_score)
        return sorted((sure + unsure)[:k], key=lambda hit: hit.lesson.is_from_elsewhere)

    def _hits(self, query: Query, matches: Sequence[Match], k: int, own: list[Hit]) -> list[Hit]:
        """Return the far hits, best first. A team's lesson is among them only if confident."""
        # With the project, so that a lesson about files that are not here ranks lower.
        ranked = rank(query, matches, max(k, CANDIDATES), self._store.project)
        personal = [hit for hit in ranked if hit.lesson.origin == PERSONAL]
        team = [hit for hit in ranked if hit.lesson.origin != PERSONAL]
        hits = personal[:k] + team
        bar = confidence_bar(sorted((hit.merit for hit in own + hits), reverse=True))
        shown = [hit for hit in hits if hit.merit >= bar or hit.lesson.origin == PERSONAL]
        # The files that they cite are not gone: those are another project's.
        marked = [replace(hit, confident=hit.merit >= bar, missing=()) for hit in shown]
        return sorted(marked, key=_falling_score)

    def _distinct(self) -> list[Lesson]:
        """Return the trusted far lessons, without those that are on file here or said already."""
        ids = {*self._in_use.hidden, *(lesson.id for lesson in self._own)}
        rules = {lesson.plain_rule for lesson in self._own if lesson.trusted}
        personal = [replace(one, origin=PERSONAL) for one in self.personal if one.trusted]
        distinct = []
        for lesson in personal + self._from_other_projects():
            rule = lesson.plain_rule
            if lesson.id not in ids and rule not in rules:
                distinct.append(lesson)
                ids.add(lesson.id)
                rules.add(rule)
        return distinct

    def _from_other_projects(self) -> list[Lesson]:
        """Return the team's lessons, but for this project's and those that it has retired."""
        if not self.copied:
            return []
        retired = self._store.retired()
        ids = {lesson.id for lesson in retired}
        rules = {lesson.plain_rule for lesson in retired}
        return [
            entry.lesson
            for entry in self.copied
            if entry.project != self._name
            if entry.lesson.id not in ids and entry.lesson.plain_rule not in rules
        ]

    @cached_property
    def _name(self) -> str:
        from memory_store.sharing.project_name import project_name

        return project_name(self._store.project)

    def _read_personal(self) -> Sequence[Lesson]:
        """Return the personal lessons. A damaged file costs one notice, and no other lesson."""
        try:
            lessons = self._personal_store.lessons()
        except (ReflexionError, OSError) as error:
            if str(error) != self._trouble:
                self._trouble = str(error)
                self._report(unreadable(error))
            return ()
        self._trouble = ""
        return lessons


def _falling_score(hit: Hit) -> float:
    return -hit.score
