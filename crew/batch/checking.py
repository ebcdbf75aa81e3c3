"""Runs a task's check outside a run: before its work lands, and to see whose code it tests."""

from dataclasses import replace
from pathlib import Path

from crew.batch.tasks import Task
from crew.batch.worktree import Worktree
from crew.learning.baseline_failures import compare
from crew.run.options import RunOptions
from crew.run.setting_up import check_for, settings_for
from crew.workspace.judges import is_test
from crew.workspace.sandbox import Grants, open_sandbox
from crew.workspace.shell import Result
from crew.workspace.snapshots import scratch_workspace
from memory_store.errors import ReflexionError
from memory_store.git import git, split_names
from memory_store.logs.failure import error_lines


class TestsTheCheckout(ReflexionError):
    """No result of the check would say anything about a task's work."""


def run_check(worktree: Worktree, options: RunOptions, grants: Grants) -> Result:
    project = worktree.project
    settings = settings_for(project, options)
    check, _ = check_for(project, options, settings)
    with open_sandbox(project, grants) as sandbox, scratch_workspace(project) as workspace:
        workspace.snapshot()
        return sandbox.run(workspace, check.command, check.cwd, settings.timeout)


def new_failures(worktree: Worktree, options: RunOptions, accepted_log: Path) -> list[str]:
    """Return what fails in the worktree, apart from what the task's green run was allowed."""
    result = run_check(worktree, options, worktree.grants(options))
    if result.ok:
        return []
    errors = error_lines(result.output) or [f"exit status {result.status}"]
    if not accepted_log.is_file():
        return errors
    accepted = accepted_log.read_text(encoding="utf-8", errors="replace")
    comparison = compare(accepted, result.output, options.check or "")
    return errors if comparison.new or not comparison.known else []


def require_own_code(worktree: Worktree, task: Task, options: RunOptions) -> None:
    """Raise if the check loads the person's checkout, whatever the variables say."""
    grants = worktree.grants(options)
    if grants.kinds:
        strays = _needs_the_checkout(worktree, options, grants)
    else:
        strays = _ignores_broken_code(worktree, task, options, grants)
    if strays:
        raise TestsTheCheckout(
            f"The check loads code from {worktree.source}, and not from a task's worktree, so it "
            "would not test the work. The usual cause is an editable install, with a check that "
            "drops PYTHONPATH, as `python -I` and tox do. Name a check that tests the folder in "
            "which it runs."
        )


def _needs_the_checkout(worktree: Worktree, options: RunOptions, grants: Grants) -> bool:
    hidden = run_check(worktree, options, grants)
    if hidden.ok:
        return False
    worktree.reset(worktree.head)
    in_sight = run_check(worktree, options, replace(grants, hidden=()))
    return in_sight.ok or bool(compare(in_sight.output, hidden.output, options.check or "").new)


def _ignores_broken_code(
    worktree: Worktree, task: Task, options: RunOptions, grants: Grants
) -> bool:
    """Without a sandbox nothing can be hidden. So break the worktree's code, and see."""
    if not worktree.copy.editable or (task.subject and not task.subject.endswith(".py")):
        return False
    whole = run_check(worktree, options, grants)
    for name in split_names(git(worktree.top, "ls-files", "-z")):
        path = worktree.top / name
        if path.suffix == ".py" and not (is_test(name) or path.is_symlink()):
            path.write_text("(\n", encoding="ascii")
    broken = run_check(worktree, options, grants)
    return (whole.status, error_lines(whole.output)) == (broken.status, error_lines(broken.output))
