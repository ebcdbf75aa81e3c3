"""The text that belongs to one would-be lesson: a title, and fields with or without labels."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from memory_store.migrations.own_shape.dates import find_date, without_dates
from memory_store.migrations.own_shape.labels import meaning, role
from memory_store.migrations.own_shape.outline import Block
from memory_store.notation.code_spans import code_list
from memory_store.storage.entries import MAX_TITLE_CHARS

MAX_RAW_TITLE_CHARS = 2 * MAX_TITLE_CHARS  # before its numbering and dates are taken out

TIMES = re.compile(  # (x3), (3x), [seen 3 times]
    r"(?i)[(\[](?:(?:seen|hit|count:?|recurrence:?) )?"
    r"(?:[x\u00d7] ?(?P<after_sign>\d{1,4})|(?P<before_sign>\d{1,4}) ?(?:[x\u00d7]|times))[)\]]"
)
_NUMBERING = re.compile(
    r"^[^\w`*\"']*"
    r"(?:#?\d{1,4}[.):]"  # 12.
    r"|[A-Z]{1,6}-?\d[\d-]*\]?[.:]?"  # LRN-012:
    r"|[A-Za-z-]{3,14} #?\d{1,4}[.:])\s"  # Lesson 12:
)
_BOLD_OR_STRUCK = re.compile(r"\*\*|~~")
_EMPTY_BRACKETS_OR_TAG = re.compile(r"\(\s*\)|\[\s*\]|^\[[\w-]*\d[\w-]*\]")
_LEADING_ORNAMENT = re.compile(r"^[^\w`\[\"'(.@$/]+")
_TRAILING_ORNAMENT = " :·|\u2013\u2014-"
# Characters for private use stand in for the brackets of code while a title is stripped.
_BRACKET_STAND_INS = {"()": "\ue000", "[]": "\ue001"}
_NUMBER_AND_DASH = re.compile(r"^\d{1,4} [\u2013\u2014-] ")
_PUNCTUATION = tuple(".:;!?,。\uff1a")


@dataclass
class Field:
    label: str  # empty for text that has none
    text: str = ""
    code: list[str] = field(default_factory=list)

    @property
    def value(self) -> str:
        return self.text or code_list(self.code)

    def with_label(self, text: str) -> str:
        """Return `text` with the field's label, if it has one, in front."""
        return f"{self.label}: {text}" if self.label else text


@dataclass
class Record:
    line: int
    title: str = ""
    fields: list[Field] = field(default_factory=list)
    headings: tuple[str, ...] = ()  # those above it, outermost first
    tabular: bool = False
    blocks: list[Block] = field(default_factory=list)  # those that it was made from
    labels_only: bool = False  # its prose is a rule only if a label such as Mistake says so

    def having(self, *roles: str) -> list[Field]:
        """Return the filled fields with these roles, best label first. Unknown labels have ""."""
        filled = [item for item in self.fields if item.label and item.value]
        found = [item for item in filled if role(item.label) in roles]
        return sorted(found, key=lambda item: meaning(item.label).rank)

    @property
    def prose(self) -> str:
        """The text that has no label."""
        return sentences(item.text for item in self.fields if not item.label)


def sentences(texts: Iterable[str]) -> str:
    """Join the texts in one line, with a semicolon wherever one ends without punctuation."""
    kept = [text for text in texts if text]
    ended = [text if text.endswith(_PUNCTUATION) else f"{text};" for text in kept[:-1]]
    return " ".join(ended + kept[-1:])


def word_count(text: str) -> int:
    return len(text.split())


def is_numbered(title: str) -> bool:
    """Whether the title has a number or a date, as an entry in a log does."""
    return bool(_NUMBERING.match(title) or find_date(title))


def bare_title(title: str) -> str:
    """Return the title without numbering, dates, counts and emphasis."""
    title = _BOLD_OR_STRUCK.sub("", title[:MAX_RAW_TITLE_CHARS])
    title = _NUMBERING.sub("", title)
    title = without_dates(title)
    title = TIMES.sub("", title)
    title = _EMPTY_BRACKETS_OR_TAG.sub("", title)
    title = _LEADING_ORNAMENT.sub("", title)
    return title.rstrip(_TRAILING_ORNAMENT)[:MAX_TITLE_CHARS]


def shown_title(title: str) -> str:
    """Return the bare title, with the brackets of `load()` and `int[]` left in."""
    for brackets, stand_in in _BRACKET_STAND_INS.items():
        title = title.replace(brackets, stand_in)
    title = bare_title(_NUMBER_AND_DASH.sub("", title))
    for brackets, stand_in in _BRACKET_STAND_INS.items():
        title = title.replace(stand_in, brackets)
    return title[:MAX_TITLE_CHARS]
