"""A confined command never writes the project itself, but a layer. This brings its changes over.

An existing file is changed only if a snapshot holds it or a confined command made it, so nothing
can be lost. What is written in an ignored folder stays in the layer, for the run's later commands.
"""

import filecmp
import os
import shutil
import stat
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from uuid import uuid4

from crew.workspace.listing import NEVER_SOURCE
from crew.workspace.sandbox.policy import is_in
from crew.workspace.secret_files import is_protected
from crew.workspace.snapshots import Workspace

_PERMISSIONS = 0o777


class Layer(ABC):
    """`files` holds what commands write. They see the project at `root`."""

    files: Path
    root: Path

    def __init__(
        self, workspace: Workspace, folder: Path, ignored: Collection[str], closed: list[Path]
    ) -> None:
        """`ignored` names the ignored folders. `closed` is protected, whatever its name."""
        self.workspace = workspace
        self.project = workspace.project
        self.folder = folder
        self.staying = set(ignored)
        self.brought_over: set[str] = set()  # by the latest command
        self.altered: list[str] = []
        self._closed = closed
        self._made: set[str] = set()
        self._started = 0

    def prepare(self) -> None:
        """Before each command."""
        self.brought_over = set()
        clock = self.folder / "started"
        clock.touch()
        self._started = clock.stat().st_ctime_ns

    def redirected(self, text: str) -> str:
        """Return the text with the project's path as commands see it."""
        return text

    def restored(self, text: str) -> str:
        """The reverse of `redirected`."""
        return text

    def environment(self, env: dict[str, str]) -> dict[str, str]:
        return env

    @abstractmethod
    def changes(self) -> tuple[list[str], list[str]]:
        """Return what the command wrote, and what it deleted."""

    def bring_over(self) -> list[str]:
        """After each command. Returns the names whose change was dropped."""
        written, deleted = self.changes()
        in_snapshot = cache(self.workspace.held)
        dropped = {name for name in (*written, *deleted) if not self._may_change(name, in_snapshot)}
        files = [x for x in written if not is_real_folder(self.files / x) and self._differs(x)]
        steps = [(self._delete, name) for name in sorted(deleted, reverse=True)]
        steps += [(self._write, name) for name in written]
        for step, name in steps:
            parent = (self.project / name).parent
            try:
                if name in dropped or parent.resolve() != parent:
                    dropped.add(name)
                else:
                    step(name)
            except OSError:
                dropped.add(name)
        self.brought_over = {*written, *deleted} - dropped
        self.altered = sorted({*files, *deleted} - dropped)
        differing = set(filter(self._differs, dropped))
        return sorted(name for name in differing if os.path.dirname(name) not in differing)

    def scan(self, top: Path, prefix: str = "") -> Iterator[tuple[str, os.stat_result]]:
        """Yield all that lies below a folder of the project or the layer, but for what stays."""
        try:
            entries = list(os.scandir(f"{top}/{prefix}"))
        except OSError:
            return
        for entry in entries:
            name = prefix + entry.name
            if name in self.staying:
                continue
            try:
                found = entry.stat(follow_symlinks=False)
            except OSError:  # it has just gone
                continue
            is_folder = stat.S_ISDIR(found.st_mode)
            if is_folder and top == self.files:
                if found.st_mode & stat.S_IRWXU != stat.S_IRWXU:  # or its files would seem deleted
                    os.chmod(entry, found.st_mode | stat.S_IRWXU)
                if self._is_new_cache(name):
                    self.staying.add(name)
                    continue
            yield name, found
            if is_folder and entry.name != ".git":
                yield from self.scan(top, f"{name}/")

    def _is_new_cache(self, name: str) -> bool:
        tagged = os.path.exists(f"{self.files}/{name}/CACHEDIR.TAG")  # as cargo's target is
        is_cache = tagged or os.path.basename(name) in NEVER_SOURCE
        return is_cache and not os.path.lexists(self.project / name) and not is_protected(name)

    def _may_change(self, name: str, in_snapshot: Callable[[], set[str]]) -> bool:
        path = self.project / name
        if is_protected(name) or is_in(path, self._closed):
            return False
        if not os.path.lexists(path) or is_real_folder(path):  # a folder goes only once it is empty
            return True
        if path.lstat().st_ctime_ns > self._started:  # the person has saved it meanwhile
            return False
        return name in self._made or name in in_snapshot()

    def _delete(self, name: str) -> None:
        path = self.project / name
        if is_real_folder(path):
            path.rmdir()
        else:
            path.unlink(missing_ok=True)

    def _write(self, name: str) -> None:
        source, target = self.files / name, self.project / name
        if is_real_folder(source) != is_real_folder(target) and os.path.lexists(target):
            self._delete(name)
        if is_real_folder(source):
            target.mkdir(exist_ok=True)
            return
        found = source.lstat()
        draft = target.with_name(f".reflexion-{uuid4().hex}")
        try:
            if stat.S_ISLNK(found.st_mode):
                draft.symlink_to(self.restored(os.readlink(source)))
            elif stat.S_ISREG(found.st_mode):
                shutil.copyfile(source, draft)
                draft.chmod(found.st_mode & _PERMISSIONS)
                os.utime(draft, ns=(found.st_atime_ns, found.st_mtime_ns))
            else:
                return
            is_new = not os.path.lexists(target)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
        if is_new:
            self._made.add(name)

    def _differs(self, name: str) -> bool:
        """An overlay also holds the files that were only opened for writing, and their folders."""
        ours, theirs = self.files / name, self.project / name
        with suppress(OSError):
            return not (ours.is_dir() and theirs.is_dir()) and not filecmp.cmp(ours, theirs)
        return True


def is_real_folder(path: Path) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)
