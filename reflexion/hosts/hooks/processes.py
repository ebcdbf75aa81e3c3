"""Work that a hook leaves to the background. `subprocess` is too slow to import."""

import os
import sys

STANDARD_STREAMS = (0, 1, 2)


def start_module(module: str, *args: str) -> None:
    """Run one of our modules in the background."""
    command = [sys.executable, "-P", "-m", module, *args]  # -P: never the project's own modules
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in STANDARD_STREAMS]
    os.posix_spawn(sys.executable, command, os.environ, file_actions=quiet, setpgroup=0)
