"""A diff as a reviewer is shown it: without secrets, and in parts that each fit a prompt. Pure."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from memory_store.guards.diffs import FileChange, Line, Row
from memory_store.redact import redact

MAX_LINE_CHARS = 2_000
ROW_OVERHEAD = 2  # its sign and its line end
HEADING_CHARS = 30  # at most, besides a file's path


@dataclass(frozen=True)
class Piece:
    """The rows of one file that a part holds."""

    path: str
    rows: Sequence[Row]
    created: bool

    def lines(self, sign: str) -> list[Line]:
        return [Line(self.path, row.number, row.text) for row in self.rows if row.sign == sign]

    @property
    def text(self) -> str:
        lines = [f"+++ {self.path} (new file)" if self.created else f"+++ {self.path}"]
        for index, row in enumerate(self.rows):
            if _opens_a_hunk(self.rows, index):
                lines.append(f"@@ line {row.number} @@")
            lines.append(f"{row.sign}{row.text}")
        return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class Part:
    """What one call of the reviewer reads."""

    pieces: Sequence[Piece]

    @property
    def files(self) -> list[str]:
        return [piece.path for piece in self.pieces]

    def lines(self, sign: str) -> list[Line]:
        return [line for piece in self.pieces for line in piece.lines(sign)]

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)


def in_parts(changes: Iterable[FileChange], max_chars: int) -> list[Part]:
    """Return the changes in parts of at most `max_chars`. A file is cut only if it fills one."""
    parts: list[list[Piece]] = []
    room = 0
    for change in changes:
        for piece in _pieces(change, max_chars):
            size = len(piece.text)
            if size > room:
                parts.append([])
                room = max_chars
            parts[-1].append(piece)
            room -= size
    return [Part(pieces) for pieces in parts]


def overlong(change: FileChange) -> list[Line]:
    """Return the added lines of which a reviewer is shown only the start."""
    return [line for line in change.added if len(line.text) > MAX_LINE_CHARS]


def _pieces(change: FileChange, max_chars: int) -> Iterator[Piece]:
    """Yield the file's rows in pieces. One that changes nothing is left out: no finding fits it."""
    if not change.rows:
        return
    for rows in _runs(_shown(change.rows), max_chars - len(change.path) - 2 * HEADING_CHARS):
        piece = Piece(change.path, rows, change.created)
        if any(row.sign != " " for row in rows):
            yield piece


def _shown(rows: Sequence[Row]) -> list[Row]:
    # Redacted first and as a whole, since a secret that is cut short is not found.
    texts = redact("\n".join(row.text for row in rows)).split("\n")
    return [row._replace(text=text[:MAX_LINE_CHARS]) for row, text in zip(rows, texts, strict=True)]


def _runs(rows: Sequence[Row], max_chars: int) -> Iterator[list[Row]]:
    run: list[Row] = []
    used = 0
    for index, row in enumerate(rows):
        size = len(row.text) + ROW_OVERHEAD
        if _opens_a_hunk(rows, index):
            size += HEADING_CHARS
        if run and used + size > max_chars:
            yield run
            run = []
            used = 0
        run.append(row)
        used += size
    yield run


def _opens_a_hunk(rows: Sequence[Row], index: int) -> bool:
    return index == 0 or rows[index].number > rows[index - 1].number + 1
