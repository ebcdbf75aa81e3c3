"""Takes up what a batch's workers have left, so that nothing is done twice or lost."""

import shutil
from contextlib import suppress
from pathlib import Path

from crew.batch import branch
from crew.batch.ledger import Ledger, Progress, Stop
from crew.batch.worktree import remove_leftovers
from crew.workspace.killed import take_back_killed_run
from crew.workspace.snapshots import snapshot_store
from crew.workspace.work import LAST_ATTEMPT_PATCH
from memory_store.errors import ReflexionError


def recover(ledger: Ledger) -> None:
    """Call it while no worker is alive."""
    branch.remove_stale_lock(ledger.plan)
    _note_what_landed(ledger)
    for task in ledger.having("working"):
        _save_killed_work(task)
        ledger.update(task, status="waiting")
    remove_leftovers(ledger.plan)


def after_crash(ledger: Ledger, worker: int, status: int) -> None:
    """Give the task of a worker that died one more try."""
    ledger.refresh()
    reason = f"A worker process ended with status {status}."
    if not any(task.worker == worker for task in ledger.tasks):
        ledger.halt(Stop(reason))  # the next one would not get further
    _note_what_landed(ledger)
    for task in (task for task in ledger.having("working") if task.worker == worker):
        _save_killed_work(task)
        if task.crashed:
            ledger.update(task, status="unsolved", reason=reason)
        else:
            ledger.update(task, status="waiting", crashed=True)


def _note_what_landed(ledger: Ledger) -> None:
    for number, commit in branch.landed(ledger.plan).items():
        if ledger.tasks[number - 1].status != "green":
            ledger.update(ledger.tasks[number - 1], status="green", commit=commit)


def _save_killed_work(task: Progress) -> None:
    project, log = Path(task.worktree), Path(task.log)
    if task.log and project.is_dir() and not (log / LAST_ATTEMPT_PATCH).exists():
        with suppress(ReflexionError, OSError):  # the task then starts over
            taken = take_back_killed_run(project, snapshot_store(project))
            if taken and taken.patch:
                shutil.copy(taken.patch, log / LAST_ATTEMPT_PATCH)
