"""A project's memory: write a lesson down, and get it back when it applies."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from threading import RLock
from typing import Literal, Self

from memory_store.config import load_config
from memory_store.errors import ReflexionError
from memory_store.lesson import PERSONAL, EventName, Kind, Lesson
from memory_store.logs.failure import MAX_LINE, error_lines, strip_ansi
from memory_store.recall import merging
from memory_store.recall.far import FarLessons
from memory_store.recall.far_search import FarSearch
from memory_store.recall.query import MAX_QUERY_CHARS, Query, parse_query, words
from memory_store.recall.ranking import Hit, rank
from memory_store.recall.search import Search
from memory_store.recall.sharing import Sharing, Wait
from memory_store.recall.stance import opposed
from memory_store.recall.team_copy import TeamCopy
from memory_store.redact import redact_for_sharing
from memory_store.storage import entries
from memory_store.storage.in_use import InUse
from memory_store.storage.personal import is_personal, personal_folder
from memory_store.storage.store import Store

Origin = Literal["person", "guess", "build", "confirmed build"]
Judge = Callable[[str, Sequence[Lesson]], Lesson | None]
MAX_HITS = 1_000
NEIGHBOURS = 5
MAX_QUOTED_LINES = 3  # a longer failure is taken for a log
EVIDENCE_LINES = 4
_FIRST_EVENTS: dict[Origin, list[EventName]] = {
    "person": ["seen"],
    "guess": ["guessed", "seen"],
    "build": ["seen", "proved", "unconfirmed"],
    "confirmed build": ["seen", "proved", "confirmed"],
}


class Memory:
    """Safe to share among threads, and to open in many processes. It starts no process itself."""

    def __init__(
        self, project_dir: str | Path, *, progress: Callable[[str], None] | None = None
    ) -> None:
        self.project = Path(project_dir).resolve()
        if not self.project.is_dir():
            raise ReflexionError(f"{project_dir} is not a folder. Name the project's folder.")
        self.store = Store(self.project)
        self._in_use = InUse(self.project)
        config = load_config()
        if is_personal(self.project):
            config = replace(config, chroma_url="")  # these lessons never reach a team
        progress = progress or logging.getLogger("reflexion").warning
        self._search = Search(self.project, config.embedder, progress)
        self._sharing = Sharing(self._search, config)
        copy = TeamCopy(config) if config.chroma_url else None
        self._far = FarLessons(self.store, self._in_use, self._search.keywords, copy, progress)
        self._far_search = FarSearch(self._far, self._search)
        self._lock = RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._search.close()

    def lessons(self) -> list[Lesson]:
        return self.store.lessons()

    def in_use(self) -> list[Lesson]:
        """Return the project's lessons as agents get them: with this clone's local ones."""
        with self._lock:
            return self._in_use.follow(self.lessons())

    def personal_lessons(self, limit: int | None = None) -> list[Lesson]:
        """Return the user's trusted personal lessons that hold here, last met first."""
        with self._lock:
            return list(islice(self._far.recent_personal(), limit))

    def unfiled_lesson(self, id: str) -> Lesson | None:
        """Return the local, personal or team lesson with this id, if it may be recalled here."""
        wanted = id.strip("[] ").lower()
        with self._lock:
            lessons = [*self.in_use(), *self._far.follow()]
        return next((one for one in lessons if one.origin and one.id == wanted), None)

    def recall(
        self,
        text: str,
        k: int = 3,
        *,
        files: Iterable[str | Path] = (),
        far: bool = False,
        team: bool = True,
        wait: bool = True,
    ) -> list[Hit]:
        """Return the `k` lessons that bear most on a question, a task or a log, best first.

        With `far`, personal lessons count too, and with `team` the team's. They follow the
        project's own, and each has an `origin`. Without `wait`, the team's server gets no moment.
        """
        query = self._query(text, k, files)
        with self._lock:
            self._share(fetch=far and team, wait="briefly" if wait else "never")
            if not query.text:
                return []
            matches = self._search.matches(query, k) if self._search.live else []
            hits = rank(query, matches, k, self.project)
            if not (far and self._far.follow()):
                return hits
            beyond = self._far_search.matches(query, k)
            if not team:
                beyond = [match for match in beyond if match.lesson.origin == PERSONAL]
            return self._far.join(hits, query, beyond, k)

    def recall_everywhere(
        self, text: str, k: int = 3, *, files: Iterable[str | Path] = ()
    ) -> list[Hit]:
        """As `recall`, over the proven lessons of every project on the team's Chroma server."""
        query = self._query(text, k, files)
        with self._lock:
            self._follow()
            return self._sharing.recall(self._in_use.shared, query, k)

    def refresh(self, *, wait: bool = True) -> None:
        """Bring the index and the team's server up to date now, and not at the next query.

        Without `wait`, the exchange with the server goes on in the background.
        """
        with self._lock:
            self._share(fetch=True, wait="to the end" if wait else "never")
            self._search.warm()
            self._far_search.warm()

    @property
    def trouble(self) -> str:
        """Why recall goes by keywords alone, if it does."""
        return self._search.trouble

    def remember(
        self,
        rule: str,
        title: str = "",
        context: str = "",
        failure: str = "",
        *,
        costly: bool = False,
        kind: Kind = "pattern",
        origin: Origin = "person",
        run: str = "",
        fields: Mapping[str, str] | None = None,
        judge: Judge | None = None,
        supersedes: Lesson | None = None,
        id: str = "",
    ) -> Lesson:
        """Write a lesson, or count one more sighting of the lesson that already says it.

        `failure` may be a whole log. `judge` picks which of up to three near lessons the rule
        restates, if any; it is asked only where the rule without a model finds none. The lesson
        that it `supersedes` is retired. A new lesson gets `id`, if that is given.

        Only a person brings back a retired rule. For a guess or a build that repeats one, nothing
        is written and the retired lesson is returned, which may be in the archive.
        """
        given = {"context": context, "evidence": evidence_of(failure), "heuristic": rule}
        values = dict(fields or {})
        values.update({label: text for label, text in given.items() if text})
        if origin != "person":  # what a person types may hold a commit's id on purpose
            title = redact_for_sharing(title)
            values = {label: redact_for_sharing(text) for label, text in values.items()}
        new = _draft(kind, title, values, run)
        if supersedes and merging.repeats(new, supersedes):
            raise ReflexionError(f"[{supersedes.id}] already says this. Give the new rule.")
        # The slow work comes first, so that the lock is held only to look again and to write.
        before = self.lessons()
        twin = self._find_twin(new, origin)
        if not twin and judge:
            twin = self._ask_judge(new, origin, judge)
        with self.store.locked():
            if self.lessons() is not before:  # another writer came in between
                twin = self._find_twin(new, origin) or self._current(twin)
            if twin and supersedes and twin.id == supersedes.id:
                twin = None
            if twin:
                lesson = self._merge(new, twin, origin, run, costly)
            else:
                events = _first_events(origin, costly)
                lesson = self.store.add(kind, title, values, events, run=run, id=id)
            if supersedes:
                self.store.record(supersedes.id, "retired", note=f"superseded by {lesson.id}")
        if self._sharing.on:
            with self._lock:
                self._share()
        return lesson

    def conflicts(self, lesson: Lesson) -> list[Lesson]:
        """Return the recallable lessons that say the opposite of this one."""
        return [other for other in self._neighbours(lesson, live=True) if opposed(lesson, other)]

    def unreachable(self) -> list[Lesson]:
        """Return the recallable lessons that the index does not find, even after a rebuild.

        Raises `Unavailable` where there is no embedder or the index cannot be written.
        """
        with self._lock:
            self._follow()
            return self._search.unreachable()

    def in_other_languages(self) -> list[Lesson]:
        """Return the recallable lessons in a language that the embedder does not know."""
        with self._lock:
            self._follow()
            return self._search.foreign()

    def _neighbours(self, lesson: Lesson, *, live: bool) -> list[Lesson]:
        """Return the lessons that share most keywords with this one; if `live`, the recallable."""
        query = Query("", words(f"{lesson.rule} {lesson.title} {lesson.failure}"))
        with self._lock:
            self._follow()
            found = self._search.by_keywords(query, NEIGHBOURS, live=live)
        return [other for other in found if other.id != lesson.id and not other.origin]

    def _find_twin(self, new: Lesson, origin: Origin) -> Lesson | None:
        """Return the lesson that already says what `new` says, in the same words or in others."""
        repeated = _mergeable(new, merging.repeated(new, self.lessons()), origin)
        if repeated:
            trusted = [old for old in repeated if old.trusted]
            return trusted[0] if trusted else repeated[0]
        retired = self._retired_against(new, origin)
        if repeated := merging.repeated(new, retired):
            return repeated[0]
        near = _mergeable(new, self._neighbours(new, live=False), origin) + retired
        return merging.restated(new, near, self._search.cosine)

    def _retired_against(self, new: Lesson, origin: Origin) -> list[Lesson]:
        """Return the retired lessons that `new` must not bring back."""
        is_in_use = any(old.trusted for old in merging.repeated(new, self.lessons()))
        if origin == "person" or is_in_use:
            return []
        return self.store.retired()

    def _ask_judge(self, new: Lesson, origin: Origin, judge: Judge) -> Lesson | None:
        """Return the near lesson that `judge` takes for a twin. It cannot name any other."""
        found = self._neighbours(new, live=False)
        hits = self.recall(f"{new.title}. {new.rule}")
        found += [hit.lesson for hit in hits if not hit.lesson.origin]
        retired = merging.closest_in_words(new, self._retired_against(new, origin))
        distinct = {old.id: old for old in _mergeable(new, found, origin) + retired}
        near = merging.plausible(new, distinct.values(), self._search.cosine)
        if not near:
            return None
        verdict = judge(new.rule, near)
        if not verdict:
            return None
        return next((old for old in near if old.id == verdict.id), None)

    def _current(self, lesson: Lesson | None) -> Lesson | None:
        """Return the lesson as the files hold it now, or None if it is gone."""
        if not lesson:
            return None
        known = self.lessons() + self.store.retired()
        return next((other for other in known if other.id == lesson.id), None)

    def _merge(self, new: Lesson, old: Lesson, origin: Origin, run: str, costly: bool) -> Lesson:
        """Record `new` as one more sighting of `old`."""
        if origin != "person" and old.status == "retired":
            return old
        if origin == "guess" and old.status != "unproven":
            return old  # a model that echoes what it was told has not met the mistake again
        if additions := _missing_fields(new, old):
            self.store.update(old.id, fields=additions)
        if not old.count("seen"):
            self.store.record(old.id, "seen")  # the sighting that made a person write it by hand
        events = _merge_events(old, origin, run, costly)
        if "seen" in events and not merging.repeats(new, old):
            # The other wording stays on file, so that a wrong merge loses nothing.
            note = f"as: {new.rule}"[: entries.MAX_RULE_CHARS]
            self.store.record(old.id, "seen", run=run, note=note)
            events.remove("seen")
        return self.store.record(old.id, *events, run=run)

    def _query(self, text: str, k: int, files: Iterable[str | Path]) -> Query:
        if not 1 <= k <= MAX_HITS:
            raise ReflexionError(f"The number of hits must be from 1 to {MAX_HITS:,}, not {k}.")
        paths = (str(self.project / file).removeprefix(f"{self.project}/") for file in files)
        return parse_query(text, paths)

    def _follow(self) -> None:
        """Tell the search what the files and the local state hold now."""
        self._search.follow(self.in_use())

    def _share(self, *, fetch: bool = False, wait: Wait = "briefly") -> None:
        """Bring the search and, if there is one, the team's server up to date with the files."""
        self._follow()
        self._sharing.catch_up(self._in_use.shared, fetch=fetch, wait=wait)


def personal_memory(progress: Callable[[str], None] | None = None) -> Memory:
    """Return the user's personal lessons as a Memory. Their folder is created if it is missing."""
    return Memory(personal_folder(), progress=progress)


def _draft(kind: Kind, title: str, values: Mapping[str, str], run: str) -> Lesson:
    """Return the lesson as it would be written, with no id yet. Bad input is refused here."""
    cleaned = entries.clean_fields(values, run)
    entries.check_whole(title, cleaned)
    return Lesson("", kind, entries.clean_title(title, cleaned["heuristic"]), cleaned)


def _mergeable(new: Lesson, lessons: Iterable[Lesson], origin: Origin) -> list[Lesson]:
    """Return those of the lessons that `new` may be merged into."""
    if origin == "person":
        return list(lessons)
    kind = new.kind if origin == "guess" else "pattern"
    return [old for old in lessons if old.kind == kind and old.status != "retired"]


def _first_events(origin: Origin, costly: bool) -> list[EventName]:
    events = list(_FIRST_EVENTS[origin])
    if costly:
        events.append("costly")
    return events


def _merge_events(old: Lesson, origin: Origin, run: str, costly: bool) -> list[EventName]:
    """Return the events that a new sighting adds to `old`. A run records each only once."""
    events: list[EventName] = ["seen"]
    if origin == "build":
        events += ["proved"] if old.trusted else ["proved", "unconfirmed"]
    if origin == "confirmed build":
        events += ["proved", "confirmed"]
    if origin == "person" and (old.rests_on_an_agent or not old.trusted):
        events.append("approved")
    if costly and (not old.count("costly") or old.binding_decision == "demoted"):
        events.append("costly")
    recorded = {event.name for event in old.events if run and event.run == run}
    return [name for name in events if name not in recorded]


def _missing_fields(new: Lesson, old: Lesson) -> dict[str, str]:
    """Return the fields in which `new` has something that `old` lacks."""
    fields = {}
    if set(new.fixes) - set(old.fixes):
        all_fixes = dict.fromkeys(old.fixes + new.fixes)
        fields["fixes"] = ", ".join(f"[{id}]" for id in all_fixes)
    if new.failure and not old.failure:
        fields["evidence"] = new.failure
    return fields


def evidence_of(failure: str) -> str:
    """Return a lesson's Evidence: a few lines as they were given, or the error lines of a log."""
    if len(failure) > MAX_QUERY_CHARS:
        raise ReflexionError(f"The failure is past the limit of {MAX_QUERY_CHARS:,} characters.")
    failure = redact_for_sharing(strip_ansi(failure))  # first: a cut secret is not found
    lines = failure.strip().splitlines()
    if len(lines) > MAX_QUOTED_LINES or any(len(line) > MAX_LINE for line in lines):
        lines = error_lines(failure, EVIDENCE_LINES)
    return "\n".join(lines)
