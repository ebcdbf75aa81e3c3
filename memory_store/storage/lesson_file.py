"""One lesson file on disk. It is parsed when needed, and again only if its bytes change."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from memory_store.errors import ReflexionError
from memory_store.files import decoded, write_atomic
from memory_store.lesson import Event
from memory_store.project import inside, memory_dir
from memory_store.root import MEMORY_DIR
from memory_store.storage import amendments, markdown, splice
from memory_store.storage.markdown import HISTORY_HEADING, Located, Section
from memory_store.storage.presence import require_present

if TYPE_CHECKING:
    from memory_store.migrations.own_shape.lessons import OwnShape

MAX_FILE_MIB = 32
MAX_FILE_BYTES = MAX_FILE_MIB * 2**20
MAX_FOREIGN_CHARS = 1_000_000


def numbered(sections: Sequence[Section]) -> Iterator[Located]:
    """Yield each section with the line at which it starts."""
    line = 1
    for section in sections:
        yield Located(line, section)
        line += section.text.count("\n")


def check_foreign_size(name: str, text: str) -> None:
    if len(text) > MAX_FOREIGN_CHARS:
        raise ReflexionError(
            f"{name} holds more than {MAX_FOREIGN_CHARS:,} characters in a shape of its own. "
            "Split it, and give each part to `reflexion import`."
        )


class LessonFile:
    """The methods that return sections change nothing. Pass their result to `save`."""

    def __init__(self, project: Path, name: str, title: str) -> None:
        self.project = project
        self.name = f"{MEMORY_DIR}/{name}"
        self.title = title
        self.content = b""  # as of the last `refresh` or `save`
        self._parsed = self.content  # what the fields below were made from
        self._sections: list[Section] = []
        self._foreign: list[Section] = []
        self._unamended: list[Located] = []  # the same, as their text alone gives them
        self._own_shape: OwnShape | None = None
        self._foreign_text = ""

    @property
    def sections(self) -> list[Section]:
        self._parse()
        return self._sections

    @property
    def foreign(self) -> list[Section]:
        """The lessons in people's own shapes, which are never rewritten."""
        self._parse()
        return self._foreign

    @property
    def own_shape(self) -> "OwnShape | None":
        """The text in those shapes."""
        self._parse()
        return self._own_shape

    @property
    def path(self) -> Path:
        path = inside(self.project, self.name)
        if path.suffix.lower() != ".md" or (path.exists() and not path.is_file()):
            raise ReflexionError(f"{self.name} is not a Markdown file. Move it out of the way.")
        return path

    @property
    def newline(self) -> str:
        """The line ending of the file's first line."""
        first_line = self.content[: self.content.find(b"\n") + 1]
        return "\r\n" if first_line.endswith(b"\r\n") else "\n"

    def refresh(self) -> bool:
        """Read the file again, and return whether it changed.

        Bytes are compared, since an edit can leave the time and the size as they were.
        """
        if not (self.content or os.path.lexists(f"{self.project}/{self.name}")):
            return False  # without resolving its path, which takes longer than reading it
        path = self.path
        try:
            self._check_size(path.stat().st_size)
            content = path.read_bytes()
        except FileNotFoundError:
            content = b""
        if content == self.content:
            return False
        self.content = content
        return True

    def appended(self, sections: list[Section], *texts: str) -> list[Section]:
        """Return `sections` with new ones at the end, and a blank line above each."""
        if not texts:
            return sections
        newline = self.newline
        result = sections[:-1]
        last = sections[-1].text if sections else f"# {self.title}{newline}"
        for text in texts:
            result.append(markdown.read(last + splice.gap(last, newline)))
            last = text.replace("\r\n", "\n").replace("\n", newline)
        result.append(markdown.read(last))
        return result

    def with_events(self, sections: list[Section], id: str, events: list[Event]) -> list[Section]:
        """Return `sections` with these events in the last one that concerns their lesson."""
        places = [
            index
            for index, section in enumerate(sections)
            if id in section.named or (section.id == id and section.stamped)
        ]
        if not places:  # a lesson in a person's own shape, whose text is left alone
            if not any(_is_history(section) for section in sections):
                sections = self.appended(sections, f"{HISTORY_HEADING}\n")
            places = [index for index, section in enumerate(sections) if _is_history(section)]
        last = places[-1]
        text = splice.with_events(sections[last].text, id, events, self.newline)
        result = list(sections)
        result[last] = markdown.read(text)
        return result

    def edited(self, id: str, title: str | None, changes: Mapping[str, str]) -> list[Section]:
        """Return the sections with these changes in the lesson's entry, and in any copy of it."""
        sections = self.stamped()
        for index in [index for index, section in enumerate(sections) if section.id == id]:
            text = splice.stamp(sections[index], title)
            for label, value in changes.items():
                text = splice.with_field(text, id, label, value, self.newline)
            sections[index] = markdown.read(text)
        return sections

    def amended(self, id: str, title: str, fields: Mapping[str, str]) -> list[Section]:
        """Return the sections with an entry that holds just this, for a lesson in another shape."""
        entry = next((section for section in self.sections if section.id == id), None)
        if not entry:
            return self.appended(self.stamped(), splice.entry(id, title, fields, ()))
        wanted = {**dict.fromkeys(entry.fields, ""), **fields}
        changes = {label: text for label, text in wanted.items() if text != entry.fields.get(label)}
        return self.edited(id, title, changes)

    def amends(self, id: str) -> str:
        """Return the field that ties an entry to this lesson in a person's own shape, or ""."""
        for position, section in enumerate(self.foreign):
            if section.id == id:
                return amendments.description([one.section for one in self._unamended], position)
        return ""

    def stamped(self) -> list[Section]:
        """Return a copy of the sections, with ids in the plain entries that people wrote.

        A file that holds lessons in a foreign shape is left as it is.
        """
        if self.foreign:
            return list(self.sections)
        return [one if one.stamped else _with_id_in_heading(one) for one in self.sections]

    def save(self, sections: list[Section]) -> None:
        """Replace the file. The caller holds the lock."""
        if sections == self.sections:
            return
        content = b"".join([section.encoded for section in sections])
        self._check_size(len(content))
        require_present(self.project, self.name)
        memory_dir(self.project)
        path = self.path
        for draft in path.parent.glob(f".{path.name}.*.tmp"):  # left by a writer that was killed
            draft.unlink()
        write_atomic(path, content)
        self._hold(sections, content)
        self.content = content

    def lines(self) -> dict[str, int]:
        """Return the line at which each lesson starts, by its id."""
        located = [*numbered(self.sections), *self._unamended]
        return {section.id: line for line, section in reversed(located)}  # the first one counts

    def _parse(self) -> None:
        content = self.content
        if content is self._parsed:
            return
        text = decoded(content, self.path)
        if "\r" in text and "\n" not in text:
            raise ReflexionError(f"{self.name} ends its lines with CR alone. Save it with LF.")
        sections = markdown.parse(text, self._sections)
        foreign_text = markdown.foreign_text(sections)
        if foreign_text != self._foreign_text:
            from memory_store.migrations.own_shape.lessons import OwnShape  # it loads a parser

            check_foreign_size(self.name, foreign_text)
            self._own_shape = OwnShape(foreign_text)
        self._foreign_text = foreign_text
        self._hold(sections, content)

    def _hold(self, sections: list[Section], content: bytes) -> None:
        self._sections = sections
        self._unamended = self._own_shape.lessons(sections) if self._own_shape else []
        self._foreign = amendments.applied([one.section for one in self._unamended], sections)
        self._parsed = content

    def _check_size(self, size: int) -> None:
        if size > MAX_FILE_BYTES:
            raise ReflexionError(
                f"{self.name} is past the limit of {MAX_FILE_MIB} MiB. "
                "Move old entries to another file, or retire them and run `reflexion prune`."
            )


def _is_history(section: Section) -> bool:
    return section.text.startswith(HISTORY_HEADING)


def _with_id_in_heading(section: Section) -> Section:
    return markdown.read(splice.stamp(section)) if section.id else section
