"""Text that is given on the command line, in a file, or on standard input for `-`."""

import os
import sys
from pathlib import Path

from memory_store.errors import ReflexionError

MAX_INPUT_BYTES = 16_000_000


def read_argument(typed: str) -> str:
    """Return the argument itself, or standard input for `-`."""
    data = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1) if typed == "-" else os.fsencode(typed)
    return _decoded(data)


def read_file(path: Path) -> str:
    with path.open("rb") as file:
        text = _decoded(file.read(MAX_INPUT_BYTES + 1))
    if "\0" in text:
        raise ReflexionError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    return text.replace("\r\n", "\n")


def _decoded(data: bytes) -> str:
    if len(data) > MAX_INPUT_BYTES:
        raise ReflexionError(
            f"The input is past the limit of {MAX_INPUT_BYTES:,} bytes. Pass the end of it."
        )
    return data.decode("utf-8-sig", errors="replace")


def read_required(typed: str, noun: str, max_chars: int) -> str:
    """As `read_argument`, but refuse blank or overlong text. The error calls it a `noun`."""
    text = read_argument(typed)
    if not text.strip() or len(text.removesuffix("\n")) > max_chars:
        raise ReflexionError(f"Give a {noun} of 1 to {max_chars:,} characters.")
    return text
