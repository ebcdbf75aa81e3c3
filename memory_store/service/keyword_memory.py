"""Recall from the files alone, for a hook whose service is not up. Each part loads when needed."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memory_store.errors import ReflexionError
from memory_store.lesson import Lesson
from memory_store.root import has_lesson_files, may_have_a_team, personal_root
from memory_store.storage.in_use import InUse
from memory_store.storage.store import Store

if TYPE_CHECKING:
    from memory_store.recall.keywords import Keywords
    from memory_store.recall.ranking import Hit
    from memory_store.sharing.personal_and_team import PersonalAndTeamLessons
    from memory_store.sharing.team_copy import TeamCopy


class KeywordMemory:
    """What hooks use of `Memory`, with no embedder, no index and no server."""

    def __init__(self, project: Path) -> None:
        self._store = Store(project)
        self._in_use = InUse(project)

    def in_use(self) -> list[Lesson]:
        return self._in_use.follow(self._store.lessons())

    def personal_lessons(self) -> list[Lesson]:
        if not has_lesson_files(personal_root()):
            return []
        return self._far(None).recent_personal()

    def recall(self, text: str, k: int) -> list[Hit]:
        """Return the best `k` of the project's own, the personal and the team's lessons."""
        from memory_store.recall.keywords import recall_by_keywords
        from memory_store.recall.query import parse_query

        project = self._store.project
        hits = recall_by_keywords(self.in_use(), text, k, project=project, keywords=self._keywords)
        copy = _team_copy()
        if not (copy or has_lesson_files(personal_root())):
            return hits
        query = parse_query(text)
        far = self._far(copy)
        far.follow()
        return far.join(hits, query, far.keywords.matches(query, far.by_keywords(query, k)), k)

    @cached_property
    def _keywords(self) -> Keywords:
        from memory_store.recall.keywords import Keywords

        return Keywords(project=self._store.project)

    def _far(self, copy: TeamCopy | None) -> PersonalAndTeamLessons:
        from memory_store.sharing.personal_and_team import PersonalAndTeamLessons

        # `doctor` names a damaged personal file, and a hook has nobody to tell.
        return PersonalAndTeamLessons(
            self._store, self._in_use, self._keywords, copy, report=lambda _: None
        )


def _team_copy() -> TeamCopy | None:
    if not may_have_a_team():
        return None
    from memory_store.config import load_config
    from memory_store.sharing.team_copy import TeamCopy

    try:
        config = load_config()
    except (ReflexionError, OSError):  # a slip in the user's config costs no other lesson
        return None
    return TeamCopy(config) if config.chroma_url else None
