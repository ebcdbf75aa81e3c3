"""The marked block in a person's Markdown file. Nothing outside it ever changes. Pure."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from crew.writer import listing, rst
from crew.writer.layout import Layout
from crew.writer.listing import Entry, Listing
from crew.writer.markers import CONFLICT_EDGE, Parts, markers_for, sides_of
from crew.writer.prose import Prose
from memory_store.notation.code_spans import outside_code
from memory_store.storage.scanning import BOM

FEWEST_SECTIONS = 2  # of a page whose last one may be closing matter
# What opens a tag, a code span, an image or a file import, whether or not it is escaped already.
_MARKUP = re.compile(r"\\?(<|`|!(?=\[)|(?<!\S)@)")
_UNDERSCORED_NAME = re.compile(r"(?<![\w./])[\w./]*__\w+__(?:[\w./]*\w)?")  # it would be bold


@dataclass(frozen=True)
class Page:
    """A Markdown file as the writer reads it."""

    parts: Parts
    listing: Listing  # in a conflict, the rules of both sides
    conflicted: bool
    rivals: Mapping[str, Entry] = field(default_factory=dict)  # the other side's, where both list


def read_page(text: str, name: str) -> Page:
    """Return the page. `name` is the file's, for error messages."""
    sides = sides_of(text, name)
    ours = _listing(sides.ours.body, name)
    if sides.theirs is None:
        return Page(sides.ours, ours, conflicted=bool(CONFLICT_EDGE.search(sides.ours.body)))
    theirs = _listing(sides.theirs.body, name)
    base = _listing(sides.base, name)
    entries, rivals = dict(ours.entries), {}
    for id, entry in theirs.entries.items():
        if id not in entries:
            entries[id] = entry
        elif entries[id] == base.entries.get(id):  # only they changed it
            rivals[id], entries[id] = entries[id], entry
        else:
            rivals[id] = entry
    both = Listing(ours.title or theirs.title, entries, {**theirs.groups, **ours.groups})
    return Page(sides.ours, both, conflicted=True, rivals=rivals)


def _listing(body: str, name: str) -> Listing:
    return listing.read(rst.to_markdown(body) if rst.is_rst(name) else body)


def with_block(parts: Parts, name: str, rules: Listing, layout: Layout, *, at_end: bool) -> str:
    """Return the page with `rules` as its block. A new block goes before the closing matter."""
    newline = "\r\n" if "\r\n" in "".join(parts) else "\n"
    body = "".join(line + newline for line in listing.written(rules, layout))
    if parts.opening:
        return "".join(parts._replace(body=body))
    lines = re.findall(r".*\n|.+", parts.before)
    place = _closing_matter(parts.before, name, at_end=at_end)
    before, after = "".join(lines[:place]), "".join(lines[place:])
    if not after.strip():
        before, after = parts.before, ""
    elif not after.startswith(newline):
        after = newline + after
    start, end = markers_for(name)
    return f"{before}{_gap_after(before, newline)}{start}{newline}{body}{end}{newline}{after}"


def _closing_matter(text: str, name: str, *, at_end: bool) -> int:
    """Return the line of the last section, often the licence, or else of the closing links."""
    prose = Prose(text)
    starts = rst.section_starts(text) if rst.is_rst(name) else [one.line for one in prose.sections]
    return starts[-1] if len(starts) >= FEWEST_SECTIONS and not at_end else prose.end


def without_block(parts: Parts) -> str:
    """Return the page without its block, the markers and the blank line that set it apart."""
    if parts.after.strip() and not parts.after.startswith(("\n", "\r\n")):
        return parts.outside
    return re.sub(r"(?<=\n)\r?\n\Z", "", parts.before) + parts.after


def as_text(wording: str) -> str:
    """Return the wording as one line that cannot open a tag, an image, an import or a marker."""
    one_line = outside_code(" ".join(wording.split()), _escaped)
    return re.sub(r"(?i)<!--(?=\s*reflexion)", "<!- -", one_line)


def _escaped(prose: str) -> str:
    return _UNDERSCORED_NAME.sub(r"`\g<0>`", _MARKUP.sub(r"\\\1", prose))


def _gap_after(text: str, newline: str) -> str:
    """Return the line ends that leave a blank line after the text."""
    if not text.removeprefix(BOM) or text.endswith(("\n\n", "\n\r\n")):
        return ""
    return newline if text.endswith("\n") else newline + newline
