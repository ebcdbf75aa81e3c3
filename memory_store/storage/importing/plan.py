"""Brings the project's lessons and its inbox in line with an imported file."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from memory_store.lesson import Event, EventName, Lesson, plain_rule
from memory_store.redact import redact
from memory_store.storage import entries, splice
from memory_store.storage.archive import archived_ids
from memory_store.storage.importing.source_file import PASSAGE, Found, Skipped, SourceFile
from memory_store.storage.inbox import Inbox, Proposal, Sighting
from memory_store.storage.merging import widened_context
from memory_store.storage.store import Store

_CARRIED: tuple[EventName, ...] = ("seen", "costly", "graduated")  # from a repeat to its twin


class Proposed(NamedTuple):
    line: int
    proposal: Proposal  # it has no id after a dry run


@dataclass
class Imported:
    added: list[Lesson] = field(default_factory=list)
    merged: list[Lesson] = field(default_factory=list)
    retired: list[Lesson] = field(default_factory=list)  # since the file no longer holds them
    proposed: list[Proposed] = field(default_factory=list)
    unworded: list[Proposed] = field(default_factory=list)  # waiting in the file's own words
    skipped: list[Skipped] = field(default_factory=list)


def import_file(project: Path, path: Path, *, dry_run: bool = False) -> Imported:
    """Add the file's labelled lessons, and propose its other text. A second time adds nothing."""
    source = SourceFile(project, path)
    store = Store(project)
    plan = _Plan(store, source)
    if not dry_run and plan.changes_something:
        with store.locked():
            plan = _Plan(store, source)  # another writer may have come in between
            plan.carry_out()
    result = plan.result
    result.skipped = sorted(skip._replace(text=redact(skip.text)) for skip in result.skipped)
    return result


class _Plan:
    """What becomes of each of a file's lessons, given the project's lessons and proposals."""

    def __init__(self, store: Store, source: SourceFile) -> None:
        self.result = Imported(skipped=list(source.skipped))
        self._store = store
        self._name = source.name
        self._before = {lesson.id: lesson for lesson in store.lessons()}
        self._after = dict(self._before)
        self._archived = archived_ids(store)
        everything = [*store.retired(), *self._before.values()]
        self._id_by_rule = {plain_rule(lesson.rule): lesson.id for lesson in everything}
        names = (source.name, Path(source.name).name)
        self._earlier = [one for one in everything if one.fields.get("source") in names]
        self._earlier_by_text: dict[str, list[Lesson]] = defaultdict(list)
        for lesson in self._earlier:
            self._earlier_by_text[_own_mark(lesson.fields)].append(lesson)
        self._proposals = {one.key: one for one in Inbox(store.project).proposals()}
        self._marks = {found.lesson.fields.get(PASSAGE) for found in source.found}
        self._copies: Counter[str] = Counter()
        for found in source.found:
            (self._propose if found.passage else self._place)(found)
        self._outdated: list[str] = []
        if source.is_in_project:  # elsewhere, two files may have one name
            self._drop_what_is_gone()

    @property
    def changes_something(self) -> bool:
        result = self.result
        return self._after != self._before or any([result.proposed, result.retired, self._outdated])

    def carry_out(self) -> None:
        store, inbox = self._store, Inbox(self._store.project)
        _write(store, self._before, self._after)
        for lesson in self.result.retired:
            store.record(lesson.id, "retired", note=self._gone_note)
        inbox.forget(self._outdated)
        filed = {one.key: one for one in inbox.propose(one for _, one in self.result.proposed)}
        self.result.proposed = [
            Proposed(line, filed[one.key]) for line, one in self.result.proposed if one.key in filed
        ]
        self.result.unworded += self.result.proposed

    @property
    def _gone_note(self) -> str:
        return f"no longer in {self._name}"

    def _place(self, found: Found) -> None:
        new = found.lesson
        is_known = new.id in self._after or new.id in self._archived
        same_text = self._earlier_by_text[_own_mark(new.fields)] if PASSAGE in new.fields else []
        twin_id = new.id if is_known else self._id_by_rule.get(plain_rule(new.rule))
        twin_id = twin_id or next((lesson.id for lesson in same_text), "")
        if twin_id in self._after:
            self._repeat(found, self._after[twin_id])
        elif twin_id:
            self._skip(found, "it is in the archive")
        else:
            self._after[new.id] = new
            self._id_by_rule[plain_rule(new.rule)] = new.id
            self.result.added.append(new)

    def _repeat(self, found: Found, twin: Lesson) -> None:
        new = found.lesson
        is_its_own = (
            twin.id in self._before and twin in self._earlier_by_text[_own_mark(twin.fields)]
        )
        extra = [] if found.passage else _unrecorded(new, twin, is_its_own=is_its_own)
        if twin.status == "retired" and twin.events[-1].remark == self._gone_note:
            extra += entries.new_events(["restored"], twin.events, run="", note=self._name)
        context = twin.context if is_its_own else widened_context(new, twin)
        if not extra and context == twin.context:
            self._skip(found, f"already there as [{twin.id}]")
            return
        twin = replace(twin, fields={**twin.fields, "context": context})
        self._after[twin.id] = replace(twin, events=(*twin.events, *extra))
        self.result.merged.append(self._after[twin.id])

    def _propose(self, found: Found) -> None:
        new, mark = found.lesson, found.lesson.fields[PASSAGE]
        text_mark = _own_mark(new.fields)
        self._copies[text_mark] += 1
        key = (
            f"{self._name} {text_mark} {self._copies[text_mark]}"  # whatever its heading is called
        )
        same_text = self._earlier_by_text[text_mark]
        twins = [one for one in same_text if one.fields[PASSAGE] == mark] or self._untied(found)
        earlier = self._proposals.get(key)
        is_unmoved = earlier and earlier.fields.get(PASSAGE) == mark
        if twins:
            for twin in twins:
                self._repeat(found, self._after.get(twin.id, twin))
        elif earlier and (is_unmoved or earlier.state == "declined"):
            state = "waiting" if earlier.state == "open" else earlier.state
            self._skip(found, f"already {state} in the inbox as [{earlier.id}]")
            if earlier.state == "open" and earlier.rule == new.rule:
                self.result.unworded.append(Proposed(found.line, earlier))
        elif same_text and all(self._was_dropped_by_a_person(one) for one in same_text):
            self._skip(found, f"already retired as [{same_text[0].id}]")
        else:
            # Under another heading the same words may mean the opposite, so a person decides.
            moved = [one.id for one in same_text if one.fields[PASSAGE] not in self._marks]
            fields = {label: text for label, text in new.fields.items() if label != "heuristic"}
            sighting = Sighting(f"{self._name}, line {found.line}", new.rule)
            key = f"{key} {mark}" if earlier else key
            proposal = Proposal(new.rule, "import", (sighting,), fields, key, title=new.title)
            self._offer(found, replace(proposal, replaces=tuple(moved)))

    def _offer(self, found: Found, proposal: Proposal) -> None:
        if known := self._proposals.get(proposal.key):
            self._skip(found, f"already in the inbox as [{known.id}]")
        else:
            self.result.proposed.append(Proposed(found.line, proposal))

    def _was_dropped_by_a_person(self, lesson: Lesson) -> bool:
        return lesson.status == "retired" and lesson.events[-1].remark != self._gone_note

    def _untied(self, found: Found) -> list[Lesson]:
        """Return a lesson that has the passage's words, and no field that ties it to them."""
        assert found.passage
        if lesson := self._after.get(self._id_by_rule.get(plain_rule(found.lesson.rule), "")):
            return [lesson]
        own = plain_rule(found.passage.own.replace("**", ""))
        untied = self._earlier_by_text[""]
        return [one for one in untied if plain_rule(one.rule).endswith(own)][:1]

    def _drop_what_is_gone(self) -> None:
        present = {mark.split()[0] for mark in self._marks if mark}
        for lesson in self._earlier:
            is_tied = lesson.fields["source"] == self._name and PASSAGE in lesson.fields
            is_gone = is_tied and _own_mark(lesson.fields) not in present
            # A build or a person may have spoken for it since.
            is_kept = lesson.count("proved") or any(map(self._is_persons_restore, lesson.events))
            if is_gone and lesson.status != "retired" and not is_kept:
                self.result.retired.append(lesson)
        for proposal in self._proposals.values():
            is_tied = proposal.fields.get("source") == self._name and PASSAGE in proposal.fields
            if is_tied and proposal.state == "open" and proposal.fields[PASSAGE] not in self._marks:
                self._outdated.append(proposal.key)

    def _is_persons_restore(self, event: Event) -> bool:
        return event.name == "restored" and event.remark != self._name

    def _skip(self, found: Found, reason: str) -> None:
        self.result.skipped.append(Skipped(found.line, found.lesson.title, reason))


def _own_mark(fields: Mapping[str, str]) -> str:
    """Return the mark of the text that a lesson came from, without that of its heading."""
    return fields.get(PASSAGE, "").partition(" ")[0]


def _unrecorded(new: Lesson, twin: Lesson, *, is_its_own: bool) -> list[Event]:
    """Return the events that `new` adds to the lesson that it repeats."""
    if new.id == twin.id and not twin.events:
        return []  # a plain entry, read from the very file that holds it
    recorded = {(event.name, event.note) for event in twin.events}
    carried = [event for event in new.events if event.name in _CARRIED]
    if is_its_own and PASSAGE in new.fields:  # the file's count may have risen since
        carried = [
            event
            for name in _CARRIED
            for event in [one for one in carried if one.name == name][twin.count(name) :]
        ]
    extra = [event for event in carried if (event.name, event.note) not in recorded]
    if extra and new.trusted and twin.status == "unproven":
        extra += entries.new_events(["approved"], twin.events, run="")
    return extra


def _write(store: Store, before: dict[str, Lesson], after: dict[str, Lesson]) -> None:
    changed = [lesson for id, lesson in after.items() if lesson is not before.get(id)]
    for kind, file in store.files.items():
        lessons = [lesson for lesson in changed if lesson.kind == kind]
        sections = file.stamped() if lessons else file.sections
        new_entries = []
        for lesson in lessons:
            if lesson.id not in before:
                fields = {label: text for label, text in lesson.fields.items() if text}
                new_entries.append(splice.entry(lesson.id, lesson.title, fields, lesson.events))
            elif extra := lesson.events[len(before[lesson.id].events) :]:
                sections = file.with_events(sections, lesson.id, list(extra))
        file.save(file.appended(sections, *new_entries))
    for lesson in changed:
        if lesson.id in before and lesson.context != before[lesson.id].context:
            store.update(lesson.id, fields={"context": lesson.context})
