"""Finds the lesson or the proposal that a new rule restates. In doubt there is none."""

from collections.abc import Callable
from pathlib import Path

from crew.models.roles import Roles
from crew.run.comparing import relation_to
from memory_store.lesson import Lesson, plain_rule
from memory_store.recall.embedding import Vectors
from memory_store.recall.neighbours import worth_judging
from memory_store.recall.search import Search
from memory_store.storage.inbox import Inbox
from memory_store.storage.personal import personal_store
from memory_store.storage.store import Store

A_LESSON = "lesson"  # in place of a proposal's key


class Grouping:
    def __init__(self, project: Path, roles: Roles, say: Callable[[str], None]) -> None:
        self._roles = roles
        self._inbox = Inbox(project)
        self._search = Search(project, roles.models.config.embedder, say)
        self._vectors: dict[str, Vectors] = {}
        store = Store(project)
        lessons = [*store.lessons(), *personal_store().lessons()]
        settled = [*(lesson for lesson in lessons if lesson.trusted), *store.retired()]
        self._lessons = [_comparable(A_LESSON, lesson.rule) for lesson in settled]

    def key_for(self, rule: str, quote: str, *, may_ask: bool) -> str:
        """Return the key of the proposal that the rule belongs to, or "" if it is a lesson."""
        twin = self._twin(_comparable("", rule), quote, may_ask)
        if not twin:
            return plain_rule(rule)
        return "" if twin.id == A_LESSON else twin.id

    def _twin(self, new: Lesson, quote: str, may_ask: bool) -> Lesson | None:
        proposals = [one for one in self._inbox.proposals() if one.source != "command"]
        known = [*self._lessons, *(_comparable(one.key, one.rule) for one in proposals)]
        # What was proposed with no model has the person's own words as its rule.
        wordings = (plain_rule(new.rule), plain_rule(quote))
        for old in known:
            if plain_rule(old.rule) in wordings or old.id in wordings:
                return old
        near = worth_judging(new, known, self._cosine) if may_ask else []
        return relation_to(self._roles, new.rule, near).same_as if near else None

    def _cosine(self, one: str, other: str) -> float:
        """As the search's, which keeps too few vectors to compare each rule with all others."""
        embedder = self._search.embedder()
        if not embedder:
            return 0
        for text in {one, other} - self._vectors.keys():
            self._vectors[text] = embedder.one(text)
        return float(self._vectors[one] @ self._vectors[other])


def _comparable(key: str, rule: str) -> Lesson:
    return Lesson(key, "pattern", "", {"heuristic": rule})
