"""Takes a patch back out of a page's prose. Its block stays, since that follows the lessons."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from crew.workspace.snapshots import Workspace
from crew.writer import listing, rules_files
from crew.writer.markers import PAGE_SUFFIXES, Parts, marker_in, sides_of
from memory_store.errors import ReflexionError
from memory_store.files import read_text
from memory_store.git import GitError
from memory_store.project import inside
from memory_store.storage.scanning import BOM

_HUNK_HEADER = re.compile(r"(?m)^@@ -\S+ \+(\d+).*\n")
_HUNK_LINE = re.compile(r"([ +-])(.*)(\n\\ .*\n|\n)")
_LINE = re.compile(r".*\n|.+")
_BEFORE, _AFTER, _BOTH = "-", "+", " "


class _Line(NamedTuple):
    side: str
    text: str


@dataclass
class _Hunk:
    start: int  # the index of its first line, in the page as the patch left it
    lines: list[_Line]

    def texts(self, side: str) -> list[str]:
        return [line.text for line in self.lines if line.side in (side, _BOTH)]


def reversed_around_block(workspace: Workspace, name: str, patch: bytes) -> str | None:
    """Return the page without what its `patch` did to the prose, or "" if nothing is left of it.

    Returns None if no block is involved. Raises if the prose has changed in the same lines.
    """
    page = _read(workspace, name, patch)
    if not page:
        return None
    parts, hunks = page
    before, after = _LINE.findall(parts.before), _LINE.findall(parts.after)
    block = parts.opening + parts.body + parts.closing
    lines = [*before, block, *after] if block else before  # as one item, it matches no line
    pieces = []
    for hunk in hunks:
        pieces += _prose_of(hunk, lines, len(before))
    # The writer begins some pages with a line of its own.
    first_lines = rules_files.first_lines(workspace.project, name)
    for piece in reversed(pieces):
        if [(_AFTER, first_lines)] != piece.lines:
            _take_out(piece, lines, name)
    if block and not "".join(lines).replace(block, "").strip():
        return block
    return "".join([*map(_ended, lines[:-1]), *lines[-1:]])


def _ended(line: str) -> str:
    """What was the page's last line may now have others after it."""
    return line if line.endswith("\n") or line == BOM else f"{line}\n"


def _read(workspace: Workspace, name: str, patch: bytes) -> tuple[Parts, list[_Hunk]] | None:
    """Return the page and the patch's hunks, unless git can be left to deal with them."""
    path = workspace.project / name
    if path.suffix.lower() not in PAGE_SUFFIXES:
        return None
    try:
        if inside(workspace.project, name) != path.absolute():
            return None
        sides = sides_of(read_text(path), name)
        hunks = list(_hunks(patch.decode()))
    except (ReflexionError, OSError, UnicodeError):  # the writer does not touch such a page either
        return None
    if sides.theirs or not hunks:
        return None
    if sides.ours.opening:
        return sides.ours, hunks
    texts = [line.text for hunk in hunks for line in hunk.lines]
    had_block = _lists_rules(texts) or any(map(marker_in, texts))
    return (sides.ours, hunks) if had_block and not _reverses(workspace, patch) else None


def _reverses(workspace: Workspace, patch: bytes) -> bool:
    try:
        workspace.git("apply", "--reverse", "--check", stdin=patch)
    except GitError:
        return False
    return True


def _hunks(patch: str) -> Iterator[_Hunk]:
    _, *cut = _HUNK_HEADER.split(patch)
    for number, body in zip(cut[::2], cut[1::2], strict=True):
        lines = [
            _Line(side, f"{text}\n" if end == "\n" else text)
            for side, text, end in _HUNK_LINE.findall(body)
        ]
        yield _Hunk(max(int(number) - 1, 0), lines)


def _prose_of(hunk: _Hunk, page: list[str], block_at: int) -> list[_Hunk]:
    """Return the hunk's changes above the block and those below it, each with its context."""
    was_in_block = _in_block(hunk, _BEFORE)
    is_in_block = _in_block(hunk, _AFTER)
    if any(map(marker_in, hunk.texts(_AFTER))) and _places(hunk, page):
        was_in_block = is_in_block = set()  # the markers are an example in the prose
    pieces = [_Hunk(hunk.start, [])]
    for index, line in enumerate(hunk.lines):
        was_prose = line.side != _AFTER and index not in was_in_block
        is_prose = line.side != _BEFORE and index not in is_in_block
        if index in is_in_block and marker_in(line.text) == "end":
            pieces.append(_Hunk(block_at + 1, []))
        if was_prose and is_prose:
            pieces[-1].lines.append(line)
        elif was_prose or is_prose:
            pieces[-1].lines.append(_Line(_BEFORE if was_prose else _AFTER, line.text))
    changed = [piece for piece in pieces if piece.texts(_BEFORE) != piece.texts(_AFTER)]
    return [_without_blank_edges(piece) for piece in changed]


def _in_block(hunk: _Hunk, side: str) -> set[int]:
    """Return the indexes of the lines that belong to the block on one side of the hunk."""
    lines = {n: line for n, line in enumerate(hunk.lines) if line.side in (side, _BOTH)}
    markers = {marker_in(line.text): n for n, line in lines.items() if marker_in(line.text)}
    if not markers:
        return set(lines) if _lists_rules(hunk.texts(side)) else set()
    first, last = markers.get("start", 0), markers.get("end", len(hunk.lines))
    gap = lines.get(first - 1)
    if gap and gap.side == side == lines[first].side and not gap.text.strip():
        first -= 1  # the blank line came or went with the block
    return {index for index in lines if first <= index <= last}


def _lists_rules(lines: list[str]) -> bool:
    return any(map(listing.TAG.search, lines))


def _without_blank_edges(piece: _Hunk) -> _Hunk:
    """Blank context is no guide, since the line above a block comes and goes with it."""
    kept = [n for n, line in enumerate(piece.lines) if line.side != _BOTH or line.text.strip()]
    return _Hunk(piece.start + kept[0], piece.lines[kept[0] : kept[-1] + 1])


def _places(piece: _Hunk, page: list[str]) -> list[int]:
    """Return where the page reads as the piece left it."""
    wanted = [text.rstrip("\r\n") for text in piece.texts(_AFTER)]
    present = [text.rstrip("\r\n") for text in page]
    return [at for at in range(len(page) + 1) if present[at : at + len(wanted)] == wanted]


def _take_out(piece: _Hunk, page: list[str], name: str) -> None:
    places = _places(piece, page)
    if not places:
        raise ReflexionError(f"{name} has changed near line {piece.start + 1}.")
    at = min(places, key=lambda place: abs(place - piece.start))
    for line in piece.lines:
        if line.side == _AFTER:
            del page[at]
            continue
        if line.side == _BEFORE:
            page.insert(at, line.text)
        at += 1
