"""The lessons as the page shows them: a list to search, and one lesson in full."""

import secrets
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict
from operator import attrgetter
from pathlib import Path
from threading import Lock
from typing import Any, Literal

from pydantic import BaseModel, Field

from crew.settings import load_settings
from crew.writer.targets import rules_of, targets
from memory_store.errors import ReflexionError
from memory_store.guards.checking import parse_guard
from memory_store.lesson import Lesson, Status, open_conflicts, recallable
from memory_store.recall.ranking import missing_paths
from memory_store.redact import redact
from memory_store.storage import proofs
from memory_store.storage.store import Store
from reflexion.web.background import Traffic
from reflexion.web.finder import Finder, Found
from reflexion.web.order import newest_first


class Search(BaseModel, extra="forbid"):
    text: str = ""
    status: Status | Literal["all", "conflict"] = "all"
    offset: int = Field(0, ge=0)
    limit: int = Field(50, ge=1, le=1_000)


class Library:
    def __init__(self, project: Path) -> None:
        self.store = Store(project)
        self.traffic = Traffic()
        self._finder = Finder(self.store, self.traffic)
        self._lock = Lock()
        self._lessons: Sequence[Lesson] = ()
        self._newest_first: list[Lesson] = []
        self._ordered: Sequence[Lesson] = ()  # the lessons that `_newest_first` was made from
        self._version = ""

    def close(self) -> None:
        self._finder.close()

    def state(self) -> dict[str, object]:
        """Return what the page polls. `lessons` changes when a search might answer otherwise."""
        lessons = self._follow()
        notice = self._finder.notice(lessons)
        return {"lessons": f"{self._version}.{self._finder.indexing.rounds}", "notice": notice}

    def search(self, search: Search) -> dict[str, object]:
        lessons = self._follow()
        conflicting = open_conflicts(lessons)
        typed = search.text.strip()
        hits = {one.lesson.id: one for one in self._finder.find(lessons, typed)} if typed else {}
        found = [one.lesson for one in hits.values()] if typed else self._in_order(lessons)
        in_conflict = [lesson for lesson in found if lesson.id in conflicting]
        counts = Counter[str](map(attrgetter("status"), found))
        counts.update(all=len(found), conflict=len(in_conflict))
        if search.status == "conflict":
            found = in_conflict
        elif search.status != "all":
            found = [lesson for lesson in found if lesson.status == search.status]
        rows = [
            _row(hits.get(lesson.id, Found(lesson)), in_conflict=lesson.id in conflicting)
            for lesson in found[search.offset : search.offset + search.limit]
        ]
        return {"lessons": rows, "found": len(found), "counts": counts, "stored": len(lessons)}

    def describe(self, id: str) -> dict[str, Any]:
        store = self.store
        lessons = self._follow()
        lesson = store.get(id)
        path, line = store.where(lesson.id)
        live = lesson.trusted or any(other is lesson for other in recallable(lessons))
        described: dict[str, Any] = {
            **lesson.summary(),
            "place": f"{path.relative_to(store.project).as_posix()}:{line}",
            "fields": dict(lesson.fields),
            "failure": lesson.failure,
            "events": [
                {**asdict(event), "run": event.run, "remark": event.remark}
                for event in lesson.events
            ],
            "is_guess": lesson.is_guess,
            "compatible": _briefs(lessons, lesson.compatible),
            "recallable": live,
            "keeps_missing": lesson.keeps_missing,
            "rests_on_an_agent": lesson.rests_on_an_agent,
            "began_as": _briefs(lessons, lesson.fixes),
            "answered_by": [_brief(other) for other in _answering(lesson, lessons)],
            "conflicts": [_brief(other) for other in open_conflicts(lessons).get(lesson.id, [])],
            "missing_paths": missing_paths(store.project, lesson),
            "problems": [],
        }
        # A broken proof, guard or doc block must not hide the lesson that would mend it.
        for name, read in {"proof": _proof, "guard": _guard, "promoted": _promoted}.items():
            try:
                described[name] = read(store.project, lesson)
            except ReflexionError as error:
                described["problems"].append(str(error))
        return described

    def _follow(self) -> Sequence[Lesson]:
        """Return the lessons on file. If they have changed, so does the token that is polled."""
        with self._lock:
            lessons = self.store.lessons()
            if lessons is not self._lessons:
                self._lessons = lessons
                self._version = secrets.token_hex()
            return lessons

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
        "why": found.why,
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


def _proof(project: Path, lesson: Lesson) -> object:
    proof = proofs.load(project, lesson.id)
    if not proof:
        return None
    return {
        **asdict(proof),
        "errors": [redact(error) for error in proof.errors],
        "check": redact(proof.check),
        "diff": redact(proof.diff),
    }


def _guard(_: Path, lesson: Lesson) -> object:
    if lesson.forbidden_command:
        return {"command": lesson.forbidden_command}
    return asdict(parse_guard(lesson.fields["guard"])) if "guard" in lesson.fields else None


def _promoted(project: Path, lesson: Lesson) -> object:
    """Return each doc file that holds the lesson, with its wording there."""
    found = []
    for target in targets(project, load_settings(project)):
        rules = rules_of(project, target)
        if lesson.id in rules:
            _stamp, wording = rules[lesson.id]
            found.append(
                {"file": target.name, "binding": target.binding, "wording": redact(wording)}
            )
    return found
