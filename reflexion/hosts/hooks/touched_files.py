"""Which of the project's files a finished tool call has read or changed.

Of a shell command only the words are read, so what a script or a formatter writes is not seen.
"""

from __future__ import annotations

import os

from memory_store.logs.shell_words import edits_in_place, steps, written_by_redirection
from memory_store.root import MEMORY_DIR
from reflexion.hosts.hooks.tool_calls import file_named, patch_in, path_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

MAX_COMMAND_CHARS = 100_000
MAX_FILES = 200  # of one call

_READERS = ("cat", "head", "tail", "sed", "nl", "bat", "less", "more", "awk")
_PATCH_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
_NO_SOURCE_ENDINGS = (".log", ".out", ".tmp")
_NO_SOURCE_FOLDERS = (".git/", f"{MEMORY_DIR}/")


class Touched:
    """Paths from the project's folder."""

    def __init__(self, read: Iterable[str] = (), changed: Iterable[str] = ()) -> None:
        self.read = _sources_among(read)
        self.changed = _sources_among(changed)


def by_reader(given: dict[str, Any], folder: str, project: str) -> Touched:
    return Touched(read=_existing([os.path.join(folder, file_named(given))], project))


def by_editor(given: dict[str, Any], folder: str, project: str) -> Touched:
    return Touched(changed=(path_within(name, folder, project) for name in edited_by(given)))


def edited_by(given: dict[str, Any]) -> list[str]:
    """Return the files as an edit tool's arguments name them."""
    name = file_named(given)
    return [name] if name else list(_patched(patch_in(given)))


def by_command(command: str, folder: str, project: str) -> Touched:
    command = command[:MAX_COMMAND_CHARS]
    read: list[str] = []
    written: list[str] = []
    for (program, *args), _ in steps(command):
        program = os.path.basename(program)
        paths = [os.path.join(folder, word) for word in args if not word.startswith("-")]
        if program == "cd" and paths and os.path.isdir(paths[0]):  # a host may report it as done
            folder = paths[0]
        elif program == "apply_patch":
            written += [os.path.join(folder, name) for name in _patched(command)]
        elif program in ("cp", "mv"):
            written += paths[-1:]
        elif program == "tee" or edits_in_place([program, *args]):
            written += paths
        elif program in _READERS:
            read += paths
    written += [os.path.join(folder, name) for name in written_by_redirection(command)]
    written = [path for path in written if not path.endswith(_NO_SOURCE_ENDINGS)]
    return Touched(_existing(read, project), _existing(written, project))


def _patched(patch: str) -> Iterator[str]:
    for row in patch.split("\n"):
        if row.startswith(_PATCH_HEADERS):
            yield row.partition(": ")[2].strip()


def _existing(paths: Iterable[str], project: str) -> list[str]:
    return [path_within(path, project, project) for path in paths if os.path.isfile(path)]


def _sources_among(names: Iterable[str]) -> list[str]:
    distinct = {name for name in names if name and not name.startswith(_NO_SOURCE_FOLDERS)}
    return sorted(distinct)[:MAX_FILES]
