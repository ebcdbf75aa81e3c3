"""Writing an entry, and changing one without touching any other line. Pure."""

import re
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from memory_store.lesson import Event
from memory_store.storage.markdown import TRAILING_ID, Section, anchor
from memory_store.storage.scanning import ORDER, RULE_LABELS, scan, split

# Git's union merge interleaves two entries that have this many lines in a row in common.
INTERLEAVES_AT = 4

_ENDS_WITH_ORIGIN = re.compile(r"\((?:run|ref) \w+\)\s*$")
_LINE_WITH_ENDING = re.compile(r"[^\n]*\n|[^\n]+")
_SPACED_WORD = re.compile(r"(\s*)(\S+)")
_LIST_MARKER = re.compile(r"[-*+]|\d+[.)]")
_BLANK_LINE = "\r\n\r\n"  # at its longest


class Parted(NamedTuple):
    stays: str
    goes: str


def event_line(id: str, event: Event) -> str:
    return f"- {event.at} {event.name} [{id}] {event.note}".rstrip()


def entry(id: str, title: str, fields: Mapping[str, str], events: Sequence[Event]) -> str:
    """Return the text of a new entry. The title and the values must hold one line each."""
    lines = [f"## {title} [{id}]"]
    lines += [_field_line(id, label, fields[label]) for label in sorted(fields, key=_rank)]
    lines += [event_line(id, event) for event in events]
    return _anchored("\n".join(lines) + "\n", id)


def stamp(section: Section, title: str | None = None) -> str:
    """Return the entry's text with its id, and any new title, in the heading."""
    if section.stamped and title is None:
        return section.text
    first_line, newline, rest = section.text.partition("\n")
    heading = first_line.rstrip()
    trailing_space = first_line.removeprefix(heading)
    tag = TRAILING_ID.search(heading)
    if title is not None:
        hashes = heading.split(maxsplit=1)[0]
        heading = f"{hashes} {title}"
    elif tag and not tag["id"].isalpha():  # the id of the entry that this one was copied from
        heading = heading[: tag.start()].rstrip()
    return f"{heading} [{section.id}]{trailing_space}{newline}{rest}"


def with_events(text: str, id: str, events: Sequence[Event], newline: str) -> str:
    """Return the section with these events below its last field or event."""
    scanned = scan(text)
    field_ends = [item.last_line for item in scanned.fields]
    last = max([*scanned.events, *field_ends], default=0)
    new_lines = [event_line(id, event) for event in events]
    return _insert(scanned.lines, last + 1, new_lines, newline)


def with_field(text: str, id: str, label: str, value: str, newline: str) -> str:
    """Return the entry with one field set, or removed if `value` is empty."""
    scanned = scan(text)
    if label == "heuristic":  # keep the label that the entry has for its rule
        present = {item.label for item in scanned.fields}
        label = next((name for name in RULE_LABELS if name in present), label)
    old = [item for item in scanned.fields if item.label == label]
    replaced = [number for item in old for number in item.numbers]
    if replaced:
        position = replaced[0]
    else:
        above = [item.last_line for item in scanned.fields if _rank(item.label) <= _rank(label)]
        position = max(above, default=0) + 1
    kept = [line for number, line in enumerate(scanned.lines) if number not in replaced]
    new_lines = [_field_line(id, label, value)] if value else []
    if value and old and len(old[0].numbers) > 1:
        new_lines = _broken_like([scanned.lines[at] for at in old[0].numbers], new_lines[0])
    return _anchored(_insert(kept, position, new_lines, newline), id)


def without(text: str, ids: set[str], *, whole: bool) -> Parted:
    """Take these lessons' events out of a section; if `whole`, all but other lessons' events."""
    events = scan(text).events
    stays = []
    goes = []
    for number, line in enumerate(_LINE_WITH_ENDING.findall(text)):
        leaves = events[number].lesson_id in ids if number in events else whole
        if leaves:
            goes.append(line)
        else:
            stays.append(line)
    return Parted("".join(stays), "".join(goes))


def gap(text: str, newline: str) -> str:
    """Return what must follow `text` so that a blank line comes before the next heading."""
    ending = text[-len(_BLANK_LINE) :].replace("\r", "")
    if ending.endswith("\n\n"):
        return ""
    if ending.endswith("\n"):
        return newline
    return newline + newline


def _insert(lines: list[str], position: int, new_lines: list[str], newline: str) -> str:
    """Join lines that were split at LF, with new ones that end in the file's own `newline`."""
    carriage_return = newline.removesuffix("\n")
    if position >= len(lines):  # the text ends without a line break
        lines = [*lines[:-1], lines[-1] + carriage_return, ""]
    inserted = [line + carriage_return for line in new_lines]
    return "\n".join(lines[:position] + inserted + lines[position:])


def _broken_like(old_lines: Sequence[str], line: str) -> list[str]:
    """Return a field's new line with the breaks and indents that a person gave the old one.

    In a list, a new item starts a line too. If the lines would not read as that one field, it
    stays on one.
    """
    old = _SPACED_WORD.findall("\n".join(one.rstrip() for one in old_lines))
    breaks = {at: space for at, (space, _) in enumerate(old) if "\n" in space}
    item_breaks = [space for at, space in breaks.items() if _LIST_MARKER.fullmatch(old[at][1])]
    spaces, words = map(list, zip(*_SPACED_WORD.findall(line), strict=True))
    matcher = SequenceMatcher(None, [word for _, word in old], words, autojunk=False)
    for action, start, end, first, last in matcher.get_opcodes():
        for at in range(max(first, 1), last):
            was_at = start + at - first
            if action != "equal" and item_breaks and _LIST_MARKER.fullmatch(words[at]):
                spaces[at] = item_breaks[0]
            elif was_at < end and (action == "equal" or not item_breaks):
                spaces[at] = breaks.get(was_at, spaces[at])
    text = "".join(space + word for space, word in zip(spaces, words, strict=True))
    lines = text.split("\n")
    is_one_field = [len(item.numbers) for item in scan(text).fields] == [len(lines)]
    return lines if is_one_field and len(split(text)) == 1 and "-->" not in line else [line]


def _rank(label: str) -> int:
    """Return a field's place in an entry. Unknown labels come last."""
    if label in RULE_LABELS:
        label = "heuristic"
    return ORDER.index(label) if label in ORDER else len(ORDER)


def _field_line(id: str, label: str, value: str) -> str:
    line = f"- **{label[0].upper()}{label[1:]}:** {value}"
    if value.endswith("-->"):  # it would close a comment that a person left open above
        line += anchor(id)
    return line


def _anchored(text: str, id: str) -> str:
    """Add the id, as a comment, wherever another entry could have too many lines in common."""
    scanned = scan(text)
    lines = scanned.lines
    may_anchor = {item.first_line for item in scanned.fields if item.label not in RULE_LABELS}
    last_unique = 0  # the heading
    for number, line in enumerate(lines):
        if number in scanned.events or id in line or _ENDS_WITH_ORIGIN.search(line):
            last_unique = number
        if number - last_unique < INTERLEAVES_AT:
            continue
        stretch = range(number - INTERLEAVES_AT + 1, number + 1)
        if choices := may_anchor.intersection(stretch):
            last_unique = max(choices)
            lines[last_unique] = _with_anchor(lines[last_unique], id)
    return "\n".join(lines)


def _with_anchor(line: str, id: str) -> str:
    if line.endswith("\r"):
        return line.removesuffix("\r") + anchor(id) + "\r"
    return line + anchor(id)
