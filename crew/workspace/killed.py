"""Takes up the record of a run that was killed, maybe long ago and with other work done since."""

import math
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from crew.workspace.lending import Loan
from crew.workspace.ownership import Action, Ownership
from crew.workspace.snapshots import Workspace
from crew.workspace.work import DEATH_NOTE, RECORD, TakenBack, Work, listed
from memory_store.files import write_atomic
from memory_store.project import local_dir

FIRST_RELEASE_RECORD = "start"  # only the first snapshot's id
NOTE_WAIT_SECONDS = 2
FILE_TOOL_SECONDS = 1
POLL_SECONDS = 0.05


def awaits_undo(store: Path) -> bool:
    """Whether the snapshots of an unfinished run are there, so that `undo` means that run."""
    return (store / RECORD).exists() or (store / FIRST_RELEASE_RECORD).exists()


def save_killed_run(project: Path, store: Path) -> Path | None:
    """Save a killed run's work as a patch and leave it in the tree. Returns the patch, if any."""
    with _killed_work(project, store) as killed:
        if not killed:
            return None
        work, _ = killed
        from_copy = _save_copy(work)
        saved = work.save(local_dir(project) / f"{_prefix(work)}work.patch", work.touched)
        return saved or from_copy


def take_back_killed_run(project: Path, store: Path) -> TakenBack | None:
    """Take a killed run's work out of the tree. Returns None if it left nothing."""
    with _killed_work(project, store) as killed:
        if not killed:
            return None
        work, doubts = killed
        if from_copy := _save_copy(work):
            doubts.append(f"The executor's last edits never reached your files: see {from_copy}.")
        taken = work.take_back(local_dir(project), _prefix(work))
        taken = replace(taken, warnings=[*taken.warnings, *doubts])
        return taken if taken.patch or taken.warnings else None


def _save_copy(work: Work) -> Path | None:
    """Remove the outside executor's copy, if any. Returns a patch of what was only there."""
    workspace = work.workspace
    loan = Loan.on_record(workspace.store)
    if not loan:
        return None
    path = local_dir(workspace.project) / f"{_prefix(work)}executor.patch"
    if patch := loan.unreturned_patch():
        write_atomic(path, patch)
    loan.close()
    return path if patch else None


def _prefix(work: Work) -> str:
    return f"killed-{work.tree[:8]}-"


@contextmanager
def _killed_work(project: Path, store: Path) -> Iterator[tuple[Work, list[str]] | None]:
    """Yield the work and what is in doubt about it. The store goes unless that step fails."""
    killed = None
    if record := _record_in(store):
        for lock in store.glob("*.lock"):
            lock.unlink()
        action = record.action
        died = _time_of_death(store, action)
        work = Work(Workspace(project, store), record)
        later: list[str] = []

        def is_agents(name: str) -> bool:
            if not action or (action.names is not None and name not in action.names):
                return False
            if _changed_at(project / name) <= died:
                return True
            later.append(name)
            return False

        work.settle(is_agents)
        doubt = f"These may have changed after the run was killed, and were left: {listed(later)}."
        killed = work, [doubt] if later else []
    yield killed
    shutil.rmtree(store, ignore_errors=True)


def _record_in(store: Path) -> Ownership | None:
    if (store / RECORD).exists():
        return Ownership.read(store / RECORD)
    if (store / FIRST_RELEASE_RECORD).exists():
        start = (store / FIRST_RELEASE_RECORD).read_text(encoding="utf-8")
        return Ownership(start, start, start, action=Action(None, {}))
    return None


def _time_of_death(store: Path, action: Action | None) -> float:
    """Return the last moment at which the agent can have written. If unknown, an early one."""
    if not (store / RECORD).exists():
        return math.inf
    began = (store / RECORD).stat().st_ctime
    if not action:
        return began
    if action.names is not None:
        return began + FILE_TOOL_SECONDS
    note = store / DEATH_NOTE
    deadline = time.monotonic() + NOTE_WAIT_SECONDS
    while not note.exists() and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    return note.stat().st_ctime if note.exists() else began


def _changed_at(path: Path) -> float:
    """A file that is gone counts as the agent's doing: to bring it back loses nothing."""
    try:
        return path.lstat().st_ctime
    except OSError:
        return -math.inf
