"""Starts or continues a run, and leaves the user's tree in order however it ends."""

import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from crew.events import Finished, Noted, RunStatus, Started
from crew.execution.brief import Brief
from crew.execution.instructions import Instructions
from crew.execution.wrong_commands import WrongCommands
from crew.journal import Journal, Listener, only_run, remove_old_runs
from crew.loop import solve
from crew.models.budget import CapReached
from crew.models.roles import Roles
from crew.run.choices import save_choices, with_saved_choices
from crew.run.deciding import NeedsDecision, with_answer
from crew.run.options import Decision, Person, RunOptions
from crew.run.original_tests import OriginalTests
from crew.run.setting_up import cast_of, check_for, executor_for, models_for, settings_for
from crew.run.state import Assignment, Earlier, Run
from crew.run.summary import summarise
from crew.upkeep.past_runs import PastRun, past_runs
from crew.workspace.killed import save_killed_run, take_back_killed_run
from crew.workspace.limits import require_little_untracked_data, require_project_folder
from crew.workspace.sandbox import Sandbox, grants_for, open_sandbox
from crew.workspace.snapshots import Workspace, scratch_workspace, snapshot_store
from crew.workspace.work import LAST_ATTEMPT_PATCH, Work
from memory_store import Memory
from memory_store.environment import private_env
from memory_store.errors import ReflexionError
from memory_store.git import GitError, git_text

MAX_TASK_CHARS = 20_000
INSTRUCTIONS_SHARE = 4  # they take at most a quarter of a prompt
REDO = "They rejected that work, so redo it. Their reason:"
_NOBODY = Person()
_BY_ITSELF = Assignment()


def _ignore(_event: object) -> None:
    pass


@private_env()
def run_task(
    project: str | Path,
    task: str | RunOptions,
    listener: Listener = _ignore,
    allow: Callable[[str], bool] | None = None,
    decide: Callable[[Decision, str], str] = _NOBODY.decide,
    **choices: Any,
) -> Finished:
    """Do one task, and return its summary. `choices` are the fields of `RunOptions`.

    `listener` gets each event. `allow` is asked before a command of the agent's own; without it,
    only confined ones run. `decide` gets a decision and the diff, and returns the person's answer,
    or "" to end the run there.
    """
    options = RunOptions(task, **choices) if isinstance(task, str) else replace(task, **choices)
    if not 0 < len(options.task.strip()) <= MAX_TASK_CHARS:
        raise ReflexionError(f"Give a task of 1 to {MAX_TASK_CHARS:,} characters.")
    folder = project_folder(project)
    with sandbox_for(folder, options) as sandbox, only_run(folder):
        if saved := save_killed_run(folder, snapshot_store(folder)):
            listener(Noted(f"An earlier run was killed. Its edits are still here: see {saved}."))
        if removed := remove_old_runs(folder):
            listener(Noted(f"Run logs removed, being past the age or size limit: {removed}."))
        return start_run(sandbox, options, listener, Person(allow, decide))


@private_env()
def continue_run(
    project: str | Path,
    message: str = "",
    listener: Listener = _ignore,
    allow: Callable[[str], bool] | None = None,
    decide: Callable[[Decision, str], str] = _NOBODY.decide,
    *,
    run: str = "",
    rejected: bool = False,
    **choices: Any,
) -> Finished:
    """Take up the last run, or the one with the id `run`, with the options that it had.

    `message` answers its decision, or follows up on its work, or says why that was `rejected`. The
    rest is as in `run_task`.
    """
    words = message.strip()
    if len(words) > MAX_TASK_CHARS:
        raise ReflexionError(f"Give a message of at most {MAX_TASK_CHARS:,} characters.")
    message = f"{REDO} {words}" if rejected else words
    folder = project_folder(project)
    with only_run(folder):
        past = next((past for past in past_runs(folder) if run in ("", past.id)), None)
        # A log that came with the clone names a check to which this user has not agreed.
        if not past or git_text(folder, "ls-files", "--", str(past.folder)):
            raise ReflexionError("There is no run to continue. Start one with `reflexion run`.")
        task = with_answer(past.task, past.needs, message) if message else past.task
        options = with_saved_choices(folder, RunOptions(task, **choices))
        options = replace(options, check=options.check or past.check)
        with sandbox_for(folder, options) as sandbox:
            patch = _work_to_put_back(folder, past, message, listener)
            earlier = Earlier(past, message, words, patch)
            return start_run(sandbox, options, listener, Person(allow, decide), earlier)


def sandbox_for(project: Path, options: RunOptions) -> AbstractContextManager[Sandbox]:
    grants = grants_for(options.sandbox, options.allow_network, options.allow_write)
    return open_sandbox(project, grants)


def project_folder(project: str | Path) -> Path:
    folder = Path(project).resolve()
    if not folder.is_dir():
        raise ReflexionError(f"{project} is not a folder. Name the project's folder.")
    require_project_folder(folder)
    return folder


def _work_to_put_back(project: Path, past: PastRun, message: str, listener: Listener) -> bytes:
    """Return the run's saved work. Raises, with nothing changed, if it cannot be taken up."""
    if past.status == "green":
        if not message:
            raise ReflexionError(f"Run {past.id} is done. To follow it up, give a message.")
        if past.diff and not past.standing:
            raise ReflexionError(f"Run {past.id} was undone. Start again with `reflexion run`.")
        return b""
    killed = None if past.status else take_back_killed_run(project, snapshot_store(project))
    for warning in killed.warnings if killed else []:
        listener(Noted(warning))
    patch = killed.patch.read_bytes() if killed and killed.patch else past.saved_work
    with scratch_workspace(project) as workspace:
        try:
            if patch:
                workspace.git("apply", "--check", "--whitespace=nowarn", stdin=patch)
        except GitError as error:
            raise ReflexionError(
                f"The saved work of run {past.id} no longer applies, since its lines have "
                f"changed. Nothing was touched. Its patch is in {past.folder}.\n{error.reason}"
            ) from None
    return patch


def start_run(
    sandbox: Sandbox,
    options: RunOptions,
    listener: Listener,
    person: Person,
    earlier: Earlier | None = None,
    assignment: Assignment = _BY_ITSELF,
) -> Finished:
    def say(text: str) -> None:
        listener(Noted(text))

    project = sandbox.project
    settings = settings_for(project, options)
    check, source = check_for(project, options, settings)
    with ExitStack() as stack:
        models = assignment.models or stack.enter_context(closing(models_for(options, say)))
        cast = cast_of(models, settings)
        memory = stack.enter_context(Memory(project, progress=say, mirror=True))
        work = _begin_work(project)
        journal = Journal(assignment.checkout or project, listener)
        roles = Roles(project, models, settings, journal.emit, assignment.budget)
        brief = Brief(options.task, check.command, check.folder)
        brief.traps, brief.example = assignment.traps, assignment.example
        run = Run(
            options,
            settings,
            check,
            brief,
            work,
            sandbox,
            OriginalTests(work, check, options.task, sandbox, assignment.subject),
            Instructions(work.workspace, roles.max_chars("brief") // INSTRUCTIONS_SHARE),
            memory,
            roles,
            journal,
            person,
            WrongCommands(work, check, journal, on=options.memory),
            assignment,
            earlier,
        )
        if not assignment.batch:
            save_choices(project, replace(options, check=check.command, folder=check.folder))
        continues = earlier.run.id if earlier else ""
        started = Started(run.id, options.task, check.from_root, source, cast, continues)
        journal.emit(replace(started, sandbox=sandbox.name, batch=assignment.batch))
        return _carry_out(run)


def _begin_work(project: Path) -> Work:
    store = snapshot_store(project)
    save_killed_run(project, store)  # one that `continue` has passed over
    try:
        workspace = Workspace(project, store)
        require_little_untracked_data(workspace, workspace.files())
        return Work(workspace)
    except BaseException:
        shutil.rmtree(store, ignore_errors=True)
        raise


def _carry_out(run: Run) -> Finished:
    status: RunStatus = "error"
    reason, needs = "An unexpected error ended the run.", ""
    try:
        with closing(executor_for(run)) as executor:
            for event in solve(run, executor):
                run.journal.emit(event)
        reason = ""
    except NeedsDecision as decision:
        status, reason, needs = "unsolved", "It needs your decision.", str(decision)
    except CapReached as cap:
        status, reason = "unsolved", str(cap)
    except KeyboardInterrupt:
        status, reason = "interrupted", "Interrupted."
    except (ReflexionError, OSError) as error:
        reason = str(error)
        if not run.green:  # work that passed is not lost to a fault in the paperwork after it
            end = _wind_up(run, "error", reason, "")
            raise _with_saved_work(error, end) from None
    except BaseException:
        _wind_up(run, "green" if run.green else "error", reason, "")
        raise
    return _wind_up(run, "green" if run.green else status, reason, needs)


def _wind_up(run: Run, status: RunStatus, reason: str, needs: str) -> Finished:
    """Keep green work, and save and take back any other."""
    work, folder = run.work, run.journal.folder
    end = summarise(run, status, reason, needs)
    if run.green and run.assignment.batch:  # it is in none of the person's files, for `undo`
        end = replace(end, patch=str(work.save(folder / LAST_ATTEMPT_PATCH, work.touched) or ""))
    elif run.green:
        end = replace(end, patch=str(work.keep(folder) or ""))
    else:
        taken = work.take_back(folder)
        warnings = [*end.warnings, *taken.warnings, *run.original_tests.take_back_unseen(folder)]
        end = replace(end, patch=str(taken.patch or ""), restored=taken.restored, warnings=warnings)
    work.close()
    run.journal.emit(end)
    return end


def _with_saved_work(error: Exception, end: Finished) -> Exception:
    """Return the error, telling the person where their unfinished work is."""
    if not (end.patch and isinstance(error, ReflexionError)):
        return error
    saved = f"The work so far is saved in {end.patch}. `reflexion continue` resumes it."
    error.args = ("\n".join([str(error), *end.warnings, saved]),)
    return error
