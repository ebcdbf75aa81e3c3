"""Sets a host up, or takes the set-up out again. All files are worked out before one is written."""

import json
import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from memory_store.errors import ReflexionError
from memory_store.files import read_text, write_atomic
from memory_store.git import git_text
from memory_store.project import inside, memory_dir
from memory_store.root import is_private
from memory_store.storage.instruction_files import text_of
from reflexion.hosts import HOSTS, module_of
from reflexion.hosts.install import starting
from reflexion.hosts.install.edits import Edit, Theirs
from reflexion.hosts.install.json_edits import JsonHooks
from reflexion.hosts.install.private import exclude

MAX_SETTINGS_BYTES = 1_000_000
_OWN = ".local.json"  # how a user's own settings file ends


@dataclass(frozen=True)
class Change:
    """One file's text before and after. An empty text stands for no file."""

    name: str
    old: str
    new: str
    kept: str = ""  # why the file is left alone

    @property
    def action(self) -> str:
        if self.old == self.new:
            return "kept" if self.kept else "unchanged"
        if not self.old:
            return "created"
        return "updated" if self.new else "removed"


def plan(
    project: Path, host: str, program: list[str] | None, *, uninstall: bool, allow: bool = False
) -> list[Change]:
    """Work out the change to each of the host's files, and write nothing.

    With no `program`, the installed one stays. With `allow`, the host may use our tools unasked.
    """
    changes = []
    private = is_private(str(project))
    files = _edits(project, host, program or installed_program(project, host), allow or uninstall)
    tracked = git_text(project, "ls-files", "--", *files).splitlines() if private else []
    for name, edit in files.items():
        path = inside(project, name)
        if path.exists() and path.stat().st_size > MAX_SETTINGS_BYTES:
            raise ReflexionError(f"{name} is past the limit of {MAX_SETTINGS_BYTES:,} bytes.")
        old = read_text(path)
        try:
            if name in tracked:
                raise Theirs("git tracks it, and this clone's set-up is private")
            new = edit.uninstall(old) if uninstall else edit.install(old)
            changes.append(Change(name, old, new))
        except Theirs as reason:
            changes.append(Change(name, old, old, kept=str(reason)))
        except ValueError as error:
            raise ReflexionError(
                f"Cannot read {name}: {error}. Mend it and try again. No file was changed."
            ) from None
    return changes


def carry_out(project: Path, changes: list[Change], *, uninstall: bool) -> None:
    if not uninstall:
        memory_dir(project)  # it marks the project's folder for hooks that run below it
        starting.leave_a_link()
        private = is_private(str(project))
        exclude(project, [one.name for one in changes if private or one.name.endswith(_OWN)])
    for change in changes:
        path = inside(project, change.name)
        if change.action == "removed":
            path.unlink()
            with suppress(OSError):  # at the first folder that holds something else
                for folder in Path(change.name).parents[:-1]:
                    (project / folder).rmdir()
        elif change.new != change.old:
            write_atomic(path, change.new)


def has_hooks(project: Path) -> bool:
    """Whether any host has our hooks here, from the project's files or from the plugin."""
    return any(hook_commands(project, host) for host in HOSTS) or "CLAUDE_PLUGIN_ROOT" in os.environ


def hook_commands(project: Path, host: str) -> list[str]:
    """Return the shell commands by which the host's installed hooks start us."""
    install = module_of(host, "install")
    edit = install.edits(project, starting.DEFAULT)[install.HOOKS_FILE]
    if not isinstance(edit, JsonHooks):  # a plugin, which names the program as a list
        found = re.search(r'= (\[[^][]*reflexion"\])', text_of(f"{project}/{install.HOOKS_FILE}"))
        return [starting.hook_command(json.loads(found[1]), host)] if found else []
    commands = []
    for name in (install.HOOKS_FILE, install.HOOKS_FILE.replace(".json", _OWN)):
        with suppress(ValueError):  # the host itself reports a file that cannot be parsed
            commands += edit.commands(text_of(f"{project}/{name}").strip())
    return commands


def installed_program(project: Path, host: str) -> list[str]:
    with suppress(ValueError, ReflexionError):
        for program in filter(None, map(starting.program_in, hook_commands(project, host))):
            return program
    return starting.DEFAULT


def outdated(project: Path, host: str) -> list[str]:
    """Return the files of an installed host to which a new install would add something."""
    try:
        changes = plan(project, host, None, uninstall=False) if hook_commands(project, host) else []
    except ReflexionError:  # the host itself reports a file that cannot be parsed
        return []
    return [change.name for change in changes if change.old and change.old != change.new]


def _edits(project: Path, host: str, program: list[str], allow: bool) -> dict[str, Edit]:
    install = module_of(host, "install")
    files: dict[str, Edit] = install.edits(project, program)
    if hasattr(install, "for_this_user"):
        files = install.for_this_user(files, private=is_private(str(project)), allow=allow)
    return files


def sign_of_use(project: Path, host: str) -> str:
    """Return the nearest sign that the host is in use, in words, or "". It is never run."""
    install = module_of(host, "install")
    signs = [
        f"{name} is in the project" for name in install.signs(project) if (project / name).exists()
    ]
    signs += [f"you have {folder}" for folder in install.user_folders() if os.path.isdir(folder)]
    return next(iter(signs), f"{host} is on PATH" if shutil.which(host) else "")
