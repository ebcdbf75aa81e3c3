"""Turns a record and its rule into an entry of our own format, with fields and events."""

import re

from memory_store.lesson import Event
from memory_store.migrations.own_shape.dates import find_date
from memory_store.migrations.own_shape.labels import role
from memory_store.migrations.own_shape.record import (
    TIMES,
    Field,
    Record,
    bare_title,
    sentences,
    shown_title,
)
from memory_store.notation.code_spans import code_list, code_spans
from memory_store.storage.entries import MAX_RULE_CHARS
from memory_store.storage.markdown import Section, content_id
from memory_store.storage.scanning import EventLine

KEPT_CHARS = 2_000  # of each field but the rule; the person's file keeps the rest
MAX_COUNT = 100
RULE_START_CHARS = 200  # searched for signs of a placeholder or a tool
PROSE_START_CHARS = 24  # searched for a date
RULE_END_CHARS = 30  # searched for a date in brackets

_OUR_FIELDS = ("context", "halt", "evidence", "trace", "guard")
_PLACEHOLDER = re.compile(
    r"(?i)[\W_]*(?:(?:<[^<>]*>|\[[^\[\]]*\](?:\([^()]*\))?|\{[^{}]*\}|tbd|todo|n/?a|none|empty"
    r"|(?:nothing|none|no \w+)(?: \w+){0,2} (?:yet|so far)|add .{0,40} here)[\W_]*)?"
)
_CODE_OR_BOLD = re.compile(r"(?P<code>`[^`]*`)|(?<!\S)\*\*(?P<bold>\w[^*]*)(?<! )\*\*(?![\w/])")
_GENERATED = re.compile(r"(?i)\b(?:captured automatically|auto-?(?:generated|captured|detected))")
_GRADUATED = re.compile(r"(?i)\W*(?:graduated|promoted)\b")
_RETIRED = re.compile(
    r"(?i)\W*(?:retired|archived?|obsolete|superseded|deprecated|outdated|no longer \w+)"
    r"(?: (?:lessons|rules|entries|patterns|by .*|\(.*))?\W*$"
)
_CLOSING_BRACKETS = re.compile(r"[(\[][^()\[\]]{8,20}[)\]]\W*$")  # long enough to hold a date
_STATED_COUNT = re.compile(r"\D{0,6}(?P<count>\d{1,6})(?![\d/-])")  # not the start of a date


def to_entry(record: Record, rule: str, rule_field: Field | None) -> Section:
    """Return the entry with `rule` as its heuristic. `rule_field` is where the rule came from."""
    stated = record.having("title")
    title = stated[0].text if stated and stated[0].text else record.title
    day = _day(record, rule)
    event_names = _event_names(record, title, rule)
    rule = bare_rule(rule)

    id = content_id(bare_title(title), rule)
    # The notes follow from the text alone, so a second import finds its events recorded.
    ref = content_id(bare_title(title) + day, rule)
    at = f"{day}T00:00Z" if day else ""
    events = [
        EventLine(id, Event(at, name, f"ref {ref}{number}"))
        for number, name in enumerate(event_names)
    ]
    return Section("", id, shown_title(title), _fields(record, rule, rule_field), events)


def is_unfit(record: Record, rule: str, rule_field: Field | None) -> bool:
    """Whether the rule is a placeholder, a tool's output, or too long."""
    start = rule[:RULE_START_CHARS]
    if _PLACEHOLDER.fullmatch(start) or any("YYYY" in text for text in _places_for_a_date(record)):
        return True
    return bool(_GENERATED.search(start) and not rule_field) or len(rule) > MAX_RULE_CHARS


def _places_for_a_date(record: Record) -> list[str]:
    stated = [item.text for item in record.having("date")]
    return [*stated, record.title, record.prose[:PROSE_START_CHARS]]


def _day(record: Record, rule: str) -> str:
    """Return the record's own date, else the nearest heading's, else one that ends the rule."""
    after_rule = _CLOSING_BRACKETS.findall(rule[-RULE_END_CHARS:])
    for text in [*_places_for_a_date(record), *reversed(record.headings), *after_rule]:
        if day := find_date(text):
            return day
    return ""


def _event_names(record: Record, title: str, rule: str) -> list[str]:
    sightings = min(max(1, _stated_count(record, rule)), MAX_COUNT)
    names = ["seen" for _ in range(sightings)]
    statuses = [*record.headings, *(item.text for item in record.having("status"))]
    if any(_GRADUATED.match(status) for status in statuses):
        names.append("graduated")
    struck_out = rule.startswith("~~") or title.startswith("~~")
    if struck_out or any(_RETIRED.match(status) for status in statuses):
        names.append("retired")
    return names


def _stated_count(record: Record, rule: str) -> int:
    """Return how often the record says that the mistake was met, or 1."""
    for item in record.having("count"):
        if found := _STATED_COUNT.match(item.text):
            return int(found["count"])
    if found := TIMES.search(f"{record.title} {rule}"):
        return int(found["after_sign"] or found["before_sign"])
    return 1


def bare_rule(rule: str) -> str:
    """Return the rule without its count, and without bold marks outside code."""
    rule = TIMES.sub("", rule)
    return _CODE_OR_BOLD.sub(lambda found: found["code"] or found["bold"], rule).strip()


def _fields(record: Record, rule: str, rule_field: Field | None) -> dict[str, str]:
    texts: dict[str, list[str]] = {}
    for item in record.fields:
        if item.text and item.code:
            texts.setdefault("example", []).append(code_list(item.code))
        if item is rule_field or _is_kept_elsewhere(item, rule):
            continue
        label = _our_label(item)
        text = item.with_label(item.value) if label == "notes" else item.value
        texts.setdefault(label, []).append(text)
    fields = {label: sentences(parts)[:KEPT_CHARS].strip() for label, parts in texts.items()}
    fields["heuristic"] = rule
    return fields


def _is_kept_elsewhere(item: Field, rule: str) -> bool:
    """Whether the rule, the title or the events already hold what this field says."""
    if item.value in rule or role(item.label) in ("title", "count"):
        return True
    return role(item.label) == "date" and bool(find_date(item.value))


def _our_label(item: Field) -> str:
    label = role(item.label)
    if label == "halt" and _is_one_code_span(item.value):
        return "evidence"
    return label if label in _OUR_FIELDS else "notes"


def _is_one_code_span(text: str) -> bool:
    return code_spans(text[:KEPT_CHARS]) == [text.strip("` ")]
