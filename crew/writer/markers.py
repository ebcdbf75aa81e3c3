"""Where the marked block lies in a page, also when a merge has left it in conflict. Pure."""

import re
from typing import NamedTuple

from crew.writer.rst import is_rst
from memory_store.errors import ReflexionError
from memory_store.storage.scanning import BOM

START = "<!-- reflexion:start -->"
END = "<!-- reflexion:end -->"
RST_START = ".. reflexion:start"
RST_END = ".. reflexion:end"
PAGE_SUFFIXES = (".md", ".mdc", ".markdown", ".rst")
CONFLICT_EDGE = re.compile(r"(?m)^(<{7}|>{7})(?: |\r?$)")

_MARKER = re.compile(r"(?i)\ufeff?(?: {0,3}<!--|\.\. )\s*reflexion:\s*(start|end)\s*(?:-->\s*)?")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})([^`]*)")
_SIDE = r"(?:(?!(?:<{7}|>{7}|\|{7})(?: |\r?$)|={7}\r?$).*\n)*"
_CONFLICT = re.compile(
    rf"^<{{7}}(?: .*|\r)?\n(?P<ours>{_SIDE})"
    rf"(?:\|{{7}}(?: .*|\r)?\n(?P<base>{_SIDE}))?"  # only in git's diff3 and zdiff3 styles
    rf"={{7}}\r?\n(?P<theirs>{_SIDE})"
    r">{7}(?: .*|\r)?(?:\n|\Z)",
    re.MULTILINE,
)


class Parts(NamedTuple):
    """A page, cut at its markers. With no block, all of it is `before`."""

    before: str
    opening: str = ""  # the line of the start marker
    body: str = ""
    closing: str = ""
    after: str = ""

    @property
    def outside(self) -> str:
        """The person's own text."""
        return self.before + self.after


class Sides(NamedTuple):
    """A page as each side of a merge has its block."""

    ours: Parts
    theirs: Parts | None = None  # None if the block is not in conflict
    base: str = ""  # the page that both began from, if git shows it


class _Marker(NamedTuple):
    kind: str
    line_start: int
    line_end: int


def sides_of(text: str, name: str) -> Sides:
    """Return the page's parts. `name` is the file's, for error messages.

    A conflict elsewhere in the page stays in the text. One that holds both a marker and
    differing prose is refused.
    """
    markers, _ = _markers(text, name)
    conflicts = [one for one in _CONFLICT.finditer(text) if _touches_block(one, markers)]
    if not conflicts:
        return Sides(_parts(text, name))
    ours = _parts(_resolved(text, conflicts, "ours"), name)
    theirs = _parts(_resolved(text, conflicts, "theirs"), name)
    if _filled_lines(ours.outside) != _filled_lines(theirs.outside):
        raise _beyond_block(name)
    if not ours.opening:
        ours, theirs = theirs, ours
    has_base = all(one["base"] is not None for one in conflicts)
    return Sides(ours, theirs, _resolved(text, conflicts, "base") if has_base else "")


def markers_for(name: str) -> tuple[str, str]:
    return (RST_START, RST_END) if is_rst(name) else (START, END)


def marker_in(line: str) -> str:
    """Return "start" or "end" if the line is a marker, else ""."""
    marker = _MARKER.fullmatch(line)
    return marker[1].lower() if marker else ""


def _touches_block(conflict: re.Match[str], markers: list[_Marker]) -> bool:
    earlier = [marker for marker in markers if marker.line_start < conflict.end()]
    if not earlier:
        return False
    return earlier[-1].kind == "start" or earlier[-1].line_start >= conflict.start()


def _resolved(text: str, conflicts: list[re.Match[str]], side: str) -> str:
    for conflict in reversed(conflicts):
        text = text[: conflict.start()] + conflict[side] + text[conflict.end() :]
    return text


def _filled_lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]


def _parts(text: str, name: str) -> Parts:
    markers, ends_in_code = _markers(text, name)
    if not markers and ends_in_code:
        raise ReflexionError(f"{name} ends inside a code block. Close it; the file is unchanged.")
    if not markers:
        return Parts(text)
    if any(_is_inside_conflict(text, marker.line_start) for marker in markers):
        raise _beyond_block(name)
    if [marker.kind for marker in markers] != ["start", "end"]:
        first, last = markers_for(name)
        raise ReflexionError(
            f"{name} has a broken block: it needs one {first} line, then one {last} line. "
            "Mend the markers; the file is unchanged."
        )
    start, end = markers
    block_start = start.line_start
    if text.startswith(BOM, block_start):
        block_start += len(BOM)
    return Parts(
        before=text[:block_start],
        opening=text[block_start : start.line_end],
        body=text[start.line_end : end.line_start],
        closing=text[end.line_start : end.line_end],
        after=text[end.line_end :],
    )


def _beyond_block(name: str) -> ReflexionError:
    return ReflexionError(
        f"{name} has a merge conflict that reaches beyond its block. Settle your own text and keep "
        "one side's block, then run `reflexion promote`, which adds the other's rules. "
        "The file is unchanged."
    )


def _is_inside_conflict(text: str, position: int) -> bool:
    edges = CONFLICT_EDGE.findall(text[:position])
    return bool(edges) and edges[-1].startswith("<") and bool(CONFLICT_EDGE.search(text, position))


def _markers(text: str, name: str) -> tuple[list[_Marker], bool]:
    """Return the markers outside code blocks, and whether the text ends inside one."""
    markers = []
    offset = 0
    open_fence = ""
    for line in text.splitlines(keepends=True):
        fence, marker = _FENCE.fullmatch(line.removeprefix(BOM)), _MARKER.fullmatch(line)
        if fence and not is_rst(name):
            ticks, language = fence.groups()
            if not open_fence:
                open_fence = ticks
            elif ticks.startswith(open_fence) and not language.strip():
                open_fence = ""
        elif marker and not open_fence:
            markers.append(_Marker(marker[1].lower(), offset, offset + len(line)))
        offset += len(line)
    return markers, bool(open_fence)
