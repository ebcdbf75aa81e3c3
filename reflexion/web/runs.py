"""The run logs as the page shows them."""

from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Any

from crew.journal import only_run, read_events, run_folders, run_id
from crew.status.logs import LoggedRun, Logs
from crew.workspace.killed import awaits_undo
from crew.workspace.snapshots import snapshot_store
from memory_store.errors import ReflexionError
from memory_store.logs.shorten import shortened
from memory_store.storage.store import Store
from reflexion.web.aftermath import aftermath
from reflexion.web.batches import Batches
from reflexion.web.conversations import Conversations
from reflexion.web.trimming import with_trims

ID_CHARS_SHOWN = 40


class Runs:
    def __init__(self, store: Store) -> None:
        self.logs = Logs(store.project)
        self.conversations = Conversations(store, self.logs)
        self.batches = Batches(store.project)
        self._project = store.project
        # These are remembered, because each try of the project's lock holds it for an instant,
        # which could turn a new run away.
        self._killed: set[tuple[Path, int]] = set()
        self._lock = Lock()

    def state(self) -> dict[str, object]:
        """Return what the page polls. `runs` changes whenever a run or a conversation might."""
        folders = run_folders(self._project)
        signs: list[object] = [self.conversations.token(), self.batches.token(), len(folders)]
        if not folders:
            return {"runs": _token(signs), "live": False}
        _, log_size, run = self._logged(since=folders[-1])[-1]
        signs += [log_size, run.status, awaits_undo(snapshot_store(self._project))]
        # An undo and a rejection each leave a file in the run's folder.
        signs.append(sum(folder.stat().st_mtime_ns for folder in folders))
        return {"runs": _token(signs), "live": run.status == "live" or bool(self.batches.working())}

    def listing(self) -> list[dict[str, Any]]:
        """A batch's runs are reached through the batch."""
        return [run.summary.document() for run in reversed(self._logged()) if not run.summary.batch]

    def timeline(self, id: str, start: int) -> dict[str, object]:
        """Return a run or a conversation, its events from number `start` on, and what holds now."""
        if conversation := self.conversations.timeline(id, start):
            return conversation
        run, *later = self._logged(since=_folder_of(id, run_folders(self._project)))
        return {
            "run": run.summary.document(),
            "events": with_trims(read_events(run.folder))[start:],
            "now": aftermath(self._project, run, later),
        }

    def build_log(self, id: str, number: int) -> dict[str, str]:
        path = _folder_of(id, run_folders(self._project)) / f"build-{number}.log"
        if not path.is_file():
            raise ReflexionError(f"Run {id} kept no log of build {number}.")
        return {"log": shortened(path.read_bytes())}  # version 0.1 kept logs of any size

    def _logged(self, since: Path | None = None) -> list[LoggedRun]:
        runs = self.logs.runs(since)
        newest = next((run for run in reversed(runs) if not run.summary.batch), None)
        return [
            run._replace(summary=replace(run.summary, status="killed", needs=""))
            if self._was_killed(run, newest=run is newest)
            else run
            for run in runs
        ]

    def _was_killed(self, run: LoggedRun, *, newest: bool) -> bool:
        """Whether it has no end in its log, and no process behind it."""
        if run.summary.status != "live":
            return False
        if run.summary.batch:
            return run.summary.id not in self.batches.working()
        state = (run.folder, run.log_size)
        with self._lock:
            is_alone = state not in self._killed and not (newest and self._a_run_is_working())
            if is_alone and self.logs.run(run.folder).log_size == run.log_size:  # or it just ended
                self._killed.add(state)
            return state in self._killed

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
        if run_id(folder) == id:
            return folder
    raise ReflexionError(
        f"There is no log of run {id[:ID_CHARS_SHOWN]} here. "
        "Logs stay on the machine that made them, and old ones are removed."
    )
