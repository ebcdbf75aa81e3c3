"""The hooks' logs of conversations as the page shows them."""

from contextlib import suppress
from typing import Any

from crew.status.logs import Logs
from crew.status.summary import Summary
from memory_store.errors import ReflexionError
from memory_store.lesson import Lesson
from memory_store.storage.in_use import InUse
from memory_store.storage.store import Store
from reflexion.hosts import HOST_NAMES

NO_HOST = "reflexion check"
Record = dict[str, Any]


class Conversations:
    def __init__(self, store: Store, logs: Logs) -> None:
        self._store = store
        self._logs = logs
        self._in_use = InUse(store.project)

    def token(self) -> str:
        """Return a text that changes whenever a conversation does."""
        sizes = self._logs.sizes()
        return f"{len(sizes)}.{sum(sizes.values())}"

    def listing(self) -> list[Record]:
        """Return the conversations in which something happened, the latest first."""
        taught = self._taught()
        talks = reversed(self._logs.conversations())
        return [_document(talk, taught) for talk in talks if talk.worked]

    def timeline(self, id: str, start: int) -> dict[str, object] | None:
        """Return the conversation and its events from number `start` on, if this is its id."""
        talk = next((one for one in self._logs.conversations() if id in one.ids), None)
        if not talk:
            return None
        by_id = {lesson.id: lesson for lesson in self._lessons()}
        events = [_with_lessons(event, by_id, talk) for event in self._logs.events(talk)[start:]]
        document = _document(talk, self._taught())
        document["lessons"] = _summaries([*talk.recalled, *document["learned"]], by_id, talk)
        return {"run": document, "events": events, "now": []}

    def _taught(self) -> dict[str, list[str]]:
        """Return the ids of the lessons by the id of each log in which a build proved them."""
        taught: dict[str, list[str]] = {}
        for lesson in self._lessons():
            for run in {event.run for event in lesson.events if event.name == "proved"}:
                taught.setdefault(run, []).append(lesson.id)
        return taught

    def _lessons(self) -> list[Lesson]:
        with suppress(ReflexionError):  # the Lessons view reports a broken file
            on_file = self._store.lessons()
            return [*on_file, *(one for one in self._in_use.follow(on_file) if one.origin)]
        return []


def _document(talk: Summary, taught: dict[str, list[str]]) -> Record:
    learned = [lesson for id in talk.ids for lesson in taught.get(id, [])]
    return talk.document() | {"host": HOST_NAMES.get(talk.host, NO_HOST), "learned": learned}


def _with_lessons(event: Record, by_id: dict[str, Lesson], talk: Summary) -> Record:
    """Add the lessons that the event names by their ids."""
    match event:
        case {"event": "gave", "ids": list(ids)}:
            return event | {"lessons": _summaries(ids, by_id, talk)}
        case {"event": "verdict", "lesson": lesson}:
            judged = _summaries(event.get("judged", []), by_id, talk)
            return event | {"lessons": _summaries([lesson], by_id, talk), "judged": judged}
        case {"event": "refuted", "lesson": lesson}:
            return event | {"lessons": _summaries([lesson], by_id, talk)}
    return event


def _summaries(ids: list[Any], by_id: dict[str, Lesson], talk: Summary) -> list[Record]:
    known = [by_id[id] for id in dict.fromkeys(map(str, ids)) if id in by_id]
    return [lesson.summary() | {"outcome": _outcome(lesson, talk)} for lesson in known]


def _outcome(lesson: Lesson, talk: Summary) -> str:
    names = {event.name for event in lesson.events if event.run in talk.ids}
    return next((name for name in ("missed", "helped") if name in names), "")
