"""Sets a host up, or takes the set-up out again. All files are worked out before one is written."""

import json
import os
import re
import shlex
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from memory_store.errors import ReflexionError
from memory_store.files import read_text, write_atomic
from memory_store.project import inside, memory_dir
from memory_store.storage.instruction_files import text_of
from reflexion.hosts import HOSTS, module_of
from reflexion.hosts.install.edits import Theirs

MAX_SETTINGS_BYTES = 1_000_000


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


def plan(project: Path, host: str, program: list[str], *, uninstall: bool) -> list[Change]:
    """Work out the change to each of the host's files, and write nothing."""
    changes = []
    for name, edit in module_of(host, "install").edits(project, program).items():
        path = inside(project, name)
        if path.exists() and path.stat().st_size > MAX_SETTINGS_BYTES:
            raise ReflexionError(f"{name} is past the limit of {MAX_SETTINGS_BYTES:,} bytes.")
        old = read_text(path)
        try:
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
    files = [module_of(host, "install").HOOKS_FILE for host in HOSTS]
    in_project = any("reflexion" in text_of(str(project / name)) for name in files)
    return in_project or "CLAUDE_PLUGIN_ROOT" in os.environ


def outdated(project: Path, host: str) -> list[str]:
    """Return the files of an installed host to which a new install would add something."""
    try:
        installed = [one for one in plan(project, host, ["reflexion"], uninstall=True) if one.old]
        program = _program_in("".join(one.old for one in installed if one.old != one.new))
        changes = plan(project, host, program, uninstall=False) if program else []
    except ReflexionError:  # the host itself reports a file that cannot be parsed
        return []
    return [change.name for change in changes if change.old and change.old != change.new]


def _program_in(installed: str) -> list[str]:
    """Return how the installed files start reflexion: as a hook's command, or a plugin's list."""
    if found := re.search(r'"([^"]*reflexion\S*) hook \w+"', installed):
        return shlex.split(found[1])
    found = re.search(r'= (\[[^][]*reflexion"\])', installed)
    return list(json.loads(found[1])) if found else []


def sign_of_use(project: Path, host: str) -> str:
    """Return the nearest sign that the host is in use, in words, or "". It is never run."""
    install = module_of(host, "install")
    signs = [
        f"{name} is in the project" for name in install.signs(project) if (project / name).exists()
    ]
    signs += [f"you have {folder}" for folder in install.user_folders() if os.path.isdir(folder)]
    return next(iter(signs), f"{host} is on PATH" if shutil.which(host) else "")
