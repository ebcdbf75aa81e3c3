"""Results go to standard output, everything else to standard error."""

import json
import re
import sys
from argparse import Namespace

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Without the control characters by which a lesson or a log could drive the terminal."""
    return _CONTROL.sub("", text)


def emit(args: Namespace, document: object, text: str) -> None:
    """A command's result: `document` under --json, else `text`."""
    if args.json:
        emit_json(document)
    elif text:
        print(printable(text))


def emit_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
