"""Makes a caller's text fit for a lesson file: one line a value, no secrets, within the limits."""

import os
import re
import time
from collections.abc import Mapping, Sequence
from typing import get_args

from memory_store.errors import ReflexionError
from memory_store.lesson import Event, EventName
from memory_store.notation.code_spans import code_list
from memory_store.redact import redact
from memory_store.storage.markdown import MAX_LESSON_CHARS
from memory_store.storage.scanning import LABEL, RULE_LABELS

MAX_RULE_CHARS = 4_000
MAX_FIELD_CHARS = 8_000
MAX_TITLE_CHARS = 300
SHORT_TITLE_CHARS = 70
MIN_CUT_TITLE_CHARS = 40  # a title is cut between words only if this much is left

# A NUL would make git treat the file as binary, and stop merging it.
_COLOURS_AND_CONTROLS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1b\x7f]")
_SENTENCE_END = re.compile(r"(?<=\w\w)[.;!?] |。")  # not the stop in "e.g. "
_RUN_ID = re.compile(r"[\w.-]{1,64}")


def one_line(label: str, text: str, limit: int = MAX_FIELD_CHARS) -> str:
    """Return the text on one line, without secrets. `label` names it if it is too long."""
    return " ".join(clean_lines(label, text, limit))


def clean_lines(label: str, text: str, limit: int = MAX_FIELD_CHARS) -> list[str]:
    if len(text) > limit:
        raise ReflexionError(
            f"The lesson's {label} has {len(text):,} characters, and the limit is {limit:,}. "
            "Shorten it."
        )
    text = _COLOURS_AND_CONTROLS.sub("", text)
    return [line.strip() for line in redact(text).splitlines() if line.strip()]


def clean_fields(fields: Mapping[str, str], run: str = "") -> dict[str, str]:
    """Return the values as they are written to the file. An empty one stays empty."""
    cleaned = {}
    for typed, text in fields.items():
        label = typed.strip().lower()
        if not re.fullmatch(LABEL, label):
            raise ReflexionError(f"{typed!r} cannot be a field's label. Use a few plain words.")
        if label in RULE_LABELS:
            cleaned["heuristic"] = one_line("rule", text, MAX_RULE_CHARS)
        elif label == "evidence":
            quoted = code_list(clean_lines(label, text))
            cleaned[label] = f"{quoted} ({_origin(run)})" if quoted else ""
        else:
            cleaned[label] = one_line(label, text)
    return cleaned


def clean_title(title: str, rule: str) -> str:
    """Return the title, or else the start of the rule."""
    return one_line("title", title, MAX_TITLE_CHARS) or _title_from(rule)


def title_follows(title: str, old_rule: str, new_rule: str) -> bool:
    """Whether a rewording outdates the title, which it does if that only repeats the old rule."""
    return new_rule != old_rule and title in (old_rule, _title_from(old_rule))


def _title_from(rule: str) -> str:
    first_sentence = _SENTENCE_END.split(rule, maxsplit=1)[0]
    title = first_sentence.rstrip(". ") or rule
    if len(title) <= SHORT_TITLE_CHARS:
        return title
    title = title[:SHORT_TITLE_CHARS]
    last_space = title.rfind(" ")
    if last_space >= MIN_CUT_TITLE_CHARS:
        title = title[:last_space]
    return title.rstrip(",:; ") + "…"


def check_whole(title: str, fields: Mapping[str, str]) -> None:
    """Refuse a lesson that has no rule, or is too long as a whole."""
    if not fields.get("heuristic"):
        raise ReflexionError("A lesson needs a rule. Say what to do next time.")
    if len(title) + sum(map(len, fields.values())) > MAX_LESSON_CHARS:
        raise ReflexionError(
            f"The lesson is past the limit of {MAX_LESSON_CHARS:,} characters. Shorten it."
        )


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%MZ", time.gmtime())


def new_events(
    names: Sequence[EventName], earlier: Sequence[Event], run: str, note: str = ""
) -> list[Event]:
    """Return events that differ from each other and sort after the `earlier` ones."""
    # A colleague's fast clock must not leave our verdict behind an older one.
    at = max([now(), *(event.at for event in earlier)])
    note = one_line("note", note, MAX_RULE_CHARS)
    events: list[Event] = []
    for name in names:
        if name not in get_args(EventName):
            raise ReflexionError(f"Unknown event {name!r}. Known: {', '.join(get_args(EventName))}")
        event = Event(at, name, f"{_origin(run)} {note}".strip())
        # Equal lines are read as one, and a closing --> could end a comment left open above.
        if event in earlier or event in events or note.endswith("-->"):
            event = Event(at, name, f"{event.note} {_unique_ref()}")
        events.append(event)
    return events


def _origin(run: str) -> str:
    """Return the words that tie a line to its run, or else make it unique."""
    if not run:
        return _unique_ref()
    if not _RUN_ID.fullmatch(run):
        raise ReflexionError(f"{run!r} cannot be a run's id. Use letters and digits.")
    return f"run {run}"


def _unique_ref() -> str:
    return f"ref {os.urandom(4).hex()}"
