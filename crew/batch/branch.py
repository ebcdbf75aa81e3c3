"""The batch's branch. Its commits are the truth about which tasks have landed."""

from pathlib import Path

from crew.batch.ledger import Plan
from memory_store.errors import ReflexionError
from memory_store.git import GitError, git, git_text

TRAILER = "Reflexion-Task"


def tip(plan: Plan) -> str:
    if commit := git_text(plan.checkout, "rev-parse", "--verify", f"refs/heads/{plan.branch}"):
        return commit
    raise ReflexionError(f"The branch {plan.branch} is gone. Bring it back, or start a new batch.")


def advance(plan: Plan, worktree: Path) -> None:
    """Move the branch on to the worktree's HEAD. A fetch refuses a branch that is checked out."""
    plain = ("--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules")
    try:
        git(worktree, "fetch", *plain, ".", f"HEAD:refs/heads/{plan.branch}")
    except GitError as error:
        raise BranchInUse(
            f"Work cannot land on {plan.branch}. If you have it checked out, switch to another "
            f"branch. {error.reason}"
        ) from None


class BranchInUse(ReflexionError):
    """No task can land until the person acts."""


def mark_of(plan: Plan, number: int) -> str:
    return f"{TRAILER}: {plan.id}/{number}"


def landed(plan: Plan) -> dict[int, str]:
    """Return the commit of each task that is on the branch, by the task's number."""
    shape = f"--format=%H %(trailers:key={TRAILER},valueonly,separator=%x2C)"
    log = git(plan.checkout, "log", "--no-show-signature", shape, f"{plan.base}..{tip(plan)}")
    marks = (line.partition(f" {plan.id}/") for line in log.decode(errors="replace").splitlines())
    return {int(number): commit for commit, _, number in marks if number.isdecimal()}


def remove_stale_lock(plan: Plan) -> None:
    """Only while no process of the batch is alive."""
    lock = git_text(plan.checkout, "rev-parse", "--git-path", f"refs/heads/{plan.branch}.lock")
    if lock:
        (plan.checkout / lock).unlink(missing_ok=True)
