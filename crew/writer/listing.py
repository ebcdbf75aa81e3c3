"""The text between the markers: a title, subheadings and rules, read and written. Pure."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from crew.writer.layout import Layout
from crew.writer.rst import from_markdown
from crew.writer.wrapping import INDENT, list_item
from memory_store.lesson import ID
from memory_store.storage.scanning import CONFLICT

TAG = re.compile(rf"<!--\s*({ID}):(\w+)\s*-->")
_BULLET = re.compile(r"(?P<indent>\s*)(?:[-*+]|\d+[.)])(?:\s+|$)")
_HASHED = re.compile(r"(?P<hashes>#{1,6})\s+(?P<text>.*?)(?:\s+#+)?\s*")
_UNDERLINE = re.compile(r"(?:=+|-{2,})\s*")


class Entry(NamedTuple):
    """One rule in a block."""

    stamp: str  # of the heuristic that was worded
    wording: str


@dataclass(frozen=True)
class Listing:
    title: str = ""
    entries: Mapping[str, Entry] = field(default_factory=dict)  # by lesson id, in their order
    groups: Mapping[str, str] = field(default_factory=dict)  # subheadings, by lesson id
    # A merge without a conflict can leave a rule or a subheading in two places.
    has_repeats: bool = field(default=False, compare=False)


class _Heading(NamedTuple):
    level: int
    text: str


def read(body: str) -> Listing:
    """Return what a block's body lists, however a person or a formatter has wrapped it."""
    pieces = list(_pieces(body))
    headings = [piece for piece in pieces if isinstance(piece, _Heading)]
    title = _title(headings)
    entries: dict[str, Entry] = {}
    groups = {}
    group = ""
    has_repeats = len(set(headings)) < len(headings)
    for piece in pieces:
        if isinstance(piece, _Heading):
            group = "" if piece.text == title else piece.text
        elif tags := list(TAG.finditer(piece)):
            tag = tags[-1]
            id, stamp = tag.groups()
            has_repeats = has_repeats or id in entries
            words = f"{piece[: tag.start()]} {piece[tag.end() :]}".split()
            entries.setdefault(id, Entry(stamp, " ".join(words)))
            if group:
                groups[id] = group
    return Listing(title, entries, groups, has_repeats)


def written(listing: Listing, layout: Layout) -> list[str]:
    """Return the lines of a block's body. Rules without a group come first."""
    if not listing.entries:
        return []
    sections: dict[str, list[str]] = {"": []}
    for id, (stamp, wording) in listing.entries.items():
        if layout.rst_underlines:
            item = list_item(from_markdown(wording), "", layout.bullet, layout.width)
            item += ["", f"{INDENT}.. {id}:{stamp}", ""]
        else:
            item = list_item(wording, f"<!-- {id}:{stamp} -->", layout.bullet, layout.width)
        sections.setdefault(listing.groups.get(id, ""), []).extend(item)
    lines = [*layout.heading(listing.title), ""]
    for group, items in sections.items():
        if group:
            lines += [*layout.heading(group, depth=1), ""]
        if items:
            lines += items if layout.rst_underlines else [*items, ""]
    return ["", *lines] if layout.rst_underlines else lines


def _title(headings: list[_Heading]) -> str:
    """Return the first heading's text, if all the others stand below it."""
    if not headings:
        return ""
    first, *others = headings
    is_title = all(other.level > first.level or other == first for other in others)
    return first.text if is_title else ""


def _pieces(body: str) -> Iterator[_Heading | str]:
    """Yield each heading, and each list item as one line without its bullet."""
    lines = [line for line in body.splitlines() if line.startswith("=") or not CONFLICT.match(line)]
    item = ""
    for line, following in pairwise([*lines, ""]):
        bullet = _BULLET.match(line)
        if item and _continues(item, line):
            item += f" {line}"
            continue
        if item:
            yield item
        item = f" {line[bullet.end() :]}" if bullet else ""
        if hashed := _HASHED.fullmatch(line):
            yield _Heading(len(hashed["hashes"]), hashed["text"])
        elif line.strip() and not bullet and _UNDERLINE.fullmatch(following):
            yield _Heading(1 if following.startswith("=") else 2, line.strip())
    if item:
        yield item


def _continues(item: str, line: str) -> bool:
    """Whether the line belongs to the list item. Until its id comes, any indented line does."""
    if _HASHED.fullmatch(line) or _UNDERLINE.fullmatch(line):
        return False
    bullet = _BULLET.match(line)
    if TAG.search(item):
        return line.startswith((" ", "\t")) and bool(line.strip()) and not bullet
    return not bullet or bool(bullet["indent"])
