"""Keeps what we store for projects in the user's cache within an age and a size."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from crew.workspace.copying import remove_folder
from crew.workspace.snapshots import project_key, snapshot_store
from memory_store.root import cache_folder

MAX_DAYS = 14
MAX_BYTES = 5_000_000_000
DAY = 24 * 3600


def tool_caches(project: Path) -> Path:
    """Return where a project's confined commands keep their caches."""
    return Path(f"{cache_folder()}-sandbox", project_key(project))


def caches_of(project: Path) -> list[Path]:
    return [snapshot_store(project, of_conversations=True), tool_caches(project)]


def sweep() -> None:
    """Delete the caches of projects that are gone, and those unused for longest, once a day."""
    mark = Path(cache_folder(), "swept")
    with suppress(OSError):
        if mark.exists() and mark.stat().st_mtime > time.time() - DAY:
            return
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()
        room = MAX_BYTES
        for folder in sorted(_folders(), key=os.path.getmtime, reverse=True):
            age = time.time() - folder.stat().st_mtime
            room -= _size(folder)
            if _is_orphaned(folder) or age > MAX_DAYS * DAY or (room < 0 and age > DAY):
                remove_folder(folder)
        for call in Path(cache_folder()).glob("calls/*"):
            if call.stat().st_mtime < time.time() - DAY:
                call.unlink()


def _folders() -> Iterator[Path]:
    for kind in (f"{cache_folder()}/conversations", f"{cache_folder()}-sandbox"):
        yield from filter(Path.is_dir, Path(kind).glob("*"))


def _is_orphaned(folder: Path) -> bool:
    project = folder / "project"
    return project.is_file() and not os.path.isdir(project.read_bytes())


def _size(folder: Path) -> int:
    files = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sum(os.lstat(file).st_size for file in files)
