"""Reads a file that is to be imported: its lessons, and the passages that may be rules."""

import zlib
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from memory_store.errors import ReflexionError
from memory_store.files import read_text
from memory_store.lesson import Event, Kind, Lesson, plain_rule
from memory_store.redact import redact
from memory_store.storage import entries, markdown
from memory_store.storage.importing.blocks import blocks_of
from memory_store.storage.importing.front_matter import front_matter_globs, with_globs
from memory_store.storage.importing.labelled import entries_in
from memory_store.storage.importing.passages import Passage, led_by, passages_in
from memory_store.storage.instruction_files import folder_ruled_by
from memory_store.storage.lesson_file import (
    MAX_FILE_BYTES,
    MAX_FILE_MIB,
    check_foreign_size,
    numbered,
)
from memory_store.storage.markdown import Section
from memory_store.storage.scanning import scan

PASSAGE = "passage"  # the field that ties a lesson to the text that it was imported from


class Found(NamedTuple):
    line: int
    lesson: Lesson
    passage: Passage | None = None  # if no label says that it is a rule


class Skipped(NamedTuple):
    line: int
    text: str
    reason: str


class SourceFile:
    def __init__(self, project: Path, path: Path) -> None:
        text = _read_checked(path)
        place = path.parent.resolve() / path.name
        self.is_in_project = place.is_relative_to(project.resolve())
        self.name = path.name
        self._globs = front_matter_globs(text)
        if self.is_in_project:
            self.name = place.relative_to(project.resolve()).as_posix()
            if folder := folder_ruled_by(self.name):
                self._globs = [f"{folder}/{glob}" for glob in self._globs or ["**"]]
        self.found: list[Found] = []
        self.skipped: list[Skipped] = []
        sections = markdown.parse(text)
        self._events: dict[str, list[Event]] = {}
        for id, event in dict.fromkeys(line for section in sections for line in section.events):
            self._events.setdefault(id, []).append(event)
        self._read_our_format(sections)
        self._read_other_text(markdown.foreign_text(sections))
        self.found.sort(key=lambda found: found.line)

    def _read_our_format(self, sections: list[Section]) -> None:
        for line, section in numbered(sections):
            heading = markdown.heading(section.text)
            if section.id:
                self._add(line, replace(section, events=()))
                scanned = scan(section.text)
                for number in scanned.prose[:1]:
                    self._skip(line + number, scanned.lines[number], "text that is not a field")
            elif heading.id in section.named:
                self._skip(line, heading.title, "it has no rule, or is too long")

    def _read_other_text(self, text: str) -> None:
        check_foreign_size(self.name, text)
        for _, run in groupby(blocks_of(text), lambda block: block.section):
            blocks = list(run)
            labelled = entries_in(blocks)
            for (first, *_), section in labelled:
                fields = {**section.fields, PASSAGE: _mark(section.fields["heuristic"])}
                line = first.section if section.title else first.lines.start
                self._add(line, replace(section, fields=fields))
            taken = {block.lines for entry in labelled for block in entry.blocks}
            for passage in passages_in([one for one in blocks if one.lines not in taken]):
                nearest = "".join(passage.above[-1:])
                mark = f"{_mark(passage.own)} under {_mark(nearest)}"
                fields = {"heuristic": passage.text, PASSAGE: mark}
                title = entries.clean_title("", redact(led_by(nearest, passage.own)))
                self._add(passage.line, Section("", "", title, fields), passage)

    def _add(self, line: int, section: Section, passage: Passage | None = None) -> None:
        given = {"source": self.name, **with_globs(section.fields, self._globs)}
        try:
            fields = {label: entries.one_line(label, text) for label, text in given.items()}
            rule = entries.one_line("rule", given["heuristic"], entries.MAX_RULE_CHARS)
            title = entries.clean_title(section.title, rule)
            entries.check_whole(title, fields)
        except ReflexionError as error:
            self._skip(line, section.title, str(error))
            return
        events = [event for _, event in section.events] + self._events.get(section.id, [])
        events = events or [Event("", "seen", f"ref {section.id}")]
        dated = [Event(one.at or entries.now(), one.name, redact(one.note)) for one in events]
        is_anti = "antipattern" in "".join(filter(str.isalpha, Path(self.name).name.lower()))
        kind: Kind = "anti-pattern" if is_anti else "pattern"
        lesson = Lesson(section.id, kind, title, fields, tuple(dated))
        self.found.append(Found(line, lesson, passage))

    def _skip(self, line: int, text: str, reason: str) -> None:
        self.skipped.append(Skipped(line, text, reason))


def _mark(text: str) -> str:
    return f"{zlib.crc32(plain_rule(text).encode()):08x}"


def _read_checked(path: Path) -> str:
    """Return the file's text with LF line endings. Refuse what cannot be a file of lessons."""
    if not path.is_file():
        raise ReflexionError(f"{path} is not a file. Name a Markdown file of lessons.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ReflexionError(f"{path} is past the limit of {MAX_FILE_MIB} MiB. Split it.")
    text = read_text(path)
    if "\0" in text:
        raise ReflexionError(f"{path} holds NUL bytes, so it is not text. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")
