"""Run logs: one folder a run under `.local/runs`, with its events as JSON lines."""

import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from crew import event_log
from crew.events import Event
from memory_store.errors import ReflexionError
from memory_store.project import local_dir
from memory_store.redact import redact
from memory_store.root import MEMORY_DIR

Listener = Callable[[Event], None]
FOLDER_TIME = "%Y%m%dT%H%M%S%f"  # in UTC, at the start of a folder's name
MAX_AGE = timedelta(days=90)
MAX_BYTES = 200_000_000
ALWAYS_KEPT = 5  # the newest runs, which `undo` and `continue` may need


class Journal:
    def __init__(self, project: Path, listener: Listener) -> None:
        self.run = secrets.token_hex(4)
        self.folder = local_dir(project) / "runs" / f"{datetime.now(UTC):{FOLDER_TIME}}-{self.run}"
        self.folder.mkdir(parents=True)
        self.path = self.folder / "events.jsonl"
        self.events: list[Event] = []
        self._listener = listener

    def emit(self, event: Event) -> None:
        self.events.append(event)
        record = {"at": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", **_redacted(event.record())}
        event_log.append(self.path, record)
        self._listener(event)


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_redacted(item) for item in value]
    return redact(value) if isinstance(value, str) else value


def run_folders(project: Path) -> list[Path]:
    """Oldest first. A folder's name ends with its run's id."""
    return sorted(log.parent for log in (project / MEMORY_DIR).glob(".local/runs/*/events.jsonl"))


def run_id(folder: Path) -> str:
    _started, _, id = folder.name.rpartition("-")
    return id


def read_events(folder: Path) -> list[dict[str, Any]]:
    return event_log.read(folder / "events.jsonl")


@contextmanager
def only_run(project: Path) -> Iterator[None]:
    """Hold the project's tree against a second run or an undo."""
    try:
        held = FileLock(local_dir(project) / "run.lock").acquire(timeout=0)
    except Timeout:
        raise ReflexionError(
            f"Another run is already working in {project}. Wait for it, or use a git worktree."
        ) from None
    with held:
        yield


def remove_old_runs(project: Path) -> int:
    """Remove the runs that are past a limit, oldest first. Returns how many went."""
    oldest_kept = time.time() - MAX_AGE.total_seconds()
    total = 0
    removed = 0
    for place, folder in enumerate(reversed(run_folders(project))):
        files = [path.lstat() for path in folder.rglob("*")]
        total += sum(file.st_size for file in files)
        last_written = max(file.st_mtime for file in files)
        if place >= ALWAYS_KEPT and (total > MAX_BYTES or last_written < oldest_kept):
            shutil.rmtree(folder)
            removed += 1
    return removed
