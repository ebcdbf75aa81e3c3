"""The hooks' logs of conversations as the page shows them."""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from memory_store.errors import ReflexionError
from memory_store.lesson import Lesson
from memory_store.storage.store import Store
from reflexion.hosts import HOST_NAMES
from reflexion.hosts.hooks.conversation import Conversation, names
from reflexion.web.conversation_summary import Record, as_event, summarise_conversation
from reflexion.web.run_summary import RunSummary

NO_HOST = "reflexion check"  # it logs a failure too, which a lesson may come from


class _Cached(NamedTuple):
    log_size: int
    summary: RunSummary
    is_listed: bool


class Conversations:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._cache: dict[str, _Cached] = {}

    def token(self) -> str:
        """Return a text that changes whenever a conversation does."""
        sizes = [_size(log) for log in self._logs()]
        return f"{len(sizes)}.{sum(sizes)}"

    def summaries(self) -> list[RunSummary]:
        """Return the conversations in which something happened, oldest first."""
        by_run = _by_run(self._lessons())
        read = [self._read(log) for log in reversed(self._logs())]
        listed = [_with_history(one.summary, by_run) for one in read if one.is_listed]
        return sorted(listed, key=lambda summary: summary.at)

    def listing(self) -> list[dict[str, Any]]:
        return [summary.document() for summary in reversed(self.summaries())]

    def timeline(self, id: str, start: int) -> dict[str, object] | None:
        """Return the conversation and its events from number `start` on, if this is its id."""
        log = next((log for log in self._logs() if log.run == id), None)
        if not log:
            return None
        lessons = self._lessons()
        by_id = {lesson.id: lesson for lesson in lessons}
        summary = _with_history(self._read(log).summary, _by_run(lessons))
        events = [_with_lessons(event, by_id, id) for event in _events(log)[start:]]
        return {"run": summary.document(), "events": events, "now": []}

    def _logs(self) -> list[Conversation]:
        project = str(self._store.project)
        return [Conversation(project, name) for name in names(project)]

    def _read(self, log: Conversation) -> _Cached:
        size = _size(log)
        cached = self._cache.get(log.name)
        if not cached or cached.log_size != size:
            events = _events(log)
            summary = summarise_conversation(log.run, HOST_NAMES.get(log.host, NO_HOST), events)
            # Each session and subagent that is merely opened gets its lessons, and a log.
            has_begun = any(event.get("on") != "start" for event in events)
            cached = _Cached(size, summary, is_listed=has_begun and log.host in HOST_NAMES)
            self._cache[log.name] = cached
        return cached

    def _lessons(self) -> list[Lesson]:
        with suppress(ReflexionError):  # the Lessons view reports a broken file
            return self._store.lessons()
        return []


def _size(log: Conversation) -> int:
    with suppress(FileNotFoundError):  # a hook may just have removed it, as too old
        return os.path.getsize(log.path)
    return 0


def _events(log: Conversation) -> list[Record]:
    return [as_event(record) for record in log.records]


def _by_run(lessons: list[Lesson]) -> dict[str, list[Lesson]]:
    """Return the lessons by the id of each run or conversation that their history names."""
    by_run = defaultdict(list)
    for lesson in lessons:
        for run in {event.run for event in lesson.events}:
            by_run[run].append(lesson)
    return by_run


def _with_history(summary: RunSummary, by_run: dict[str, list[Lesson]]) -> RunSummary:
    """Add what only the lessons record: which the conversation taught, and how each one fared."""
    lessons = by_run.get(summary.id, [])
    outcomes = [_outcome(lesson, summary.id) for lesson in lessons]
    return replace(
        summary,
        learned=[lesson.id for lesson in lessons if _was_taught(lesson, summary.id)],
        helped=outcomes.count("helped"),
        missed=outcomes.count("missed"),
    )


def _was_taught(lesson: Lesson, conversation: str) -> bool:
    """Whether a build proved it there, or a person stated it there."""
    if any(event.name == "proved" and event.run == conversation for event in lesson.events):
        return True
    return "source" in lesson.fields and lesson.events[0].run == conversation


def _with_lessons(event: Record, by_id: dict[str, Lesson], conversation: str) -> Record:
    """Add the project's lessons that the event names by their ids."""

    def summaries(ids: list[object]) -> list[Record]:
        known = [by_id[id] for id in ids if isinstance(id, str) and id in by_id]
        return [one.summary() | {"outcome": _outcome(one, conversation)} for one in known]

    match event:
        case {"event": "gave", "ids": list(ids)}:
            return event | {"lessons": summaries(ids)}
        case {"event": "verdict", "lesson": lesson}:
            judged = summaries(event.get("judged", []))
            return event | {"lessons": summaries([lesson]), "judged": judged}
        case {"event": "refuted", "lesson": lesson}:
            return event | {"lessons": summaries([lesson])}
    return event


def _outcome(lesson: Lesson, conversation: str) -> str:
    names = [event.name for event in lesson.events if event.run == conversation]
    return next((name for name in names if name in ("helped", "missed")), "")
