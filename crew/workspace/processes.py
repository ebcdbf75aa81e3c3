"""Ends a command and the processes that it started.

This file also runs as a script, after the crew has died, so it imports only the standard library.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

PROC = Path("/proc")
MAX_SEARCHES = 20  # a process that we may not stop could go on starting new ones
# Reads a session's id, then waits. Its input ends only when the crew has died.
_WATCHER = 'read leader || exit; read nothing; exec "$@" "$leader"'
_death_note: ContextVar[Path | None] = ContextVar("death_note", default=None)


def end_session(leader: int) -> None:
    """Kill the processes of the leader's session, and their descendants in other sessions.

    A process group is not enough: `timeout` and coding agents put their children in new ones.
    Outside a Linux sandbox, a daemon that has left both the session and its parent lives on.
    """
    try:
        _end_family(leader)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def end_descendants() -> None:
    """Kill all that this process, which leads its session, has started."""
    _end_family(os.getpid())


def _end_family(leader: int) -> None:
    stopped: set[int] = set()
    try:
        for _ in range(MAX_SEARCHES):
            found = _family(leader) - stopped - {os.getpid()}
            if not found:
                break
            stopped |= found
            _send(signal.SIGSTOP, found)  # so that none starts or orphans a child meanwhile
    finally:
        _send(signal.SIGKILL, stopped)


@contextmanager
def death_noted_in(path: Path) -> Iterator[None]:
    """If this process dies while a command runs, have that file made once the command has ended."""
    earlier = _death_note.get()
    _death_note.set(path)
    try:
        yield
    finally:
        _death_note.set(earlier)


@contextmanager
def watcher() -> Iterator[int]:
    """A pipe that takes a line with the id of a session, to be ended if this process dies.

    No handler runs after `kill -9`, but every system closes a dead process's pipes.
    """
    script = [sys.executable, "-I", "-S", __file__, str(_death_note.get() or "")]
    reading, writing = os.pipe()
    try:
        process = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHER, "sh", *script],
            stdin=reading,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # or a signal to our whole group would end it first
        )
        try:
            yield writing
        finally:
            process.kill()
            process.wait()
    finally:
        os.close(reading)
        os.close(writing)


def _family(leader: int) -> set[int]:
    parents = _parents_from_proc() if (PROC / "self/stat").exists() else _parents_from_ps()
    family: set[int] = set()
    generation = {pid for pid in parents if _session_of(pid) == leader}
    while generation:
        family |= generation
        generation = {pid for pid, parent in parents.items() if parent in generation} - family
    return family


def _parents_from_proc() -> dict[int, int]:
    parents = {}
    for pid in filter(str.isdigit, os.listdir(PROC)):
        with suppress(OSError, ValueError):  # it has just ended
            after_name = (PROC / pid / "stat").read_bytes().rpartition(b")")[-1]
            _state, parent, *_ = after_name.split()
            parents[int(pid)] = int(parent)
    return parents


def _parents_from_ps() -> dict[int, int]:
    try:
        listing = subprocess.check_output(["ps", "-A", "-o", "pid=", "-o", "ppid="])
    except (OSError, subprocess.CalledProcessError):
        return {}
    return {int(pid): int(parent) for pid, parent in map(bytes.split, listing.splitlines())}


def _session_of(pid: int) -> int | None:
    try:
        return os.getsid(pid)
    except OSError:
        return None


def _send(number: signal.Signals, pids: set[int]) -> None:
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


if __name__ == "__main__":
    _, note, session = sys.argv
    end_session(int(session))
    if note:
        Path(note).touch()
