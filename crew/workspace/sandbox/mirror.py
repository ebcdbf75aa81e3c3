"""The layer as a copy of the project that is kept in step, for where there is no overlay."""

import os
import stat
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from crew.workspace.copying import ProjectCopy, link_neighbours, remove_folder
from crew.workspace.sandbox.layer import Layer, is_real_folder
from crew.workspace.snapshots import Workspace

Stamp = tuple[int, ...]  # changes whenever its file does


class Mirror(Layer):
    def __init__(
        self,
        workspace: Workspace,
        folder: Path,
        ignored: Collection[str],
        closed: list[Path],
        *,
        hidden: list[Path],
        granted: Collection[Path],
    ) -> None:
        super().__init__(workspace, folder, ignored, closed)
        self._top = folder / "copy"
        self.files = self.root = self._top / self.project.relative_to("/")
        link_neighbours(self.project, Path("/"), self._top)
        self.files.mkdir()
        self._copy = ProjectCopy(workspace, self.root, hidden, linked=granted, confined=True)
        for path in (*hidden, *granted):
            if self.project in path.parents:
                self.staying.add(path.relative_to(self.project).as_posix())
        self._copied_once = set(self.staying)
        self._sources: dict[str, Stamp] = {}  # of the project's files, when they were copied
        self._copies: dict[str, Stamp] = {}

    def redirected(self, text: str) -> str:
        return self._copy.redirected(text)

    def restored(self, text: str) -> str:
        return text.replace(str(self._top), "")

    def environment(self, env: dict[str, str]) -> dict[str, str]:
        return self._copy.environment(env)

    def prepare(self) -> None:
        """Make the copy like the project again."""
        super().prepare()
        wanted = self._stamps(self.project)
        for name in sorted(self._copies, reverse=True):
            if name not in wanted or wanted[name] != self._sources.get(name):
                self._remove(name, wanted.get(name))
        for name in wanted:
            if name not in self._copies:
                with suppress(FileNotFoundError):  # it has just gone
                    self._copies[name] = self._copy_entry(name)
        self._sources = wanted
        for name in sorted(self._copied_once):
            copy = self.root / name
            if is_real_folder(copy.parent) and not os.path.lexists(copy):
                self._copy.add(self.project / name)

    def changes(self) -> tuple[list[str], list[str]]:
        self.files.chmod(stat.S_IRWXU)
        before, self._copies = self._copies, self._stamps(self.files)
        written = [name for name, stamp in self._copies.items() if stamp != before.get(name)]
        for name in written:
            self._sources.pop(name, None)
        return written, list(before.keys() - self._copies.keys())

    def _remove(self, name: str, wanted: Stamp | None) -> None:
        path = self.root / name
        if not is_real_folder(path):
            path.unlink(missing_ok=True)
        elif wanted != self._copies[name] or path.name == ".git":
            remove_folder(path)
        del self._copies[name]

    def _copy_entry(self, name: str) -> Stamp:
        source, copy = self.project / name, self.root / name
        if source.name == ".git":
            copy.symlink_to(source)
        elif source.is_symlink():
            copy.symlink_to(self.redirected(os.readlink(source)))
        elif source.is_dir():
            copy.mkdir(exist_ok=True)
        else:
            self._copy.add_file(source)
        return _stamp(copy.lstat())

    def _stamps(self, top: Path) -> dict[str, Stamp]:
        return {name: _stamp(found) for name, found in self.scan(top)}


def _stamp(found: os.stat_result) -> Stamp:
    if stat.S_ISDIR(found.st_mode):
        return (stat.S_IFDIR,)
    return found.st_mode, found.st_size, found.st_mtime_ns, found.st_ctime_ns
