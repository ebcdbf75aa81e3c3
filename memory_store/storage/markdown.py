"""The lesson format: reads a file as sections, and decides which of them are entries. Pure.

The texts of a file's sections, joined, are the file.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from memory_store.lesson import ID
from memory_store.storage.scanning import (
    BLANKS,
    EVENT,
    HEADING,
    ORDER,
    RULE_LABELS,
    EventLine,
    Scan,
    as_seen,
    scan,
    split,
)

HISTORY_HEADING = "## History of the lessons in this file"
MAX_LESSON_CHARS = 20_000
ENTRY_LEVEL = 2  # of the headings that we write
ID_CHARS = 8
TRAILING_ID = re.compile(rf"\[(?P<id>{ID})\]$", re.IGNORECASE | re.ASCII)

_ID_LETTERS = "abcdefghjkmnpqrstvwxyz"
_ID_DIGITS = "0123456789"
_ID_ANYWHERE = re.compile(rf" ?\[(?P<id>{ID})\]")
# Only entries without an id need these three, so they are compiled on first use.
_NUMBERED_OR_DATED = r"^\W*\d+[.):]|\d{4}-\d\d-\d\d|YYYY"
_PLACEHOLDER = r"[<\[].*[>\]]"
_TEMPLATE_TITLE = (
    r"(?i)\W*(?:(?:entry|lesson|file) )?(?:formats?|templates?|examples?(?: entry)?|sample|usage"
    r"|legend|about(?: this \w+)?|(?:table of )?contents|index|see also|references|changelog"
    r"|how to (?:use|add|extend|write|update|read) (?:this|these|an? (?:entry|lesson)).*"
    r"|adding (?:an? |new )*(?:entry|entries|lessons?))\W*$"
)


@dataclass(frozen=True)
class Section:
    """A heading and the text below it. With an id, it is an entry."""

    text: str
    id: str = ""
    title: str = ""
    fields: Mapping[str, str] = field(default_factory=dict)
    events: Sequence[EventLine] = ()
    stamped: bool = False  # the id stands in the heading
    foreign: bool = False  # holds text in some other shape, which may be lessons

    @cached_property
    def named(self) -> set[str]:
        """The ids of the lessons that its event lines name."""
        return {line.lesson_id for line in self.events}

    @cached_property
    def encoded(self) -> bytes:
        return self.text.encode()


class Heading(NamedTuple):
    level: int  # 0 for the text above a file's first heading
    title: str
    id: str


class Located(NamedTuple):
    line: int
    section: Section


def parse(text: str, known: Sequence[Section] = ()) -> list[Section]:
    """Return the file's sections. Those that are `known` are not read again."""
    cache = {section.text: section for section in known if section.stamped}
    first_with_id: dict[str, Section] = {}
    sections = []
    for part in split(text):
        section = cache.get(part) or read(part)
        original = first_with_id.setdefault(section.id, section)
        rule = section.fields.get("heuristic", "")
        if section.title != original.title and rule != original.fields.get("heuristic"):
            # A person copied an entry to write a new one, and left the id in.
            section = replace(section, id=content_id(section.title, rule), stamped=False)
        sections.append(section)
    return sections


def read(text: str) -> Section:
    """Read one section: an entry, text in a foreign shape, or neither."""
    level, title, id = heading(text)
    scanned = scan(text)
    events = tuple(scanned.events.values())
    fields = _field_values(scanned, id)
    has_our_label = "heuristic" in fields
    has_own_events = any(line.lesson_id == id for line in events)
    if id.isalpha() and not has_our_label and not has_own_events:  # a topic, such as [database]
        title = _full_title(text)
        id = ""

    rule = _pop_rule(fields)
    if not rule or len(title) + len(rule) + sum(map(len, fields.values())) > MAX_LESSON_CHARS:
        heading_alone = level >= ENTRY_LEVEL and not events
        has_text = bool(scanned.fields or scanned.prose) or heading_alone
        return Section(text, events=events, foreign=has_text and not has_own_events)
    fields["heuristic"] = rule
    if id:
        return Section(text, id, title, fields, events, stamped=True)

    one_rule = sum(item.label in RULE_LABELS for item in scanned.fields) == 1
    only_our_fields = level == ENTRY_LEVEL and not scanned.prose and set(fields) <= set(ORDER)
    in_our_shape = level >= ENTRY_LEVEL and one_rule and (has_our_label or only_our_fields)
    if in_our_shape and not _is_log_entry_or_template(title, rule):
        return Section(text, content_id(title, rule), title, fields, events)
    return Section(text, events=events, foreign=True)


def heading(text: str) -> Heading:
    """Read a section's first line."""
    found = HEADING.match(as_seen(text))
    if not found:
        return Heading(0, "", "")
    level = len(found["hashes"])
    title = found["title"].strip()
    if tag := TRAILING_ID.search(title):
        return Heading(level, title[: tag.start()].rstrip(), tag["id"].lower())
    # A person may have typed on after the id. Its event lines tell it from other brackets.
    if tags := list(_ID_ANYWHERE.finditer(title)):
        tag = tags[-1]
        its_event_line = rf"\dZ \w+ \[{tag['id']}\]"
        if re.search(its_event_line, text):
            return Heading(level, title.replace(tag.group(), ""), tag["id"])
    return Heading(level, title, "")


def anchor(id: str) -> str:
    """Return the comment that makes a field's line unique in the file. It is not in the value."""
    return f" <!-- {id} -->"


def is_template(title: str) -> bool:
    """Whether a section with this title explains the file, and holds no lesson."""
    return bool(re.match(_TEMPLATE_TITLE, title))


def foreign_text(sections: Sequence[Section]) -> str:
    """Return the file up to its last foreign section, with our own format blanked out.

    Every line keeps its number.
    """
    last = max((index for index, section in enumerate(sections) if section.foreign), default=-1)
    return "".join(_blanked(section) for section in sections[: last + 1])


def content_id(title: str, rule: str) -> str:
    """Return the id of an entry that has none in its heading. It is the same on every machine."""
    from hashlib import sha256
    from unicodedata import normalize

    words = normalize("NFC", f"{title} {rule}").split()
    return id_from(sha256(" ".join(words).encode()).digest())


def id_from(entropy: bytes) -> str:
    """Return an id that starts with a letter and a digit, and so is never a word or a number."""
    first, second, *rest = entropy[:ID_CHARS]
    chars = [_pick(_ID_LETTERS, first), _pick(_ID_DIGITS, second)]
    chars += [_pick(_ID_LETTERS + _ID_DIGITS, byte) for byte in rest]
    return "".join(chars)


def _pick(alphabet: str, byte: int) -> str:
    return alphabet[byte % len(alphabet)]


def _field_values(scanned: Scan, id: str) -> dict[str, str]:
    """Return each label's first value, on one line."""
    values: dict[str, str] = {}
    for item in scanned.fields:
        first, *wrapped = item.parts
        value = " ".join([first.removesuffix(anchor(id)), *wrapped]).strip()
        if value:
            values.setdefault(item.label, value)
    return values


def _pop_rule(fields: dict[str, str]) -> str:
    for label in RULE_LABELS:
        if label in fields:
            return fields.pop(label)
    return ""


def _full_title(text: str) -> str:
    first_line, _, _ = text.partition("\n")
    return first_line.strip(BLANKS).lstrip("#").strip()


def _is_log_entry_or_template(title: str, rule: str) -> bool:
    """Whether to leave a section to the foreign reader, which knows dates and placeholders."""
    if re.search(_NUMBERED_OR_DATED, title):
        return True
    return is_template(title) or bool(re.fullmatch(_PLACEHOLDER, rule))


def _blanked(section: Section) -> str:
    is_ours = not section.foreign and (section.id or section.events)
    if is_ours:
        # An empty heading stays, to end the foreign section above it.
        hashes = "#" * heading(section.text).level
        return hashes + "\n" * section.text.count("\n")
    lines = section.text.split("\n")
    return "\n".join("" if EVENT.match(line) else line for line in lines)
