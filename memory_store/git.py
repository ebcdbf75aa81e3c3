"""The one place that starts git. Hooks import it, so what is slow to import is imported late."""

from __future__ import annotations

import os

from memory_store.errors import ReflexionError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from pathlib import Path

_ALWAYS = (
    *("-c", "core.quotepath=off"),
    *("-c", "core.fsmonitor="),  # a cloned project could name a program here
    *("-c", f"core.hooksPath={os.devnull}"),  # and an agent could write one into a hooks folder
    "--literal-pathspecs",
    "--no-optional-locks",  # a query must not rewrite the user's index
)
_NO_USER_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


class GitError(ReflexionError):
    """git ran and failed. `reason` is what it printed."""

    def __init__(self, command: str, reason: str) -> None:
        super().__init__(f"git {command}: {reason}")
        self.reason = reason


def git(
    folder: Path,
    *args: str,
    stdin: bytes = b"",
    store: Path | None = None,
    index: Path | None = None,
    inherit: bool = False,
) -> bytes:
    """Run git in `folder`, and return its output.

    `store` is a git folder of our own, in which no setting of the user's may change a byte.
    `index` takes the place of its index.
    `inherit` keeps the `GIT_*` variables, by which a commit hook is told its index. GIT_DIR goes
    all the same: with it, a worktree's git would take `folder` for the checkout's top.
    """
    import subprocess

    from memory_store.environment import user_env

    env = user_env()
    env.pop("GIT_DIR", None)
    if not inherit:
        env = {name: value for name, value in env.items() if not name.startswith("GIT_")}
    command = ["git", *_ALWAYS]
    if store:
        command += [f"--git-dir={store}", f"--work-tree={folder}"]
        env |= _NO_USER_CONFIG
    if index:
        env |= {"GIT_INDEX_FILE": str(index)}
    try:
        done = subprocess.run(
            [*command, *args], cwd=folder, env=env, input=stdin, capture_output=True
        )
    except FileNotFoundError as error:
        if error.filename != "git":
            raise
        raise ReflexionError("git is not installed. Install it, and try again.") from None
    if done.returncode:
        raise GitError(args[0], done.stderr.decode(errors="replace").strip())
    return done.stdout


def started_git(folder: str, *args: str) -> Callable[[], str]:
    """Start git for a hook, and return a function that waits for its output. A failure has none."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    reading, writing = os.pipe()
    streams = [
        (os.POSIX_SPAWN_DUP2, writing, 1),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    os.posix_spawnp("git", ["git", *_ALWAYS, "-C", folder, *args], env, file_actions=streams)
    os.close(writing)

    def output() -> str:
        with open(reading, "rb") as pipe:
            return os.fsdecode(pipe.read())

    return output


def git_text(folder: Path, *args: str) -> str:
    """Return git's answer to a question, or "" where there is none, as outside a repository."""
    try:
        return os.fsdecode(git(folder, *args)).strip()
    except (ReflexionError, OSError):
        return ""


def top_of(folder: Path) -> Path:
    """Return the top of the checkout that holds the folder."""
    return (folder / git_text(folder, "rev-parse", "--show-cdup")).resolve()


def head_of(checkout: Path) -> str:
    if commit := git_text(checkout, "rev-parse", "--verify", "--quiet", "HEAD^{commit}"):
        return commit
    raise ReflexionError(f"This starts from a git commit, and {checkout} has none. Commit first.")


def split_names(output: bytes) -> list[str]:
    """Return the file names in the output of a `-z` command."""
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def join_names(names: Iterable[str]) -> bytes:
    """Return file names as the input of a `-z --stdin` command."""
    return b"".join(os.fsencode(name) + b"\0" for name in names)
