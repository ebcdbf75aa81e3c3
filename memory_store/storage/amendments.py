"""Edits to lessons in a person's own shape, whose text is never rewritten. Pure.

An amendment is an entry with the edited lesson, and a field that describes the person's text as it
was then. Whatever the person changes in their text afterwards wins over the amendment.
"""

import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from memory_store.storage.entries import title_follows
from memory_store.storage.markdown import Section
from memory_store.storage.scanning import EventLine

LABEL = "amends"
FILE_EDGE = "none"  # in place of a neighbour's id
LEAST_SHARED_WORDS = 0.6  # of a rule that is known by its words alone

_PAIR = re.compile(r"(\w+)=(\w+)")
_WORD = re.compile(r"\w+")


class _Original(NamedTuple):
    """A lesson in a person's text, at the time when it was amended."""

    after: str  # the id of the lesson above it
    before: str  # the id of the lesson below it
    marks: Mapping[str, str]  # digests of its title and its fields, by label

    def keeps(self, label: str, text: str) -> bool:
        """Whether the text under this label is what it was."""
        return self.marks.get(label, "") == _mark(text)


def description(own: Sequence[Section], position: int) -> str:
    """Return the `amends` field for one of the lessons in a person's text."""
    ids = [FILE_EDGE, *(section.id for section in own), FILE_EDGE]
    marks = {label: _mark(text) for label, text in _texts(own[position]).items() if text}
    pairs = {"after": ids[position], "before": ids[position + 2], **marks}
    listed = " ".join(f"{name}={value}" for name, value in pairs.items())
    return f"a lesson in your own words, where later changes still count ({listed})"


def applied(own: Sequence[Section], sections: Sequence[Section]) -> list[Section]:
    """Return the lessons of a person's text, with the amendments among `sections` laid over."""
    if not own:
        return []
    amendments = [section for section in sections if section.id and LABEL in section.fields]
    result = list(own)
    free = dict(enumerate(own))
    for find in (_unchanged, _reworded):  # a rewording must not take another's very text
        for amendment in list(amendments):
            position = find(amendment, own, free)
            if position is not None:
                result[position] = _merged(free.pop(position), amendment)
                amendments = [other for other in amendments if other.id != amendment.id]
    return result


def _unchanged(
    amendment: Section, own: Sequence[Section], free: Mapping[int, Section]
) -> int | None:
    """Return the position of the amended lesson, if its title and its rule are as they were."""
    original = _original(amendment)
    for position, section in free.items():
        same_rule = original.keeps("heuristic", section.fields["heuristic"])
        if section.id == amendment.id or (same_rule and original.keeps("title", section.title)):
            return position
    return None


def _reworded(
    amendment: Section, own: Sequence[Section], free: Mapping[int, Section]
) -> int | None:
    """Return the position of the amended lesson, going by its neighbours and by what is left."""
    original = _original(amendment)
    positions = {section.id: position for position, section in enumerate(own)}
    above = positions.get(original.after, -1)
    below = positions.get(original.before, len(own))
    between = [position for position in range(above + 1, below) if position in free]
    has_neighbours = {original.after, original.before} <= {FILE_EDGE, *positions}
    if has_neighbours and len(between) == 1:
        return between[0]

    for label in ("heuristic", "title"):
        same = [at for at, one in free.items() if original.keeps(label, _texts(one)[label])]
        if label in original.marks and len(same) == 1:
            return same[0]
    shared = {position: _shared_words(own[position], amendment) for position in between}
    alike = [position for position in between if shared[position] >= LEAST_SHARED_WORDS]
    return max(alike, key=shared.__getitem__, default=None)


def _merged(section: Section, amendment: Section) -> Section:
    """Return the amendment, with all that the person has changed in their `section` since."""
    original = _original(amendment)
    theirs = _texts(section)
    texts = _texts(amendment)
    # An id follows from the title and the rule, however a release has worded those.
    unchanged = {"title", "heuristic"} if section.id == amendment.id else set()
    for label in [*original.marks, *theirs]:
        if label not in unchanged and not original.keeps(label, theirs.get(label, "")):
            texts[label] = theirs.get(label, "")
    title = texts.pop("title")
    if title_follows(title, amendment.fields["heuristic"], texts["heuristic"]):
        title = section.title
    fields = {label: text for label, text in texts.items() if text}
    events = [EventLine(amendment.id, line.event) for line in section.events]
    return replace(
        section, id=amendment.id, title=title, fields=fields, events=events, stamped=True
    )


def _original(amendment: Section) -> _Original:
    pairs = dict(_PAIR.findall(amendment.fields[LABEL]))
    return _Original(pairs.pop("after", ""), pairs.pop("before", ""), pairs)


def _texts(section: Section) -> dict[str, str]:
    return {"title": section.title, **section.fields}


def _mark(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}" if text else ""


def _shared_words(one: Section, other: Section) -> float:
    """Return the share of the longer rule's words that both rules have."""
    ours, theirs = (set(_WORD.findall(x.fields["heuristic"].casefold())) for x in (one, other))
    return len(ours & theirs) / max(len(ours), len(theirs), 1)
