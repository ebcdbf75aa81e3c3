"""Finds a sandbox that works on this machine, by running a command in each."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from crew.workspace.copying import temporary_folder
from crew.workspace.installed import program_outside
from crew.workspace.sandbox import bubblewrap, landlock, overlay, seatbelt
from crew.workspace.sandbox.confined import Kind, Sandbox
from crew.workspace.sandbox.grants import Grants
from crew.workspace.sandbox.policy import Policy
from crew.workspace.shell import run_command
from memory_store.errors import ReflexionError

PROBE_SECONDS = 30
_PROBE = "echo > allowed; echo > ../forbidden; cat ../secret > allowed; exit 0"
_APPARMOR_LIMIT = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_INSTALLERS = {
    "apt": "apt install",
    "dnf": "dnf install",
    "zypper": "zypper install",
    "pacman": "pacman -S",
}


class NoSandbox(ReflexionError):
    """None works here, and the user has not chosen to go without."""


@contextmanager
def open_sandbox(project: Path, grants: Grants) -> Iterator[Sandbox]:
    """Yield the project's sandbox, and delete what its commands left. Raises NoSandbox."""
    with temporary_folder(project) as folder:
        kind = _first_that_works(project, grants.kinds, folder) if grants.kinds else None
        yield Sandbox(project, grants, kind, folder)


def _first_that_works(project: Path, names: tuple[str, ...], folder: Path) -> Kind:
    failures = {}
    for kind in _installed(project):
        if kind.name in names:
            failure = _probe(kind, project, Path(tempfile.mkdtemp(dir=folder)))
            if not failure:
                return kind
            failures[kind.name] = failure
    lines = [
        "No sandbox works here, so the project's code and the agent's would run with your rights.",
        *(f"  {name}: {failure}" for name, failure in failures.items()),
        _how_to_get_one(names),
        "To go without one, pass --no-sandbox.",
    ]
    raise NoSandbox("\n".join(lines))


def _installed(project: Path) -> Iterator[Kind]:
    if os.path.exists(seatbelt.PROGRAM):
        yield Kind("sandbox-exec", seatbelt.launch)
    if program := program_outside(project, "bwrap"):
        launch = partial(bubblewrap.launch, program)
        owner = project.stat()
        # In a user namespace, an overlay cannot change the files of another user or group.
        if (owner.st_uid, owner.st_gid) == (os.getuid(), os.getgid()):
            yield Kind("bubblewrap", launch, has_overlay=True)
        yield Kind("bubblewrap", launch)
    if (package := find_spec("sandlock")) and package.origin:
        yield Kind("sandlock", partial(landlock.launch, Path(package.origin).parents[1]))


def _probe(kind: Kind, project: Path, folder: Path) -> str:
    """Return why the sandbox does not work, or "" if it does."""
    inside, secret = folder / "inside", folder / "secret"
    inside.mkdir()
    secret.write_text("secret", encoding="utf-8")
    policy = Policy(_PROBE, inside, {"PATH": os.defpath}, [inside], [folder], [secret], False, {})
    try:
        if kind.has_overlay:
            overlay.lay_out(folder / "layer", project)
            policy.overlays[project] = folder / "layer"
        result = run_command(kind.launch(policy), inside, PROBE_SECONDS, env=policy.env)
    except OSError as error:
        return str(error)
    if not (result.ok and (inside / "allowed").exists()):
        return result.output.strip().rpartition("\n")[2] or f"exit status {result.status}"
    if (folder / "forbidden").exists() or (inside / "allowed").read_bytes():
        return "it did not confine a command"
    return ""


def _how_to_get_one(names: tuple[str, ...]) -> str:
    if len(names) == 1:
        return f"Your setting `sandbox` allows only {names[0]}. Remove it to try the others."
    if sys.platform != "linux":
        return "On macOS, start reflexion outside any other sandbox. On Windows, use WSL 2."
    if not shutil.which("bwrap"):
        installer = next((how for name, how in _INSTALLERS.items() if shutil.which(name)), "")
        step = f": sudo {installer} bubblewrap" if installer else " with your package manager."
        return f"Install bubblewrap{step}"
    if os.path.exists("/.dockerenv") or os.path.exists("/run/.containerenv"):
        return "Start this container with --cap-add SYS_PTRACE, on Linux 6.12 or later."
    if _APPARMOR_LIMIT.exists() and _APPARMOR_LIMIT.read_text(encoding="ascii").strip() == "1":
        return f"Let bubblewrap make namespaces: sudo sysctl kernel.{_APPARMOR_LIMIT.name}=0"
    return "Let bubblewrap make namespaces: sudo sysctl user.max_user_namespaces=15000"
