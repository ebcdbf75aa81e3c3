"""Where the snapshots are kept by which the user's tree is put back."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from crew.workspace.killed import FIRST_RELEASE_RECORD
from crew.workspace.snapshots import Workspace
from crew.workspace.work import RECORD


def snapshot_store(project: Path) -> Path:
    """Outside the project, where no `git clean` reaches it. It outlives only a killed run."""
    return (
        user_cache_path("reflexion") / "snapshots" / hashlib.sha256(bytes(project)).hexdigest()[:16]
    )


@contextmanager
def scratch_workspace(project: Path) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="reflexion-") as store:
        yield Workspace(project, Path(store))


def awaits_undo(store: Path) -> bool:
    """Whether the snapshots of an unfinished run are there, so that `undo` means that run."""
    return (store / RECORD).exists() or (store / FIRST_RELEASE_RECORD).exists()
