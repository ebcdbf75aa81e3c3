"""Starts or continues a batch, keeps its workers going, and has the writer finish it."""

import secrets
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from crew.batch import branch
from crew.batch.ledger import INTERRUPTED, PARKED, Ledger, Plan, Progress, Stop, batch_folders
from crew.batch.recovery import after_crash, recover
from crew.batch.spending import SharedBudget
from crew.batch.tasks import Task
from crew.batch.worktree import open_worktree, remove_leftovers
from crew.journal import MAX_AGE, remove_old_runs
from crew.models.roles import Roles
from crew.run.choices import for_later, on_top_of
from crew.run.options import RunOptions
from crew.run.setting_up import cast_of, check_for, models_for, settings_for
from crew.runner import MAX_TASK_CHARS, project_folder, sandbox_for
from crew.upkeep.past_runs import past_runs, read_run
from crew.writer.editor import editor_of
from crew.writer.promote import promote
from memory_store.environment import user_env
from memory_store.errors import ReflexionError
from memory_store.git import git, git_text, head_of
from memory_store.storage.store import Store

MAX_JOBS = 32
POLL_SECONDS = 0.1
LOCK_WAIT_SECONDS = 3  # the workers of a killed batch need a moment to die
UNCOMMITTED = (
    "The batch starts from your last commit, without your other changes or new lessons. "
    "Commit those before you merge its branch."
)
Watcher = Callable[[Ledger], None]  # is called again and again while the batch runs


def run_batch(
    project: Path,
    tasks: list[Task],
    options: RunOptions,
    watch: Watcher,
    *,
    jobs: int = 1,
    sharded: bool = False,
    yes: bool = False,
) -> Ledger:
    """Work through the tasks. With `yes`, the agent's commands may run without a sandbox."""
    checkout = project_folder(project)
    plan = Plan(secrets.token_hex(4), time.time(), checkout, head_of(checkout), tasks, sharded)
    _require_a_start(plan, options, jobs)
    _remove_old_logs(checkout)
    git(checkout, "branch", "--no-track", plan.branch, plan.base)
    ledger = Ledger.create(plan)
    with _running(ledger) as lock:
        ledger.begin(for_later(options), jobs, yes=yes)
        if git_text(checkout, "status", "--porcelain"):
            ledger.add(note=UNCOMMITTED)
        return _carry_out(ledger, lock, watch)


def continue_batch(
    ledger: Ledger,
    message: str,
    options: RunOptions,
    watch: Watcher,
    *,
    numbers: Collection[int] = (),
    jobs: int | None = None,
    yes: bool = False,
) -> Ledger:
    """Go on with what is left. `message` is for the tasks with these `numbers`, or the parked."""
    if len(message) > MAX_TASK_CHARS:
        raise ReflexionError(f"Give a message of at most {MAX_TASK_CHARS:,} characters.")
    with _running(ledger) as lock:
        options = on_top_of(ledger.options, replace(options, check=None))
        jobs = ledger.jobs if jobs is None else jobs
        _require_a_start(ledger.plan, options, jobs)
        recover(ledger)
        again = _to_take_up(ledger, message, numbers)
        ledger.begin(for_later(options), jobs, yes=yes)
        for task in again:
            ledger.update(task, status="waiting", message=message, reason="")
        return _carry_out(ledger, lock, watch)


def batch_to_continue(project: Path, id: str = "", *, or_run: bool = False) -> Ledger | None:
    """Return the batch with this id, or else the latest. With `or_run`, a later run comes first."""
    id = id.rpartition("-")[2]  # its branch's name will do
    folders = [one for one in batch_folders(project) if id in ("", one.name.rpartition("-")[2])]
    if not folders:
        if or_run:
            return None
        raise ReflexionError("There is no such batch here. Its id ends the name of its branch.")
    ledger = Ledger(folders[-1])
    run = next(past_runs(project), None) if or_run else None
    is_older = run and (run.folder / "events.jsonl").stat().st_mtime > ledger.started_at
    return None if is_older else ledger


def clear_worktrees(project: Path) -> list[str]:
    """Remove those of killed batches, and return the batches' branches. Raises while one runs."""
    ledgers = [Ledger(folder) for folder in batch_folders(project)]
    for ledger in ledgers:
        with _running(ledger):
            remove_leftovers(ledger.plan)
    names = [ledger.plan.branch for ledger in ledgers]
    return [name for name in names if git_text(project, "branch", "--list", name)]


def _require_a_start(plan: Plan, options: RunOptions, jobs: int) -> None:
    """Raise for what would fail every task alike."""
    if not 1 <= jobs <= MAX_JOBS:
        raise ReflexionError(f"--jobs must be from 1 to {MAX_JOBS}.")
    settings = settings_for(plan.checkout, options)
    if not all(task.check for task in plan.tasks):
        check_for(plan.checkout, replace(options, check=None), settings)
    with closing(models_for(options, lambda _: None)) as models:
        cast_of(models, settings)
    with sandbox_for(plan.checkout, options):
        pass


def _remove_old_logs(checkout: Path) -> None:
    remove_old_runs(checkout)
    for folder in batch_folders(checkout):
        if (folder / "events.jsonl").stat().st_mtime < time.time() - MAX_AGE.total_seconds():
            remove_leftovers(Ledger(folder).plan)
            shutil.rmtree(folder)


@contextmanager
def _running(ledger: Ledger) -> Iterator[IO[str]]:
    """Hold the batch against a second manager. The workers inherit the lock."""
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    with ExitStack() as stack:
        while True:
            with suppress(BlockingIOError):
                lock = stack.enter_context(ledger.locked("running", wait=False))
                break
            if time.monotonic() > deadline:
                raise ReflexionError(f"Batch {ledger.plan.id} is still running. Wait, or stop it.")
            time.sleep(POLL_SECONDS)
        ledger.end_last_line()
        yield lock


def _to_take_up(ledger: Ledger, message: str, numbers: Collection[int]) -> list[Progress]:
    """Return the parked tasks that are to run again."""
    parked = ledger.having(*PARKED)
    if wrong := set(numbers) - {task.number for task in parked}:
        raise ReflexionError(f"Task {min(wrong)} of batch {ledger.plan.id} is not parked.")
    if numbers:
        return [task for task in parked if task.number in numbers]
    if not message:
        return [] if ledger.having("waiting") else list(filter(_needs_no_answer, parked))
    asking = ledger.having("decision")
    if not parked:
        raise ReflexionError(f"No task of batch {ledger.plan.id} waits for an answer.")
    if len({task.reason for task in asking}) > 1:
        raise ReflexionError("The tasks ask different things. Say which you mean, with --task N.")
    return asking or parked


def _needs_no_answer(task: Progress) -> bool:
    """Whether another try may help, or a flag such as --allow-test-changes may settle it."""
    if task.status == "unsolved":
        return True
    past = read_run(Path(task.log)) if Path(task.log).is_dir() else None
    return bool(past and past.allowances)


def _carry_out(ledger: Ledger, lock: IO[str], watch: Watcher) -> Ledger:
    workers: list[subprocess.Popen[bytes]] = []
    try:
        while _keep_staffed(ledger, workers, lock):
            watch(ledger)
            time.sleep(POLL_SECONDS)
        if not ledger.having("waiting", "working"):
            _write_docs(ledger)
    except KeyboardInterrupt:
        ledger.halt(INTERRUPTED)
    finally:
        for worker in workers:
            worker.send_signal(signal.SIGINT)  # it saves its work
        for worker in workers:
            worker.wait()
    ledger.refresh()
    recover(ledger)
    watch(ledger)
    return ledger


def _keep_staffed(ledger: Ledger, workers: list[subprocess.Popen[bytes]], lock: IO[str]) -> bool:
    """Replace the workers that have ended. Returns whether any is at work."""
    for worker in [one for one in workers if one.poll() is not None]:
        workers.remove(worker)
        worker.communicate()  # closes its input
        if worker.returncode:
            after_crash(ledger, worker.pid, worker.returncode)
    ledger.refresh()
    wanted = 0 if ledger.stop else min(ledger.jobs, len(ledger.having("waiting", "working")))
    while len(workers) < wanted and ledger.having("waiting"):
        command = [sys.executable, "-P", "-m", "crew.batch.worker", str(ledger.folder)]
        workers.append(
            subprocess.Popen(
                command,
                env=user_env(),
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[lock.fileno()],
                start_new_session=True,  # so that Ctrl-C reaches it only once, through us
            )
        )
    return bool(workers)


def _write_docs(ledger: Ledger) -> None:
    """Once, at the end. The docs of several shards would conflict, so shards write none."""
    options, plan = ledger.options, ledger.plan
    is_due = ledger.docs is None and any(task.commit for task in ledger.tasks)
    if plan.sharded or not (is_due and options.promote and options.memory):
        return
    with open_worktree(ledger) as worktree, closing(models_for(options, lambda _: None)) as models:
        tip = branch.tip(plan)
        worktree.reset(tip)
        settings = settings_for(worktree.project, options)
        budget = SharedBudget(ledger, settings)
        roles = Roles(worktree.project, models, settings, lambda _: None, budget)
        try:
            result = promote(Store(worktree.project), editor_of(roles))
            if worktree.commit(tip, result.files, "Bring the docs in line with the lessons\n"):
                branch.advance(plan, worktree.top)
        except ReflexionError as error:
            ledger.halt(Stop(f"The docs were not updated: {error}", error.exit_status))
            return
    ledger.add(docs=result.messages)
