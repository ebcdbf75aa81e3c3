"""A project's lessons, read from its Markdown files and spliced into them under a lock."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from operator import attrgetter, is_
from pathlib import Path
from threading import RLock
from typing import NamedTuple

from memory_store.errors import ReflexionError
from memory_store.lesson import Event, EventName, Kind, Lesson
from memory_store.project import local_dir
from memory_store.redact import Redactor, redactor
from memory_store.storage import amendments, entries, markdown, splice
from memory_store.storage.cache import CacheFile, Parsed, sha256
from memory_store.storage.lesson_file import LessonFile
from memory_store.storage.markdown import Section

LOCK_WAIT_SECONDS = 120
LOCK_POLL_SECONDS = 0.005
QUOTED_ID_CHARS = 40
CACHED_FROM_BYTES = 20_000  # less is parsed in no time


class _Source(NamedTuple):
    """All that a lesson is made from. While it stays equal, the Lesson object is reused."""

    kind: Kind
    section: Section
    events: list[Event]


class Store:
    def __init__(self, project: Path) -> None:
        self.project = Path(project)
        self.files: dict[Kind, LessonFile] = {
            "anti-pattern": LessonFile(self.project, "anti_patterns.md", "Anti-patterns"),
            "pattern": LessonFile(self.project, "patterns.md", "Patterns"),
        }
        self.archive = LessonFile(self.project, "archive.md", "Archive")
        self._by_id: dict[str, Lesson] = {}
        self._sources: dict[str, _Source] = {}
        self._lessons: list[Lesson] = []
        self._stale = False  # outlasts a call in which one file changed and the next one raised
        self._is_new = True
        self._state = RLock()  # guards the fields above; `locked` guards the files

    def lessons(self) -> list[Lesson]:
        """Return what the files hold now. It is the same list object until a lesson changes."""
        with self._state:
            files = (*self.files.values(), self.archive)
            for file in files:
                if file.refresh():
                    self._stale = True
            if self._is_new and sum(len(file.content) for file in files) >= CACHED_FROM_BYTES:
                self._read_with_cache([file.content for file in files])
            elif self._stale:
                self._publish(self._assemble())
            self._stale = self._is_new = False
            return self._lessons

    def retired(self) -> list[Lesson]:
        """Return the retired lessons, pruned or not. All in the archive count as patterns."""
        with self._state:
            lessons = list(self.lessons())
            events = self._archived_events()
            redact = redactor()
            for section in self.archive.sections:
                if section.id and section.id not in self._by_id:
                    lessons.append(_lesson(_Source("pattern", section, events[section.id]), redact))
        return [lesson for lesson in lessons if lesson.status == "retired"]

    def find(self, id: str) -> Lesson | None:
        """Return the lesson with this id, which may be typed with brackets or in capitals."""
        with self._state:
            self.lessons()
            return self._by_id.get(id.strip("[] ").lower())

    def get(self, id: str) -> Lesson:
        if lesson := self.find(id):
            return lesson
        typed = id[:QUOTED_ID_CHARS]
        raise ReflexionError(f"No lesson has the id {typed!r}. `reflexion list` shows the ids.")

    def where(self, id: str) -> tuple[Path, int]:
        """Return the file and the line at which a lesson starts."""
        with self._state:
            lesson = self.get(id)
            file = self.files[lesson.kind]
            return self.project / file.name, file.lines()[lesson.id]

    def newly_typed(self) -> set[str]:
        """Return the ids of the entries that people have typed, and no write has stamped yet."""
        with self._state:
            self.lessons()
            sections = [section for file in self.files.values() for section in file.sections]
        return {section.id for section in sections if section.id and not section.stamped}

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep every other thread and process from writing. It may be entered again."""
        from filelock import FileLock, Timeout

        lock = FileLock(local_dir(self.project) / "lessons.lock", is_singleton=True)
        try:
            lock.acquire(timeout=LOCK_WAIT_SECONDS, poll_interval=LOCK_POLL_SECONDS)
        except Timeout:
            raise ReflexionError(
                f"Another process has held {lock.lock_file} for {LOCK_WAIT_SECONDS} seconds. "
                "Let it finish, or run `reflexion stop`, and try again."
            ) from None
        try:
            yield
        finally:
            lock.release()

    def add(
        self,
        kind: Kind,
        title: str,
        fields: Mapping[str, str],
        events: Sequence[EventName],
        *,
        run: str = "",
        id: str = "",
    ) -> Lesson:
        """Write a new lesson. "evidence" takes the raw error lines. `id` is its proposal's."""
        values = _without_empty(entries.clean_fields(fields, run))
        title = entries.clean_title(title, values.get("heuristic", ""))
        entries.check_whole(title, values)
        id = id or markdown.id_from(os.urandom(markdown.ID_CHARS))
        text = splice.entry(id, title, values, entries.new_events(events, (), run))
        with self.locked(), self._state:
            self.lessons()  # reads what other writers added before we had the lock
            file = self.files[kind]
            return self._save(id, file, file.appended(file.stamped(), text))

    def record(self, id: str, *events: EventName, run: str = "", note: str = "") -> Lesson:
        """Add event lines to a lesson."""
        with self.locked(), self._state:
            lesson = self.get(id)
            if not events:
                return lesson
            file = self.files[lesson.kind]
            new = entries.new_events(events, lesson.events, run, note)
            sections = file.with_events(file.stamped(), lesson.id, new)
            return self._save(lesson.id, file, sections)

    def update(
        self, id: str, *, title: str | None = None, fields: Mapping[str, str] = {}
    ) -> Lesson:
        """Change the title or some fields. An empty value removes the field.

        A title that only repeats the old rule follows the new one.
        """
        changes = entries.clean_fields(fields)
        with self.locked(), self._state:
            lesson = self.get(id)
            values = _without_empty({**lesson.fields, **changes})
            rule = values.get("heuristic", "")
            if title is None and entries.title_follows(lesson.title, lesson.rule, rule):
                title = ""
            if title is not None:
                title = entries.clean_title(title, rule)
            entries.check_whole(title or lesson.title, values)
            file = self.files[lesson.kind]
            if amends := file.amends(lesson.id):
                values[amendments.LABEL] = amends
                sections = file.amended(lesson.id, title or lesson.title, values)
            else:
                sections = file.edited(lesson.id, title, changes)
            return self._save(lesson.id, file, sections)

    def _save(self, id: str, file: LessonFile, sections: list[Section]) -> Lesson:
        """Write a splice that concerns one lesson, and read only that lesson again."""
        for other in self.files.values():
            if other is not file:
                other.save(other.stamped())
        file.save(sections)
        self._publish(self._by_id | self._assemble(id))
        return self._by_id[id]

    def _read_with_cache(self, contents: list[bytes]) -> None:
        """Parse the files only if their bytes differ from those that the cache was made from."""
        cache = CacheFile("lessons", self.project.resolve(), redactor().known_in(contents))
        files, cached = sha256(contents), Parsed.from_json(cache.read())
        self._publish({lesson.id: lesson for lesson in cached.lessons})
        if files != cached.files:
            self._publish(self._assemble())
            cache.write(Parsed(files, self._lessons).as_json())

    def _assemble(self, only: str = "") -> dict[str, Lesson]:
        """Return the lessons by id: all of them, or `only` the one with that id."""
        redact = redactor()
        lessons = {}
        for id, source in self._find_sources(only).items():
            lesson = self._by_id.get(id)
            if not lesson or self._sources.get(id) != source:
                self._sources[id] = source
                lesson = _lesson(source, redact, lesson)
            lessons[id] = lesson
        return lessons

    def _find_sources(self, only: str) -> dict[str, _Source]:
        """Join each entry with the events that name it, wherever a merge has left them.

        Of several entries with one id, the first that has it in its heading is read.
        """
        sources: dict[str, _Source] = {}
        # A merge can put a pruned entry back without the line that retired it.
        events = self._archived_events()  # shared with the sources
        for kind, file in self.files.items():
            sections = file.foreign + file.sections
            if only:
                sections = [one for one in sections if one.id == only or only in one.named]
            for section in sections:
                for id, event in section.events:
                    events[id].append(event)
                if not section.id or (only and section.id != only):
                    continue
                earlier = sources.get(section.id)
                if not earlier or (section.stamped and not earlier.section.stamped):
                    sources[section.id] = _Source(kind, section, events[section.id])
        return sources

    def _archived_events(self) -> defaultdict[str, list[Event]]:
        events: defaultdict[str, list[Event]] = defaultdict(list)
        for section in self.archive.sections:
            for id, event in section.events:
                events[id].append(event)
        return events

    def _publish(self, by_id: dict[str, Lesson]) -> None:
        """Make these the current lessons. The list is replaced only if one of them is new."""
        self._by_id = by_id
        lessons = sorted(by_id.values(), key=attrgetter("kind"))
        if not _same_objects(lessons, self._lessons):
            self._lessons = lessons


def _same_objects(ours: list[Lesson], theirs: list[Lesson]) -> bool:
    return len(ours) == len(theirs) and all(map(is_, ours, theirs))


def _without_empty(fields: Mapping[str, str]) -> dict[str, str]:
    return {label: text for label, text in fields.items() if text}


def _lesson(source: _Source, redact: Redactor, known: Lesson | None = None) -> Lesson:
    """Return the lesson as agents see it, without secrets. If it equals `known`, that is reused."""
    kind, section, events = source
    title = section.title
    fields = section.fields
    if amendments.LABEL in fields:
        fields = {label: text for label, text in fields.items() if label != amendments.LABEL}
    lesson = _in_order(section.id, kind, title, fields, events)
    if known and lesson == known:
        return known  # which has been searched for secrets
    # Secrets are rare, and one search of the whole is quicker than one for each part.
    whole = "\n".join([title, *fields.values(), *(event.note for event in events)])
    if redact(whole) != whole:
        fields = {label: redact(value) for label, value in fields.items()}
        events = [Event(event.at, event.name, redact(event.note)) for event in events]
        lesson = _in_order(section.id, kind, redact(title), fields, events)
    return known if known and lesson == known else lesson


def _in_order(
    id: str, kind: Kind, title: str, fields: Mapping[str, str], events: list[Event]
) -> Lesson:
    title = title or entries.clean_title("", fields["heuristic"])
    distinct = dict.fromkeys(events)  # a cherry-pick can leave a line twice
    return Lesson(id, kind, title, fields, tuple(sorted(distinct, key=attrgetter("at"))))
