"""Results go to standard output, everything else to standard error."""

from __future__ import annotations

import json
import os
import re
import sys
from argparse import Namespace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Remove the control characters by which a lesson or a log could drive the terminal."""
    return _CONTROL.sub("", text)


def emit(args: Namespace, document: object, text: str) -> None:
    """Print a command's result: `document` under --json, else `text`."""
    if args.json:
        emit_json(document)
    elif text:
        print(printable(text))


def emit_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def is_attended(*shown_on: IO[str]) -> bool:
    """Whether a person can answer, and can see these streams. In `inbox | less` they cannot."""
    return all(stream and stream.isatty() for stream in (sys.stdin, *shown_on))


def discard(stream: IO[Any]) -> None:
    """Send all further output of a stream nowhere. For when its reader has gone."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
