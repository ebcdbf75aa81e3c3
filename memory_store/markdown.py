"""The lesson format: cutting a file into sections, reading one, and splicing one. Pure.

The sections of a file, joined, are the file. A splice changes only the lines that it names.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from memory_store.lesson import ID, Event

ORDER = ("context", "halt", "evidence", "trace", "heuristic", "guard", "fixes", "source")
RULE_LABELS = ("heuristic", "lesson", "rule")
LABEL = r"[^\W\d_][\w ()/'-]{0,39}"
HISTORY = "History of the lessons in this file"
MAX_LESSON_CHARS = 20_000
CONFLICT = re.compile(r"(?:<{7}|>{7}|\|{7})(?: |\r?$)|={7}\r?$")
TEMPLATE_TITLE = re.compile(
    r"(?i)\W*(?:(?:entry|lesson|file) )?(?:formats?|templates?|example(?: entry)?|sample|usage"
    r"|legend|about(?: this \w+)?|(?:table of )?contents|index|see also|references|changelog"
    r"|how to (?:use|add|extend|write|update|read) (?:this|these|an? (?:entry|lesson)).*"
    r"|adding (?:an? |new )*(?:entry|entries|lessons?))\W*$"
)

_LANDMARK = re.compile(r"\n {0,3}(?:(#{1,6})[ \t]|(`{3,}+(?![^\n]*`)|~{3,})|<!--)")
_HEADING = re.compile(r"\ufeff? {0,3}(#{1,6})[ \t]+(.*)")
_TRAILING_ID = re.compile(rf"\[({ID})\]$", re.IGNORECASE | re.ASCII)
_FIELD = re.compile(
    rf" {{0,3}}(?:[-*+][ \t]+)?(?:(?:\*\*|__)({LABEL})(?::(?:\*\*|__)|(?:\*\*|__) ?:)"
    rf"|((?i:{'|'.join(ORDER + RULE_LABELS)})) ?:)(.*)"
)
_EVENT = re.compile(
    r"(?i)[ \t]*+[-*+][ \t]+(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::\d\d)?Z?)?[ \t]+([a-z]+)[ \t]+"
    rf"\[({ID})\](.*)"
)
_NOT_A_CONTINUATION = re.compile(r"[-*+>|#]|\d+[.)] |\s*(?:<!--|```|~~~)")
_RUN = re.compile(r"\((?:run|ref) \w+\)\s*$")


@dataclass(frozen=True)
class Section:
    """A heading and the text below it. With an id, it is an entry."""

    text: str
    id: str = ""
    title: str = ""
    fields: Mapping[str, str] = field(default_factory=dict)
    events: Sequence[tuple[str, Event]] = ()  # each with the id of the lesson that it names
    stamped: bool = False  # the id stands in the heading
    foreign: bool = False  # holds text in some other shape, which may be lessons
    named: set[str] = field(init=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "named", {id for id, _ in self.events})


@dataclass
class Scan:
    """What each line of a section is. Lines count from 0."""

    lines: list[str]
    fields: list[tuple[str, list[int], list[str]]] = field(default_factory=list)
    events: dict[int, tuple[str, Event]] = field(default_factory=dict)
    prose: list[int] = field(default_factory=list)


def _landmarks(text: str) -> Iterator[tuple[int, int]]:
    """(start, end) of each closed code fence or comment, and (start, start) of each heading."""
    padded = "\n" + text.replace("\ufeff", " ", text.startswith("\ufeff"))
    position, unclosed = 0, set()
    while found := _LANDMARK.search(padded, position):
        position, fence = found.end(), found[2] or ""
        if found[1]:
            yield found.start(), found.start()
        elif fence[:1] not in unclosed:
            closer = rf"(?m)\n {{0,3}}{fence}{fence[0]}*+[ \t\r]*$" if fence else "-->"
            if closed := re.compile(closer).search(padded, position):
                position = closed.end()
                yield found.start(), position - 1
            else:  # a forgotten closing line must not swallow the entries below it
                unclosed.add(fence[:1])


def split(text: str) -> list[str]:
    """The text, cut before each heading."""
    cuts = [0, *(start for start, end in _landmarks(text) if start == end), len(text)]
    return [text[start:end] for start, end in pairwise(cuts) if start < end]


def scan(text: str) -> Scan:
    result = Scan(text.split("\n"))
    quoted: set[int] = set()
    if "<!--" in text or "```" in text or "~~~" in text:
        line, position = 0, 0
        for start, end in _landmarks(text):
            first = line + text.count("\n", position, start)
            line, position = first + text.count("\n", start, end), end
            quoted.update(range(first, line + 1) if start < end else ())
    wraps = False
    for number, content in enumerate(result.lines):
        if number in quoted:
            result.prose.append(number)
        elif found := _FIELD.match(content):
            label = (found[1] or found[2]).strip().lower()
            result.fields.append((label, [number], [found[3].strip()]))
            wraps = True
            continue
        elif found := _EVENT.match(content):
            event = Event(f"{found[1]}T{found[2] or '00:00'}Z", found[3].lower(), found[5].strip())
            result.events[number] = found[4].lower(), event
        elif not content.strip("\ufeff \t\r") or CONFLICT.match(content):
            pass
        elif wraps and not (_NOT_A_CONTINUATION.match(content) and result.fields[-1][2][0]):
            result.fields[-1][1].append(number)
            result.fields[-1][2].append(content.strip())
            continue
        elif number or not _HEADING.match(content):
            result.prose.append(number)
        wraps = False
    return result


def heading(text: str) -> tuple[int, str, str]:
    """The level, the title and the id in a section's first line."""
    found = _HEADING.match(text)
    if not found:
        return 0, "", ""
    title = found[2].strip()
    if tag := _TRAILING_ID.search(title):
        return len(found[1]), title[: tag.start()].rstrip(), tag[1].lower()
    return len(found[1]), title, ""


def read(text: str) -> Section:
    level, title, tag = heading(text)
    found = scan(text)
    events = tuple(found.events.values())
    fields: dict[str, str] = {}
    for label, _, parts in found.fields:
        parts[0] = parts[0].removesuffix(_anchor(tag))
        if value := " ".join(parts).strip():
            fields.setdefault(label, value)
    own = "heuristic" in fields
    rule = next((fields.pop(label) for label in RULE_LABELS if label in fields), "")
    named = any(owner == tag for owner, _ in events)
    if tag.isalpha() and not (own or named):  # a topic, such as [database]
        title, tag = _full_title(text), ""
    if not rule or sum(map(len, fields.values())) + len(rule) + len(title) > MAX_LESSON_CHARS:
        return Section(text, events=events, foreign=not named and bool(found.fields or found.prose))
    fields["heuristic"] = rule
    if tag:
        return Section(text, tag, title, fields, events, stamped=True)
    one_rule = sum(label in RULE_LABELS for label, _, _ in found.fields) == 1
    bare = level == 2 and not found.prose and set(fields) <= set(ORDER)
    if level > 1 and one_rule and (own or bare) and not _foreign_title(title, rule):
        return Section(text, content_id(title, rule), title, fields, events)
    return Section(text, events=events, foreign=True)


def _full_title(text: str) -> str:
    return text.partition("\n")[0].strip("\ufeff \t\r").lstrip("#").strip()


def _foreign_title(title: str, rule: str) -> bool:
    numbered = re.search(r"^\W*\d+[.):]|\d{4}-\d\d-\d\d|YYYY", title)
    return bool(numbered or TEMPLATE_TITLE.match(title) or re.fullmatch(r"[<\[].*[>\]]", rule))


def parse(text: str, known: Sequence[Section] = ()) -> list[Section]:
    """The file's sections. Those that are `known` are not read again."""
    cache = {section.text: section for section in known if section.stamped}
    sections = [cache.get(part) or read(part) for part in split(text)]
    first: dict[str, Section] = {}
    for index, section in enumerate(sections):
        original = first.setdefault(section.id, section)
        rule = section.fields.get("heuristic", "")
        if section.title != original.title and rule != original.fields.get("heuristic"):
            # A person copied an entry to write a new one, and left the id in.
            sections[index] = replace(section, id=content_id(section.title, rule), stamped=False)
    return sections


def content_id(title: str, rule: str) -> str:
    """The id of an entry that has none in its heading. The same on every machine."""
    from hashlib import sha256

    return id_from(sha256(" ".join(f"{title} {rule}".split()).encode()).digest())


def id_from(entropy: bytes) -> str:
    """A letter, a digit and six more: never a word or a number."""
    letters, digits = "abcdefghjkmnpqrstvwxyz", "0123456789"
    alphabets = [letters, digits, *[letters + digits] * 6]
    return "".join(a[byte % len(a)] for a, byte in zip(alphabets, entropy, strict=False))


def event_line(id: str, event: Event) -> str:
    return f"- {event.at} {event.name} [{id}] {event.note}".rstrip()


def entry(id: str, title: str, fields: Mapping[str, str], events: Sequence[Event]) -> str:
    """A new entry. The title and the values hold one line each."""
    lines = [_field_line(label, fields[label]) for label in sorted(fields, key=_rank)]
    lines = [f"## {title} [{id}]", *lines, *(event_line(id, event) for event in events)]
    return _anchored("\n".join(lines) + "\n", id)


def stamp(section: Section, title: str | None = None) -> str:
    """The entry with its id, and perhaps a new title, in the heading."""
    first, newline, rest = section.text.partition("\n")
    kept = first.rstrip()
    if title is not None:
        kept = f"{kept.split(maxsplit=1)[0]} {title}"
    elif section.stamped:
        return section.text
    elif _TRAILING_ID.search(kept) and not kept[-9:-1].isalpha():  # the id of the entry it copies
        kept = kept[:-10].rstrip()
    return f"{kept} [{section.id}]{first[len(first.rstrip()) :]}{newline}{rest}"


def with_events(text: str, id: str, events: Sequence[Event], newline: str) -> str:
    found = scan(text)
    last = max([0, *found.events, *(numbers[-1] for _, numbers, _ in found.fields)])
    return _insert(found.lines, last + 1, [event_line(id, event) for event in events], newline)


def with_field(text: str, id: str, label: str, value: str, newline: str) -> str:
    """The entry with one field set, or removed if `value` is empty."""
    found = scan(text)
    if label == "heuristic":
        present = {name for name, _, _ in found.fields}
        label = next((name for name in RULE_LABELS if name in present), label)
    old = [number for name, numbers, _ in found.fields if name == label for number in numbers]
    before = [numbers[-1] for name, numbers, _ in found.fields if _rank(name) <= _rank(label)]
    at = old[0] if old else max(before, default=0) + 1
    lines = [line for number, line in enumerate(found.lines) if number not in old]
    return _anchored(_insert(lines, at, [_field_line(label, value)] if value else [], newline), id)


def without(text: str, ids: set[str], *, whole: bool) -> tuple[str, str]:
    """(what stays, what goes) when these lessons' events, or the `whole` entry, are taken out."""
    found = scan(text)
    stays: list[str] = []
    goes: list[str] = []
    for number, line in enumerate(re.findall(r"[^\n]*\n|[^\n]+", text)):
        leaves = found.events[number][0] in ids if number in found.events else whole
        (goes if leaves else stays).append(line)
    return "".join(stays), "".join(goes)


def gap(text: str, newline: str) -> str:
    """What must follow `text` so that a blank line comes before the next heading."""
    ending = text[-4:].replace("\r", "")
    return newline * (0 if ending.endswith("\n\n") else 1 if ending.endswith("\n") else 2)


def _insert(lines: list[str], at: int, new: list[str], newline: str) -> str:
    carriage = newline[:-1]
    if at >= len(lines):  # the text ends without a line break
        lines = [*lines[:-1], lines[-1] + carriage, ""]
    return "\n".join([*lines[:at], *(line + carriage for line in new), *lines[at:]])


def _rank(label: str) -> int:
    label = "heuristic" if label in RULE_LABELS else label
    return ORDER.index(label) if label in ORDER else len(ORDER)


def _field_line(label: str, value: str) -> str:
    return f"- **{label[0].upper()}{label[1:]}:** {value}"


def _anchor(id: str) -> str:
    return f" <!-- {id} -->"


def _anchored(text: str, id: str) -> str:
    """Git's union merge interleaves entries that share four lines in a row, so none may."""
    found = scan(text)
    lines, common = found.lines, []
    spots = {numbers[0]: label for label, numbers, _ in found.fields}
    for number, line in enumerate(lines):
        unique = not number or number in found.events or id in line or _RUN.search(line)
        common = [] if unique else [*common[-3:], number]
        free = [n for n in common if n in spots and spots[n] not in RULE_LABELS]
        if len(common) > 3 and free:
            kept = lines[free[-1]].removesuffix("\r")
            lines[free[-1]] = kept + _anchor(id) + lines[free[-1]][len(kept) :]
            common = [n for n in common if n > free[-1]]
    return "\n".join(lines)
