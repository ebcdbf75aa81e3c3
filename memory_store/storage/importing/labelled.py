"""Entries whose labels say which part is the rule, such as Context, Failure and Lesson."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memory_store.lesson import Event
from memory_store.notation.code_spans import code_spans
from memory_store.storage.importing.blocks import LABELLED, Block, joined
from memory_store.storage.markdown import Section, content_id, is_template
from memory_store.storage.scanning import EventLine

FIELDS = {  # our field for each label
    **dict.fromkeys(("heuristic", "lesson", "lesson learned", "rule", "prevention"), "heuristic"),
    **dict.fromkeys(("halt", "failure", "mistake", "what happened", "what went wrong"), "halt"),
    **dict.fromkeys(("trace", "cause", "root cause", "why"), "trace"),
    **{label: label for label in ("context", "evidence", "guard", "recurrence", "date")},
}
SECTIONS = {"graduated": "graduated", "archived": "retired", "retired": "retired"}  # their event
KEPT_CHARS = 2_000  # of each field but the rule; the person's file keeps the rest
MAX_RECURRENCE = 100

_DATE = r"\d{4}-(?:0\d|1[0-2])-[0-3]\d"
_NUMBER_OR_DATE = re.compile(rf"^\d+[.)] |[(\[]?{_DATE}[)\]]?")
_PLACEHOLDER = r"[<\[{].*[>\]}]|\W*"


class Entry(NamedTuple):
    blocks: list[Block]
    section: Section


def entries_in(blocks: Sequence[Block]) -> list[Entry]:
    """Return the entries among the blocks under one heading. Each has a rule and another field."""
    found = [(group, _fields(group)) for group in _groups(blocks)]
    found = [(group, fields) for group, fields in found if _is_entry(group, fields)]
    is_named = len(found) == 1 and blocks[0].headings and found[0][0][0].kind != "row"
    heading = blocks[0].headings[-1] if is_named else ""
    return [Entry(group, _section(heading, group[0].headings, fields)) for group, fields in found]


def _labelled(part: str) -> tuple[str, str]:
    """Return the part's field and its text. Another label in bold gives "notes", and none ""."""
    found = LABELLED.match(part)
    if found and (field := FIELDS.get(found["label"].lower())):
        return field, found["text"]
    return ("notes" if found and found["bold"] else ""), part


def _groups(blocks: Sequence[Block]) -> Iterator[list[Block]]:
    """Yield each run of labelled blocks. It ends where a label comes again."""
    group: list[Block] = []
    seen: set[str] = set()
    for block in blocks:
        fields = [field for field, _ in map(_labelled, block.parts)]
        is_listed_below = bool(group) and block.lead_in == group[-1].lead_in != ""
        is_listed_below = is_listed_below or (bool(group) and _awaits_text(group[-1]))
        goes_on = seen.isdisjoint(fields) if fields[0] else is_listed_below
        if group and (not goes_on or block.kind == "row"):
            yield group
            group, seen = [], set()
        if group or fields[0] or set(fields) - {"", "notes"}:
            group.append(block)
            seen.update(set(fields) - {"", "notes"})
    if group:
        yield group


def _awaits_text(block: Block) -> bool:
    return block.text.rstrip("*_").endswith(":")


def _fields(group: Sequence[Block]) -> dict[str, list[list[str]]]:
    """Return each field's values. A part with no label goes on with the one before it."""
    fields: dict[str, list[list[str]]] = {}
    value: list[str] = []
    for block in group:
        for part in block.parts:
            field, text = _labelled(part)
            if field or not value or block.kind == "row":
                value = []
                fields.setdefault(field or "notes", []).append(value)
            value.append(text)
    return fields


def _is_entry(group: Sequence[Block], fields: dict[str, list[list[str]]]) -> bool:
    rules = fields.get("heuristic", [])
    if len(rules) != 1 or not fields.keys() - {"heuristic", "notes"}:
        return False
    explains_the_file = any(map(is_template, group[0].headings[-1:]))
    return not explains_the_file and not re.fullmatch(_PLACEHOLDER, joined(rules[0]))


def _section(heading: str, headings: Sequence[str], fields: dict[str, list[list[str]]]) -> Section:
    texts = {label: joined(map(joined, values)) for label, values in fields.items()}
    rule = texts.pop("heuristic")
    title = _NUMBER_OR_DATE.sub("", heading.replace("**", "")).strip(" :·|\u2013\u2014-")
    id = content_id(title, rule)
    days = re.findall(_DATE, " ".join([texts.pop("date", ""), *reversed(headings)]))
    counts = re.findall(r"^\d{1,6}\b", texts.pop("recurrence", "")) or ["1"]
    names = ["seen" for _ in range(min(max(int(counts[0]), 1), MAX_RECURRENCE))]
    for above in headings[:-1] if heading else headings:
        names += [
            SECTIONS[word] for word in re.findall(r"\w+", above.lower())[:1] if word in SECTIONS
        ]
    at = f"{days[0]}T00:00Z" if days else ""
    ref = content_id(title + "".join(days[:1]), rule)  # so that a second import finds them
    events = [EventLine(id, Event(at, name, f"ref {ref}{n}")) for n, name in enumerate(names)]
    failure = texts.get("halt", "")
    if code_spans(failure[:KEPT_CHARS]) == [failure.strip("` ")]:
        texts.setdefault("evidence", texts.pop("halt"))
    kept = {label: text[:KEPT_CHARS] for label, text in texts.items() if text}
    return Section("", id, title, {**kept, "heuristic": rule}, events)
