"""The lessons as the page shows them: a list to search, and one lesson in full."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict
from operator import attrgetter
from pathlib import Path
from threading import Lock
from typing import Any, Literal

from pydantic import BaseModel, Field

from crew.upkeep import proposals
from memory_store.errors import ReflexionError
from memory_store.guards.checking import parse_guard
from memory_store.lesson import LOCAL, PERSONAL, Lesson, Status, open_conflicts, recallable
from memory_store.recall.ranking import missing_paths
from memory_store.redact import redact
from memory_store.storage import proofs
from memory_store.storage.inbox import Inbox
from memory_store.storage.store import Store
from reflexion.web.background import Traffic
from reflexion.web.finder import Finder, Found
from reflexion.web.in_docs import in_docs
from reflexion.web.listed import Listed, renamed
from reflexion.web.order import newest_first
from reflexion.web.sources import logs_behind, logs_named


class Search(BaseModel, extra="forbid"):
    text: str = ""
    status: Status | Literal["all", "conflict", "local", "personal"] = "all"
    offset: int = Field(0, ge=0)
    limit: int = Field(50, ge=1, le=1_000)


class Library:
    def __init__(self, project: Path) -> None:
        self.store = Store(project)
        self.traffic = Traffic()
        self._finder = Finder(self.store, self.traffic)
        self._lock = Lock()
        self._listed = Listed(self.store)
        self._newest_first: list[Lesson] = []
        self._ordered: Sequence[Lesson] = ()  # the lessons that `_newest_first` was made from
        self._shown: dict[str, tuple[Lesson, Sequence[Lesson]]] = {}  # each with its list then

    def close(self) -> None:
        self._finder.close()

    def state(self) -> dict[str, object]:
        """Return what the page polls. `lessons` changes when a search might answer otherwise."""
        lessons = self._listed.follow()
        notice = f"{self._finder.notice(lessons)} {self._listed.trouble}".strip()
        version = f"{self._listed.version}.{self._finder.indexing.rounds}"
        return {"lessons": version, "notice": notice}

    def search(self, search: Search) -> dict[str, object]:
        lessons = self._listed.follow()
        conflicting = open_conflicts(lessons)
        typed = search.text.strip()
        hits = {one.lesson.id: one for one in self._finder.find(lessons, typed)} if typed else {}
        found = [one.lesson for one in hits.values()] if typed else self._in_order(lessons)
        in_conflict = [lesson for lesson in found if lesson.id in conflicting]
        counts = Counter[str](map(attrgetter("status"), found))
        counts.update(filter(None, map(attrgetter("origin"), found)))
        counts.update(all=len(found), conflict=len(in_conflict))
        if search.status == "conflict":
            found = in_conflict
        elif search.status != "all":
            found = [lesson for lesson in found if search.status in (lesson.status, lesson.origin)]
        rows = [
            _row(hits.get(lesson.id, Found(lesson)), in_conflict=lesson.id in conflicting)
            for lesson in found[search.offset : search.offset + search.limit]
        ]
        return {"lessons": rows, "found": len(found), "counts": counts, "stored": len(lessons)}

    def locate(self, id: str) -> tuple[Store, str]:
        """Return the store to which a write about this lesson goes, and its id by now."""
        lesson = self._get(id, self._listed.follow())
        return self._store_of(lesson), lesson.id

    def describe(self, id: str) -> dict[str, Any]:
        project = self.store.project
        lessons = self._listed.follow()
        lesson = self._get(id, lessons)
        self._shown[lesson.id] = (lesson, lessons)
        live = lesson.trusted or any(other is lesson for other in recallable(lessons))
        described: dict[str, Any] = {
            **lesson.summary(),
            "place": self._place(lesson),
            "fields": dict(lesson.fields),
            "failure": lesson.failure,
            "events": [
                {**asdict(event), "run": event.run, "remark": event.remark}
                for event in lesson.events
            ],
            "logs": logs_named(project, {event.run for event in lesson.events}),
            "is_hidden": lesson.id in self._listed.in_use.hidden,
            "is_guess": lesson.is_guess,
            "compatible": _briefs(lessons, lesson.compatible),
            "recallable": live,
            "keeps_missing": lesson.keeps_missing,
            "rests_on_an_agent": lesson.rests_on_an_agent,
            "began_as": _briefs(lessons, lesson.fixes),
            "answered_by": [_brief(other) for other in _answering(lesson, lessons)],
            "conflicts": [_brief(other) for other in open_conflicts(lessons).get(lesson.id, [])],
            "missing_paths": [] if lesson.origin else missing_paths(project, lesson),
            "problems": [],
        }
        parts = {"guard": _guard, "proposals": _proposals}
        if not lesson.origin:
            parts |= {"proof": _proof, "docs": in_docs}
        for name, read in parts.items():
            try:
                described[name] = read(self.store, lesson)
            except ReflexionError as error:  # it must not hide the lesson that would mend it
                described["problems"].append(str(error))
        return described

    def _get(self, id: str, lessons: Sequence[Lesson]) -> Lesson:
        lesson = next((one for one in lessons if one.id == id), None)
        if not lesson and id in self._shown:
            lesson = renamed(*self._shown[id], lessons)
        return lesson or self.store.get(id)

    def _store_of(self, lesson: Lesson) -> Store:
        return self._listed.personal if lesson.origin == PERSONAL else self.store

    def _place(self, lesson: Lesson) -> str:
        if lesson.origin == LOCAL:
            return "outside git"
        path, line = self._store_of(lesson).where(lesson.id)
        return f"{path if lesson.origin else path.relative_to(self.store.project)}:{line}"

    def _in_order(self, lessons: Sequence[Lesson]) -> list[Lesson]:
        with self._lock:
            if lessons is not self._ordered:
                self._newest_first = newest_first(lessons, self.store.newly_typed)
                self._ordered = lessons
            return self._newest_first


def _row(found: Found, *, in_conflict: bool) -> dict[str, object]:
    lesson = found.lesson
    return {
        **lesson.summary(),
        "match": found.match,
        "guarded": "guard" in lesson.fields,
        "conflict": in_conflict,
        "last_met": lesson.last_met,
    }


def _answering(anti_pattern: Lesson, lessons: Sequence[Lesson]) -> list[Lesson]:
    # Few lessons have the field, and looking for it is much quicker than parsing it.
    return [one for one in lessons if "fixes" in one.fields and anti_pattern.id in one.fixes]


def _briefs(lessons: Sequence[Lesson], ids: Collection[str]) -> list[dict[str, object]]:
    return [_brief(lesson) for lesson in lessons if lesson.id in ids] if ids else []


def _brief(lesson: Lesson) -> dict[str, object]:
    return {**lesson.summary(), "trace": lesson.fields.get("trace", "")}


def _proposals(store: Store, lesson: Lesson) -> object:
    """Return the proposals that it was accepted from, or that it waits as."""
    try:
        own = [one for one in Inbox(store.project).proposals() if proposals.has_become(one, lesson)]
    except (ReflexionError, OSError):  # the Inbox tab says why
        return []
    return [{**one.summary(), "logs": logs_behind(store.project, one)} for one in own]


def _proof(store: Store, lesson: Lesson) -> object:
    proof = proofs.load(store.project, lesson.id)
    if not proof:
        return None
    return {
        **asdict(proof),
        "errors": [redact(error) for error in proof.errors],
        "check": redact(proof.check),
        "diff": redact(proof.diff),
    }


def _guard(_: Store, lesson: Lesson) -> object:
    if lesson.forbidden_command:
        return {"command": lesson.forbidden_command}
    return asdict(parse_guard(lesson.fields["guard"])) if "guard" in lesson.fields else None
