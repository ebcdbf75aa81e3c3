"""Talks to the user's resident service. Imports next to nothing, since every hook starts here.

Requests, and their replies:
    {"op": "recall", "text": …, "k": 3, "files": […]}  ->  {"hits": [Hit.summary(), …]}
    {"op": "status"}  ->  {"pid": …}
A request that the service refuses is answered with {"error": …, "exit_status": …}. So is
one for a project that it is still loading or indexing, unless the request has "wait": true.
"""

from __future__ import annotations

import _socket  # `socket` would bring in enum and selectors
import json
import os
import sys

from memory_store.logs.digest import digest
from memory_store.root import PACKAGE, code_stamp, has_lesson_files, has_own_lessons, personal_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

OFF = ("off", "false", "no", "0")
STOP_SECONDS = 15

_SETTINGS = ("REFLEXION_EMBEDDER", "REFLEXION_CHROMA_", "REFLEXION_CONFIG")
_PRIVATE_FOLDER_MODE = 0o40700  # a real folder, not a link, that only its owner can enter
_RECEIVE_BYTES = 2**20


def ask(
    project: str,
    request: dict[str, Any],
    timeout: float,
    progress: Callable[[str], None] | None = None,
) -> dict[str, Any] | None:
    """Return the service's reply, or None if it is not up or is silent for `timeout` seconds."""
    return receive(send(project, request, timeout), progress)


def send(project: str, request: dict[str, Any], timeout: float) -> _socket.socket | None:
    """Send a request, and return the connection to `receive` from. None if no service is up."""
    if os.environ.get("REFLEXION_SERVICE", "").lower() in OFF:
        return None
    return _connect(socket_path(), {**request, "project": os.path.realpath(project)}, timeout)


def receive(
    connection: _socket.socket | None, progress: Callable[[str], None] | None = None
) -> dict[str, Any] | None:
    if not connection:
        return None
    try:
        reply = None
        for message in _messages(connection):
            if "progress" not in message:
                reply = message
            elif progress and message["progress"]:
                progress(message["progress"])
        return reply
    except OSError:
        return None
    finally:
        connection.close()


def start(project: str) -> bool:
    """Start the service without waiting for it. Return False if it is off or has no work."""
    from memory_store.config import load_config

    config = load_config()
    has_work = config.chroma_url or has_own_lessons(project) or has_lesson_files(personal_root())
    if config.service.lower() in OFF or not has_work:
        return False
    config.number("service_idle_seconds", 1)  # a bad value is refused here, where it can be seen
    path = socket_path(create=True)
    if not path or _is_barred(path):
        return False
    import fcntl

    # The service keeps this lock, as its standard input, until it listens. `stop` waits for it.
    with open(f"{path}.starting", "ab") as starting:
        fcntl.flock(starting, fcntl.LOCK_SH)
        _spawn("memory_store.service.server", project, starting.fileno())
    return True


def fetch_team_later(project: str) -> None:
    """Renew the copy of the team's lessons in a process of its own, for want of a service."""
    import subprocess

    from memory_store.config import load_config
    from memory_store.sharing.team_copy import FETCH_SECONDS, TeamCopy

    config = load_config()
    if config.chroma_url and TeamCopy(config).take_turn(FETCH_SECONDS):
        _spawn("memory_store.sharing.fetching", project, subprocess.DEVNULL)


def stop() -> int | None:
    """End the user's services and wait until they are gone. Return a process id, if one ran."""
    import fcntl
    from contextlib import suppress
    from glob import glob

    pid, path = None, socket_path()
    if not path:
        return None
    with suppress(FileNotFoundError), open(f"{path}.starting", "rb") as starting:
        fcntl.flock(starting, fcntl.LOCK_EX)  # waits for a service that is still starting
    for other in glob(f"{path.rpartition('-')[0]}-*.sock"):
        if reply := receive(_connect(other, {"op": "stop"}, STOP_SECONDS)):
            pid = int(reply["pid"])
    return pid


def socket_path(*, create: bool = False) -> str:
    """Return where the service listens, or "" where no private socket can be had.

    Another install, or other settings, get a service of their own. The path does not follow TMPDIR,
    which an editor and a terminal often set differently.
    """
    if not hasattr(os, "getuid"):
        return ""
    folder = f"/tmp/reflexion-{os.getuid()}"
    try:
        if create:
            os.makedirs(folder, mode=0o700, exist_ok=True)
        found = os.lstat(folder)
    except OSError:
        return ""
    if found.st_uid != os.getuid() or found.st_mode != _PRIVATE_FOLDER_MODE:
        return ""
    settings = sorted((name, os.environ[name]) for name in os.environ if name.startswith(_SETTINGS))
    return f"{folder}/{digest(personal_root())}-{digest(ascii((PACKAGE, settings)))}.sock"


def _is_barred(path: str) -> bool:
    """Whether a sandbox, such as Codex's, keeps this process from any socket."""
    try:
        _socket.socket(_socket.AF_UNIX).connect(path)
    except OSError as error:
        return isinstance(error, PermissionError) or not os.access(os.path.dirname(path), os.W_OK)
    return False


def _spawn(module: str, project: str, stdin: int) -> None:
    import subprocess

    from memory_store.environment import user_env

    subprocess.Popen(
        # -P: a project's own `memory_store` or `json.py` must never be imported.
        [sys.executable, "-P", "-m", module, os.path.realpath(project)],
        stdin=stdin,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",  # so that it holds no worktree
        env=user_env() | {"MALLOC_ARENA_MAX": "1"},  # or each project's thread keeps its peak
        start_new_session=True,
    )


def _connect(path: str, request: dict[str, Any], timeout: float) -> _socket.socket | None:
    try:
        connection = _socket.socket(_socket.AF_UNIX)
    except OSError:
        return None
    try:
        connection.settimeout(timeout)
        connection.connect(path)
        line = json.dumps({**request, "code": code_stamp()})
        connection.sendall(f"{line}\n".encode())
    except OSError:
        connection.close()
        return None
    return connection


def _messages(connection: _socket.socket) -> Iterator[dict[str, Any]]:
    """Yield each line of JSON as it arrives, until the service closes the connection."""
    unread = b""
    while received := connection.recv(_RECEIVE_BYTES):
        *lines, unread = (unread + received).split(b"\n")
        yield from map(json.loads, lines)
