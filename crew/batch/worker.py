"""One process of a batch. It takes the next task that waits, until none may start."""

import os
import signal
import sys
import threading
import time
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path

from crew.batch.advice import Lessons, what_they_share
from crew.batch.attempt import Attempt
from crew.batch.branch import BranchInUse
from crew.batch.checking import TestsTheCheckout, require_own_code
from crew.batch.ledger import Ledger, Progress, Stop
from crew.batch.worktree import Worktree, open_worktree
from crew.models.base import ContextFull, Declined
from crew.run.setting_up import models_for
from crew.workspace import shell
from memory_store.environment import private_env
from memory_store.errors import ReflexionError, Unavailable
from memory_store.redact import redact

TASKS_A_PROCESS = 25  # then a new one takes over, so that what libraries hold on to is freed
UNSOLVED_IN_A_ROW = 5
POLL_SECONDS = 0.1


def work(ledger: Ledger, worktree: Worktree) -> None:
    shell.project_variables |= worktree.variables()
    lessons = Lessons(ledger, worktree.project)
    with closing(models_for(ledger.options, lambda note: ledger.add(note=note))) as models:
        for _ in range(TASKS_A_PROCESS):
            if not (progress := _next_task(ledger, worktree)):
                return
            attempt = Attempt(ledger, progress, worktree, models, lessons)
            try:
                if not (ledger.ended or progress.commit or any(one.run for one in ledger.tasks)):
                    worktree.reset(ledger.plan.base)
                    require_own_code(worktree, ledger.task_of(progress), attempt.options)
                attempt.carry_out()
            except (ReflexionError, OSError) as error:
                _after_error(ledger, progress, error)
            _stop_if_nothing_works(ledger)


def _next_task(ledger: Ledger, worktree: Worktree) -> Progress | None:
    """Claim one. The first task runs alone, so that all the others start with what it learns."""
    while True:
        with ledger.locked("tasks"):
            waiting = ledger.having("waiting")
            if ledger.stop or not waiting:
                return None
            working = ledger.having("working")
            if not working or len(waiting) + len(working) < len(ledger.tasks):
                place = str(worktree.project)
                ledger.update(waiting[0], status="working", worker=os.getpid(), worktree=place)
                return waiting[0]
        import_module("crew.models.bridge")  # CrewAI takes seconds to load
        time.sleep(POLL_SECONDS)


def _after_error(ledger: Ledger, progress: Progress, error: Exception) -> None:
    """Park the task, or stop the batch if every other would end the same way."""
    reason = redact(str(error).partition("\nThe work so far")[0])
    stops_all = isinstance(error, Unavailable | BranchInUse | TestsTheCheckout)
    if stops_all and not isinstance(error, Declined | ContextFull):
        ledger.halt(Stop(reason, getattr(error, "exit_status", 1)))
    else:
        ledger.update(progress, status="unsolved", reason=reason, commit="", errors=[])


def _stop_if_nothing_works(ledger: Ledger) -> None:
    latest = [task for task in ledger.ended if task.status != "decision"][-UNSOLVED_IN_A_ROW:]
    failed = [task for task in latest if task.status == "unsolved"]
    if len(failed) == UNSOLVED_IN_A_ROW:
        ledger.halt(Stop(f"{len(failed)} tasks in a row are unsolved. {what_they_share(failed)}"))


def _end_with_the_manager() -> None:
    os.read(sys.stdin.fileno(), 1)  # which returns only when the other end has died
    os.kill(os.getpid(), signal.SIGKILL)


@private_env()
def main(folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_end_with_the_manager, daemon=True).start()
    ledger = Ledger(folder)
    try:
        with open_worktree(ledger) as worktree:
            work(ledger, worktree)
    except (ReflexionError, OSError) as error:
        ledger.halt(Stop(redact(str(error)), ReflexionError.exit_status))


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main(Path(sys.argv[1]))
