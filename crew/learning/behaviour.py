"""Knows a build by how it behaves. A command that once behaved as one is a build from then on."""

from __future__ import annotations

import os
import re

from memory_store.errors import ReflexionError
from memory_store.storage.local_state import BUILDS, LocalState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection


def behaved_as_a_build(failure: str, edited: Collection[str], *, passes_now: bool) -> bool:
    """Whether a command that printed `failure`, and ran again after these edits, is a build."""
    return bool(edited) and (passes_now or any(points_at(failure, name) for name in edited))


def points_at(output: str, file: str) -> bool:
    """Whether the output names a line of the file."""
    name = os.path.basename(file)
    if not name or name not in output:
        return False
    return bool(re.search(rf"(?<![\w.-]){re.escape(name)}\W{{1,3}}(?:line )?\d", output))


def learned_builds(project: str | os.PathLike[str]) -> Collection[str]:
    """Return the `unknown` names of the commands that have behaved as builds in this clone."""
    try:
        return LocalState(project).read(BUILDS)
    except ReflexionError:  # `doctor` names the fault, and the work goes on
        return ()


def learn_builds(project: str | os.PathLike[str], names: Collection[str]) -> None:
    if names:
        LocalState(project).change(BUILDS, lambda known: known.update(dict.fromkeys(names, True)))
