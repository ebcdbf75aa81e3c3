"""The files by which one run of `learn` goes on from another. They stay outside git."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from memory_store.errors import ReflexionError
from memory_store.files import read_text, write_atomic
from memory_store.project import MEMORY_DIR, inside, local_dir
from reflexion.hosts.transcripts.events import MALFORMED

State = TypeVar("State")


def load(project: Path, name: str, read: Callable[[Any], State]) -> State:
    """Return what `read` makes of the file's JSON. A missing file is an empty object."""
    path = f"{MEMORY_DIR}/.local/{name}"
    try:
        return read(json.loads(read_text(inside(project, path)) or "{}"))
    except MALFORMED:
        raise ReflexionError(f"{path} cannot be read. Delete it to read all afresh.") from None


def save(project: Path, name: str, state: object) -> None:
    write_atomic(local_dir(project) / name, json.dumps(state))
