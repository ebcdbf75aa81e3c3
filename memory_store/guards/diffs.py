"""The one reader of unified diffs."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchedFile, PatchSet

from memory_store.errors import ReflexionError

_NO_FILE = "/dev/null"
_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")


class Line(NamedTuple):
    path: str  # from the project's folder, with forward slashes
    number: int
    text: str


class Row(NamedTuple):
    """One line of a hunk."""

    sign: str  # +, - or a space
    number: int  # in the new file. A removed line has that of the line which follows it.
    text: str


class FileChange(NamedTuple):
    """What a diff does to one file. A deleted file goes by its old path."""

    path: str
    removed: list[Line]
    added: list[Line]
    rows: Sequence[Row]  # the changed lines in their context
    created: bool = False
    deleted: bool = False
    binary: bool = False
    mode_changed: bool = False
    link: bool = False  # a symbolic link or a submodule


def read_diff(diff: str) -> list[FileChange]:
    """Return the files of a diff. One that was cut short or typed by a model is read as it is."""
    try:
        patch = PatchSet(diff)
    except UnidiffParseError:
        try:
            patch = PatchSet("".join(_recounted(diff)))
        except UnidiffParseError as error:
            raise ReflexionError(f"The diff cannot be read: {str(error).strip()[:200]}") from None
    return [_change(file) for file in patch]


def as_created(path: str, lines: list[Line]) -> FileChange:
    """Return the change that adds a file with these lines. One that has none was not read."""
    rows = [Row("+", line.number, line.text) for line in lines]
    return FileChange(path, [], lines, rows, created=True, binary=not lines)


def added_lines(diff: str) -> list[Line]:
    return [line for change in read_diff(diff) for line in change.added]


def removed_lines(diff: str) -> list[Line]:
    return [line for change in read_diff(diff) for line in change.removed]


def changed_files(diff: str) -> list[str]:
    return list(dict.fromkeys(change.path for change in read_diff(diff)))


def without_headers(diff: str) -> str:
    """Return the diff for a prompt: each file's name and hunks, without what only git needs."""
    lines = []
    for change in read_diff(diff):
        heading = f"--- {change.path} (deleted)" if change.deleted else f"+++ b/{change.path}"
        lines += [heading, *(row.sign + row.text for row in change.rows)]
    return "".join(f"{line}\n" for line in lines)


def _change(file: PatchedFile) -> FileChange:
    old, new = _unquoted(file.source_file), _unquoted(file.target_file)
    if (old == _NO_FILE or old.startswith("a/")) and (new == _NO_FILE or new.startswith("b/")):
        old, new = old.removeprefix("a/"), new.removeprefix("b/")
    path = old if new == _NO_FILE else new
    removed, added, rows = [], [], []
    for hunk in file:
        number = hunk.target_start
        for line in hunk:
            text = line.value.removesuffix("\n").removesuffix("\r")
            if line.is_removed:
                removed.append(Line(old, line.source_line_no or 0, text))
            elif line.is_added:
                added.append(Line(new, number, text))
            elif not line.is_context:
                continue
            rows.append(Row(line.line_type, number, text))
            if not line.is_removed:
                number += 1
    return FileChange(
        path,
        removed,
        added,
        rows,
        created=old == _NO_FILE,
        deleted=new == _NO_FILE,
        binary=file.is_binary_file,
        mode_changed=len({file.source_mode, file.target_mode} - {None}) > 1,
        link=file.is_symlink or file.is_submodule,
    )


def _unquoted(name: str) -> str:
    """Undo git's C-style quoting of a name with unusual bytes."""
    name = name.removesuffix("\r")
    if len(name) > 1 and name[0] == name[-1] == '"':
        return os.fsdecode(os.fsencode(name[1:-1]).decode("unicode_escape").encode("latin-1"))
    return name


def _recounted(diff: str) -> Iterator[str]:
    """Yield the diff's files and hunks, with the lengths that they really have."""
    lines = diff.removesuffix("\n").split("\n")
    for at, line in enumerate(lines):
        if _starts_a_file(lines, at):
            yield f"{line}\n{lines[at + 1]}\n"
        elif header := _HUNK_HEADER.match(line):
            body = takewhile(partial(_is_in_a_hunk, lines), range(at + 1, len(lines)))
            rows = [f"{lines[number]}\n" for number in body]
            old = sum(not row.startswith(("+", "\\")) for row in rows)
            new = sum(not row.startswith(("-", "\\")) for row in rows)
            if rows:
                yield f"@@ -{header[1]},{old} +{header[2]},{new} @@\n{''.join(rows)}"


def _starts_a_file(lines: list[str], at: int) -> bool:
    return [line[:4] for line in lines[at : at + 3]] == ["--- ", "+++ ", "@@ -"]


def _is_in_a_hunk(lines: list[str], at: int) -> bool:
    return lines[at][:1] in "-+ \\\r" and not _starts_a_file(lines, at)
