"""A project's memory: write a lesson down, and get it back when it applies."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from threading import RLock
from typing import NamedTuple, Self

from memory_store.config import load_config
from memory_store.errors import ReflexionError
from memory_store.lesson import PERSONAL, Kind, Lesson, open_conflicts
from memory_store.logs.failure import MAX_LINE, error_lines, strip_ansi
from memory_store.recall.keywords import Keywords
from memory_store.recall.neighbours import worth_judging
from memory_store.recall.query import MAX_QUERY_CHARS, Query, parse_query, words
from memory_store.recall.ranking import Hit, rank
from memory_store.recall.search import Search
from memory_store.redact import redact_for_sharing
from memory_store.sharing.personal_and_team import PersonalAndTeamLessons
from memory_store.sharing.team_copy import TeamCopy
from memory_store.sharing.team_sync import TeamSync, Wait
from memory_store.sharing.vector_search import VectorSearch
from memory_store.storage import entries, merging, worktrees
from memory_store.storage.in_use import InUse
from memory_store.storage.merging import Origin
from memory_store.storage.personal import is_personal, personal_folder
from memory_store.storage.store import Store

MAX_HITS = 1_000
NEIGHBOURS = 5
MAX_QUOTED_LINES = 3  # a longer failure is taken for a log
EVIDENCE_LINES = 4


class Relation(NamedTuple):
    """What a model or a person says of a new rule, given the lessons nearest to it."""

    same_as: Lesson | None = None
    replaces: Lesson | None = None
    contradicts: Lesson | None = None


Judge = Callable[[str, Sequence[Lesson]], Relation]


class Memory:
    """Safe to share among threads, and to open in many processes. It starts no process itself.

    Recall compares every vector. With `mirror` it syncs and asks Chroma, which is slow to load.
    """

    def __init__(
        self,
        project_dir: str | Path,
        *,
        progress: Callable[[str], None] | None = None,
        mirror: bool = False,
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
        self._search = Search(self.project, config.embedder, progress, mirror=mirror)
        self._sharing = TeamSync(self._search, config)
        copy = TeamCopy(config) if config.chroma_url else None
        self._far = PersonalAndTeamLessons(
            self.store, self._in_use, self._search.keywords, copy, progress
        )
        self._far_search = VectorSearch(self._far, self._search)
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

    def personal_lessons(self) -> list[Lesson]:
        """Return the user's trusted personal lessons that hold here, last met first."""
        with self._lock:
            return self._far.recent_personal()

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
            hits = [self._with_conflicts(hit) for hit in rank(query, matches, k, self.project)]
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
        relation: Relation | None = None,
        id: str = "",
    ) -> Lesson:
        """Write a lesson, or count one more sighting of the lesson that already says it.

        `failure` may be a whole log. Code merges only exact repeats. Other wordings take a
        `relation`, or a `judge` that gives one. A new lesson gets `id`, if that is given.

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
        # The slow work comes first, so that the lock is held only to look again and to write.
        if judge and not merging.exact_twin(self.store, new, origin):
            near = self._near(new, origin)
            relation = judge(new.rule, near) if near else None
        same_as, replaces, contradicts = relation or Relation()
        if replaces and merging.repeats(new, replaces):
            raise ReflexionError(f"[{replaces.id}] already says this. Give the new rule.")
        with self.store.locked():
            twin = merging.exact_twin(self.store, new, origin)
            if same_as:  # `twin` is then the call before this one, which found the nearest
                replaces = twin if twin and twin.id != same_as.id else None
                twin = self.store.find(same_as.id) or same_as
            if twin and not same_as and (replaces or contradicts) and twin.trusted:
                lesson = twin  # to say more about a rule is not to meet it again
            elif twin:
                lesson = merging.merge(self.store, new, twin, origin, run, costly)
            else:
                events = merging.FIRST_EVENTS[origin] + (["costly"] if costly else [])
                lesson = self.store.add(kind, title, values, events, run=run, id=id)
            if replaces:
                self.store.record(replaces.id, "retired", note=f"superseded by {lesson.id}")
            if contradicts and contradicts.id != lesson.id:
                lesson = merging.mark_conflict(self.store, lesson.id, contradicts.id)
        worktrees.share(self.store)
        if self._sharing.on:
            with self._lock:
                self._share()
        return lesson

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

    def _near(self, new: Lesson, origin: Origin) -> list[Lesson]:
        """Return the lessons that `new` may repeat or contradict. Retired ones are among them."""
        query = Query("", words(f"{new.rule} {new.title} {new.failure}"))
        found = [hit.lesson for hit in self.recall(f"{new.title}. {new.rule}", NEIGHBOURS)]
        found = [old for old in found if not old.origin and merging.may_merge(new, old, origin)]
        found += Keywords(self.store.retired()).best(query, 1)
        return worth_judging(new, found, self._search.cosine)

    def _with_conflicts(self, hit: Hit) -> Hit:
        if not hit.lesson.conflicts:
            return hit
        others = open_conflicts(self.in_use()).get(hit.lesson.id, [])
        return replace(hit, conflicts=tuple(other.id for other in others))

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


def evidence_of(failure: str) -> str:
    """Return a lesson's Evidence: a few lines as they were given, or the error lines of a log."""
    if len(failure) > MAX_QUERY_CHARS:
        raise ReflexionError(f"The failure is past the limit of {MAX_QUERY_CHARS:,} characters.")
    failure = redact_for_sharing(strip_ansi(failure))  # first: a cut secret is not found
    lines = failure.strip().splitlines()
    if len(lines) > MAX_QUOTED_LINES or any(len(line) > MAX_LINE for line in lines):
        lines = error_lines(failure, EVIDENCE_LINES)
    return "\n".join(lines)
