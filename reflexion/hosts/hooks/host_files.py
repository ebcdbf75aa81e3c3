"""Reads the files that a host names in a hook call. They can be huge, so mostly their ends."""

from __future__ import annotations

import os

from crew.event_log import parsed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FIRST_TAIL_BYTES = 128 << 10  # nearly always enough
MAX_TAIL_BYTES = 4 << 20
LOG_END_BYTES = 1 << 20


def is_file(path: object) -> bool:
    return isinstance(path, str) and os.path.isfile(path)


def saved_log(path: str) -> str:
    """Return a command's saved output. Of a very long one, the middle is left out."""
    with open(path, "rb") as file:
        head = file.read(LOG_END_BYTES)
        tail_start = os.fstat(file.fileno()).st_size - LOG_END_BYTES
        if tail_start > LOG_END_BYTES:
            head += b"\n[...]\n"
            file.seek(tail_start)
        return (head + file.read(LOG_END_BYTES)).decode("utf-8", "replace")


def records_from(path: str, *words: str) -> list[dict[str, Any]]:
    """Return a transcript's records from the last one that holds all the words, or none."""
    wanted = [word.encode() for word in words]
    for size in (FIRST_TAIL_BYTES, MAX_TAIL_BYTES):
        lines = _last_lines(path, size)
        for start in reversed(range(len(lines))):
            if all(word in lines[start] for word in wanted):
                return list(filter(None, map(parsed, lines[start:])))
    return []


def first_record(path: str, **values: str) -> dict[str, Any]:
    """Return a transcript's first record that has these values, or an empty one."""
    wanted = [value.encode() for value in values.values()]
    with open(path, "rb") as file:
        records = (parsed(line) for line in file if all(word in line for word in wanted))
        return next((one for one in records if one and values.items() <= one.items()), {})


def _last_lines(path: str, size: int) -> list[bytes]:
    with open(path, "rb") as file:
        start = max(0, os.fstat(file.fileno()).st_size - size)
        file.seek(start)
        lines = file.read(size).split(b"\n")
    return lines[1:] if start else lines  # a tail begins inside a line
