"""The log of a run or of a conversation: one JSON object a line, and only ever added to.

Hooks write one side by side, and import this on every call, so it keeps to `os`.
"""

from __future__ import annotations

import json
import os

from memory_store.root import LOCAL_DIR

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Record = dict[str, Any]

CONVERSATIONS = f"{LOCAL_DIR}/conversations"


def opened(path: str | os.PathLike[str]) -> int:
    """Open the log for adding. It may hold people's words, so only its owner can read it."""
    return os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW, 0o600)


def append(path: str | os.PathLike[str], record: Record) -> None:
    with open(opened(path), "ab", buffering=0) as file:  # one write, so that no two interleave
        file.write(json.dumps(record).encode() + b"\n")


def read(path: str | os.PathLike[str], starting: tuple[bytes, ...] = (b"{",)) -> list[Record]:
    """Return the records whose lines start so. A killed writer may have left half a line."""
    with open(path, "rb") as file:
        return list(filter(None, (parsed(line) for line in file if line.startswith(starting))))


def parsed(line: bytes) -> Record | None:
    try:
        record = json.loads(line)
    except ValueError:
        return None
    return record if isinstance(record, dict) else None
