"""Names, by line, what the lesson files hold that an agent would not receive."""

import re
from collections.abc import Iterator
from typing import NamedTuple, get_args

from memory_store.errors import ReflexionError
from memory_store.files import read_text
from memory_store.guards.checking import require_readable
from memory_store.lesson import ID, EventName
from memory_store.project import inside
from memory_store.redact import redact
from memory_store.root import MEMORY_DIR
from memory_store.storage import markdown
from memory_store.storage.archive import archived_ids
from memory_store.storage.lesson_file import LessonFile, numbered
from memory_store.storage.markdown import Section
from memory_store.storage.scanning import CONFLICT, Scan, scan
from memory_store.storage.store import Store

QUOTED_CHARS = 60
_ENTRY_HEADING = re.compile(rf"#+ .*\[{ID}\]\s*$")
_LIKE_AN_EVENT = re.compile(rf"\W*\d.*\[{ID}\]")


class Remark(NamedTuple):
    message: str
    path: str = ""
    line: int = 0
    problem: bool = True  # otherwise it is only worth knowing


def audit(store: Store) -> list[Remark]:
    """Return the remarks on each lesson file, in the order of their lines."""
    known_ids = {lesson.id for lesson in store.lessons()} | archived_ids(store)
    first_with_id: dict[str, Section] = {}
    remarks = []
    for file in store.files.values():
        found = [*_check_lines(file), *_check_own_shape(file)]
        for start, section in numbered(file.sections):
            original = first_with_id.setdefault(section.id, section)
            for remark in _check_section(section, original, known_ids):
                found.append(remark._replace(line=start + remark.line))
        found.sort(key=lambda remark: remark.line)
        remarks += [remark._replace(path=file.name) for remark in found]
    return [*remarks, *_check_git_attributes(store)]


def _check_git_attributes(store: Store) -> Iterator[Remark]:
    name = f"{MEMORY_DIR}/.gitattributes"
    attributes = read_text(inside(store.project, name))
    if attributes and "merge=union" not in attributes:
        yield Remark("Branches will conflict. Add the line `*.md merge=union`.", name, line=1)


def _check_lines(file: LessonFile) -> Iterator[Remark]:
    """Find secrets and conflict markers."""
    text = "".join(section.text for section in file.sections)
    lines = text.split("\n")
    redacted_lines = redact(text).split("\n")
    has_conflict = any(line.startswith("<<<<<<<") for line in lines)
    for number, (line, redacted) in enumerate(zip(lines, redacted_lines, strict=True), 1):
        if line != redacted:
            yield Remark("This looks like a secret. Remove it, and replace it.", line=number)
        underlines_heading = line.startswith("=") and not has_conflict
        if CONFLICT.match(line) and not underlines_heading:
            yield Remark("A conflict marker. Delete it and keep both sides.", line=number)


def _check_own_shape(file: LessonFile) -> Iterator[Remark]:
    for block in file.own_shape.unread if file.own_shape else []:
        message = (
            f"Not read as a lesson: {redact(block.text)[:QUOTED_CHARS]} "
            "If it is one, give it a heading and a short `- **Heuristic:**` line."
        )
        yield Remark(message, line=block.lines.start, problem=False)


def _check_section(section: Section, original: Section, known_ids: set[str]) -> Iterator[Remark]:
    """Check one section. `original` is the first with its id, and lines count from its start."""
    scanned = scan(section.text)
    heading_id = markdown.heading(section.text).id
    if heading_id in section.named and not section.id and heading_id not in known_ids:
        yield Remark(
            f"[{heading_id}] is not read. It needs a `- **Heuristic:**` line, and at most "
            f"{markdown.MAX_LESSON_CHARS:,} characters."
        )
    if section.id and (section.title != original.title or section.fields != original.fields):
        yield Remark(f"A different copy of [{section.id}]; only the first is read. Keep one.")
    if section.id:
        yield from _check_guard(section, scanned)
        yield from _check_labels(scanned)
    yield from _check_events(scanned, heading_id, known_ids)
    yield from _check_prose(section, scanned)


def _check_guard(section: Section, scanned: Scan) -> Iterator[Remark]:
    if "guard" not in section.fields:
        return
    try:
        require_readable(redact(section.fields["guard"]))
    except ReflexionError as error:
        line = next(item.first_line for item in scanned.fields if item.label == "guard")
        yield Remark(str(error), line=line)


def _check_labels(scanned: Scan) -> Iterator[Remark]:
    seen = set()
    for item in scanned.fields:
        if item.label in seen:
            message = f"A second {item.label} line; the first is read. Keep one."
            yield Remark(message, line=item.first_line)
        seen.add(item.label)


def _check_events(scanned: Scan, heading_id: str, known_ids: set[str]) -> Iterator[Remark]:
    for line, (id, event) in scanned.events.items():
        if event.name not in get_args(EventName):
            yield Remark(f"The event {event.name!r} is not known. Check its spelling.", line=line)
        elif id not in known_ids and id != heading_id:
            yield Remark(f"An event of [{id}], which is not on file.", line=line, problem=False)


def _check_prose(section: Section, scanned: Scan) -> Iterator[Remark]:
    for line in scanned.prose:
        text = scanned.lines[line]
        if _ENTRY_HEADING.match(text):
            message = "This entry is inside a code fence or a comment, so it is not read."
            yield Remark(message, line=line, problem=False)
        elif section.id and _LIKE_AN_EVENT.match(text):
            message = "Cannot read this event. Write `- 2026-01-31T09:00Z seen [id]`."
            yield Remark(message, line=line)
    if section.id and scanned.prose:
        message = "Text that is not a field is kept, but no agent sees it."
        yield Remark(message, line=scanned.prose[0], problem=False)
