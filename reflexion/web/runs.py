"""The run logs as the page shows them."""

from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from crew.journal import only_run, read_events, run_folders
from crew.workspace.killed import awaits_undo
from crew.workspace.snapshots import snapshot_store
from memory_store.errors import ReflexionError
from memory_store.logs.shorten import shortened
from memory_store.storage.store import Store
from reflexion.web.aftermath import LoggedRun, aftermath, mark_of
from reflexion.web.conversations import Conversations
from reflexion.web.run_summary import RunSummary, summarise
from reflexion.web.trimming import with_trims

MAX_RUNS = 500
ID_CHARS_SHOWN = 40


class _Cached(NamedTuple):
    log_size: int
    summary: RunSummary


class Runs:
    def __init__(self, store: Store) -> None:
        self.conversations = Conversations(store)
        self._project = store.project
        self._cache: dict[Path, _Cached] = {}
        self._lock = Lock()

    def summaries(self) -> list[RunSummary]:
        """Return the latest runs, oldest first."""
        return [run.summary for run in self._logged(run_folders(self._project)[-MAX_RUNS:])]

    def state(self) -> dict[str, object]:
        """Return what the page polls. `runs` changes whenever a run or a conversation might."""
        folders = run_folders(self._project)
        signs: list[object] = [self.conversations.token(), len(folders)]
        if not folders:
            return {"runs": _token(signs), "live": False}
        log_size, run = self._look_up(folders[-1], newest=True)
        signs += [log_size, run.status, awaits_undo(snapshot_store(self._project))]
        # An undo and a rejection each leave a file in the run's folder.
        signs.append(sum(folder.stat().st_mtime_ns for folder in folders))
        return {"runs": _token(signs), "live": run.status == "live"}

    def listing(self) -> list[dict[str, Any]]:
        return [run.document() for run in reversed(self.summaries())]

    def timeline(self, id: str, start: int) -> dict[str, object]:
        """Return a run or a conversation, its events from number `start` on, and what holds now."""
        if conversation := self.conversations.timeline(id, start):
            return conversation
        folders = run_folders(self._project)
        folder = _folder_of(id, folders)
        run, *later = self._logged(folders[folders.index(folder) :])
        return {
            "run": run.summary.document(),
            "events": with_trims(_events(folder))[start:],
            "now": aftermath(self._project, run, later),
        }

    def build_log(self, id: str, number: int) -> dict[str, str]:
        path = _folder_of(id, run_folders(self._project)) / f"build-{number}.log"
        if not path.is_file():
            raise ReflexionError(f"Run {id} kept no log of build {number}.")
        return {"log": shortened(path.read_bytes())}  # version 0.1 kept logs of any size

    def _logged(self, folders: list[Path]) -> list[LoggedRun]:
        """Read these runs, of which the last is the project's newest."""
        runs = []
        for folder in folders:
            summary = self._look_up(folder, newest=folder is folders[-1]).summary
            runs.append(LoggedRun(folder, replace(summary, mark=mark_of(folder))))
        return runs

    def _look_up(self, folder: Path, *, newest: bool) -> _Cached:
        """Read a run. One with no end in its log and no process behind it was killed."""
        with self._lock:
            cached = self._read(folder)
            if cached.summary.status != "live" or (newest and self._a_run_is_working()):
                return cached
            cached = self._read(folder)  # it may have finished just now
            if cached.summary.status == "live":
                # This stays in the cache, because each try of the project's lock holds it for
                # an instant, which could turn a new run away.
                cached.summary.status = "killed"
            return cached

    def _read(self, folder: Path) -> _Cached:
        size = (folder / "events.jsonl").stat().st_size
        if folder not in self._cache or self._cache[folder].log_size != size:
            self._cache[folder] = _Cached(size, summarise(_id(folder), _events(folder)))
        return self._cache[folder]

    def _a_run_is_working(self) -> bool:
        try:
            with only_run(self._project):
                return False
        except ReflexionError:
            return True
        except OSError:  # a checkout that is read-only, where nothing can be running
            return False


def _token(signs: list[object]) -> str:
    return ".".join(map(str, signs))


def _folder_of(id: str, folders: list[Path]) -> Path:
    for folder in folders:
        if _id(folder) == id:
            return folder
    raise ReflexionError(
        f"There is no log of run {id[:ID_CHARS_SHOWN]} here. "
        "Logs stay on the machine that made them, and old ones are removed."
    )


def _id(folder: Path) -> str:
    _started, _, id = folder.name.rpartition("-")
    return id


def _events(folder: Path) -> list[dict[str, Any]]:
    return [event for event in read_events(folder) if isinstance(event, dict)]
