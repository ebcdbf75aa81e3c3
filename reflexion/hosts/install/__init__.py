"""Sets a host up, or takes the set-up out again. All files are worked out before one is written."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from memory_store.errors import ReflexionError
from memory_store.files import read_text, write_atomic
from memory_store.project import inside, memory_dir
from reflexion.hosts.install.edits import Theirs
from reflexion.hosts.install.parts import edits_for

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
    for name, edit in edits_for(host, project, program).items():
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
