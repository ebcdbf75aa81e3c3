"""Reads from the system's own errors what a failed check wanted beyond the sandbox."""

import errno
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from crew.workspace.sandbox.confined import Sandbox
from crew.workspace.shell import Result
from memory_store.errors import ReflexionError

MAX_LINE_CHARS = 300
LINES_ABOVE = 3  # cargo names the path, and then the cause
_NETWORK = "--allow-network"
_PATH = re.compile(r"""(?<![\w.:/])(?:\.\.)?/[^\s:'"`,()\[\]]+""")
_QUOTED_PATH = re.compile(r"""['"`‘]((?:\.\.)?/[^'"`’]+)['"`’]""")  # noqa: RUF001


def _forms(*numbers: int) -> list[str]:
    """Return each error as C prints it, and by the name that Node prints."""
    return [form.lower() for n in numbers for form in (os.strerror(n), errno.errorcode[n])]


_REFUSED = _forms(errno.EROFS, errno.EACCES, errno.EPERM)
_MISSING = _forms(errno.ENOENT)
_UNCONNECTED = [
    *_forms(errno.ECONNREFUSED, errno.ENETUNREACH),
    # A failed look-up, as glibc, macOS, Node and curl report it.
    *("failure in name resolution", "nodename nor servname", "eai_again", "not resolve host"),
]


def require_enough(sandbox: Sandbox, result: Result, otherwise: str = "") -> None:
    """Raise if the sandbox has failed the untouched project's check, and name the flags for it."""
    needs = _needs(sandbox, result.output) if sandbox.name and not result.ok else {}
    if not needs:
        return
    lines = ["The check fails in the sandbox before any work, and seems to need more:"]
    for flag, line in needs.items():
        lines += [f"  {flag}", f"    for: {line.strip()[:MAX_LINE_CHARS]}"]
    if _NETWORK in needs:
        lines.append("    A server on a Unix socket needs --allow-write for the socket's folder.")
    lines.append(f"Run again with that, if you trust this project with it. {otherwise}".strip())
    raise ReflexionError("\n".join(lines))


def _needs(sandbox: Sandbox, output: str) -> dict[str, str]:
    """Return each flag, with a line that calls for it."""
    lines = output.splitlines()
    stopped = list(_stopped_paths(sandbox, lines))
    needs = {_flag_to_write(sandbox, path): line for path, line in stopped}
    needs.pop("", None)
    explained = any(_reports(line, _UNCONNECTED) for _, line in stopped)
    unconnected = next((line for line in lines if _reports(line, _UNCONNECTED)), "")
    if unconnected and not (explained or sandbox.grants.network):
        needs[_NETWORK] = unconnected
    return needs


def _stopped_paths(sandbox: Sandbox, lines: list[str]) -> Iterator[tuple[Path, str]]:
    for number, line in enumerate(lines):
        if _reports(line, _REFUSED):
            above = lines[max(number - LINES_ABOVE, 0) : number] if line[:1].isspace() else []
            paths = _paths(sandbox, line) or _paths(sandbox, "\n".join(above))
            yield from ((path, line) for path in paths[-1:])
        elif _reports(line, [*_MISSING, *_UNCONNECTED]):
            yield from ((path, line) for path in _paths(sandbox, line) if _is_out_of_sight(path))


def _reports(line: str, errors: list[str]) -> bool:
    lower = line.lower()
    return any(re.search(rf"\b{error}", lower) for error in errors if error in lower)


def _paths(sandbox: Sandbox, text: str) -> list[Path]:
    reporter, _, message = text.partition(": ")
    if reporter.startswith("/") and ":" in message:  # "/bin/sh: 1: ./run: Permission denied"
        text = message
    names = _QUOTED_PATH.findall(text) or _PATH.findall(text)
    return [Path(os.path.realpath(sandbox.project / name)) for name in names if "\0" not in name]


def _is_out_of_sight(path: Path) -> bool:
    """Whether it is a server's socket, or lies in the /tmp for which bubblewrap has its own."""
    return os.path.exists(path) and (path.is_socket() or Path("/tmp") in path.parents)


def _flag_to_write(sandbox: Sandbox, path: Path) -> str:
    """Return "" for a path that the person cannot write either, or that is closed on purpose."""
    if not sandbox.could_grant(path):
        return ""
    nearest = next(filter(os.path.exists, (path, *path.parents)))
    if not os.access(nearest, os.W_OK):
        return ""
    place = nearest if nearest.is_dir() else nearest.parent
    if place != path and place in (Path.home().resolve(), Path("/")):  # which would grant too much
        place /= path.relative_to(place).parts[0]
    flag = f"--allow-write {shlex.quote(str(place))}"
    return flag if os.path.exists(place) else f"{flag} (create it first)"
