"""The processes that a hook starts. `subprocess` takes longer to import than git to answer."""

import os
import sys

STANDARD_STREAMS = (0, 1, 2)


def start_module(module: str, *args: str) -> None:
    """Run one of our modules in the background."""
    command = [sys.executable, "-P", "-m", module, *args]  # -P: never the project's own modules
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in STANDARD_STREAMS]
    os.posix_spawn(sys.executable, command, os.environ, file_actions=quiet, setpgroup=0)


def git_output(project: str, *args: str) -> str:
    """Return what git prints, which is nothing where it fails."""
    reading, writing = os.pipe()
    streams = [
        (os.POSIX_SPAWN_DUP2, writing, 1),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    os.posix_spawnp("git", ["git", "-C", project, *args], os.environ, file_actions=streams)
    os.close(writing)
    with open(reading, "rb") as output:
        return os.fsdecode(output.read())
