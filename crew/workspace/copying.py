"""Copies a project's files to another folder, in which its commands run as in the original."""

import os
import re
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from crew.workspace.installed import python_folders
from crew.workspace.snapshots import Workspace

MAX_IGNORED_BYTES = 200 * 1024 * 1024  # for each ignored file or folder that is no dependency
_DEPENDENCIES = {"node_modules", "bower_components", "vendor", ".venv", "venv", ".tox", ".nox"}
_LEFT_OUT = {".git", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
_CACHES = {".cache", ".vite", ".vite-temp", ".tmp"}  # that tools write inside node_modules


class ProjectCopy:
    """Installed dependencies are linked, not copied, and so are the `linked` paths.

    So is large ignored data, if only `confined` commands run here, which cannot write through.
    """

    def __init__(
        self,
        original: Workspace,
        folder: Path,
        left_out: Collection[Path],
        *,
        linked: Collection[Path] = (),
        confined: bool,
    ) -> None:
        self.original = original
        self.folder = folder
        self._project = original.project
        self._left_out = set(left_out)
        self._linked = linked
        self._confined = confined
        self._installed: list[Path] = []  # the folders of dependencies that were linked

    def add(self, path: Path) -> None:
        """Copy a file or folder of the project."""
        if path in self._left_out or (path.name in _LEFT_OUT and path != self._project):
            return
        if path.is_symlink():
            self._copy_link(path)
        elif path in self._linked and path != self._project:
            self._in_copy(path).symlink_to(path)
        elif not os.access(path, os.R_OK):
            return
        elif not path.is_dir():
            self.add_file(path)
        elif self._is_installed(path):
            self._installed.append(path)
            self._link_entries(path)
        elif not self._is_large_and_ignored(path):
            self._in_copy(path).mkdir()
            for entry in path.iterdir():
                self.add(entry)
        elif self._confined and not (path / "CACHEDIR.TAG").exists():  # a cache is built anew
            self._link_entries(path)

    def add_file(self, path: Path) -> None:
        if not (path.is_file() and os.access(path, os.R_OK)):
            return
        if path.stat().st_size <= MAX_IGNORED_BYTES or not self._is_ignored(path):
            shutil.copy2(path, self._in_copy(path))
        elif self._confined:
            self._in_copy(path).symlink_to(path)

    def redirected(self, text: str) -> str:
        """Return the text with the copy's folder in place of the project's."""
        # Not where it is only part of another path: /shop in /shop2 or /old/shop.
        project_folder = rf"(?<![\w./-]){re.escape(str(self._project))}(?![\w.-])"
        return re.sub(project_folder, lambda _: str(self.folder), text)

    def environment(self, env: dict[str, str]) -> dict[str, str]:
        """Return the variables with which programs load the copy's code."""
        folders = [*env.get("PYTHONPATH", "").split(os.pathsep), *self.editable]
        python_path = os.pathsep.join(folder for folder in folders if folder)
        return env | {
            "PYTHONPATH": self.redirected(python_path),
            "NODE_PATH": self.redirected(env.get("NODE_PATH", "")),
            "PWD": str(self.folder),
            "UV_NO_SYNC": "1",  # uv would otherwise point the user's environment at this copy
        }

    @cached_property
    def editable(self) -> list[str]:
        """The project's folders that an editable install puts on Python's import path."""
        return list(dict.fromkeys(_editable_folders(self._project, self._installed)))

    def _link_entries(self, source: Path) -> None:
        """Link each entry and not the folder, so that a workspace's packages lead into the copy."""
        self._in_copy(source).mkdir()
        for path in source.iterdir():
            if path.is_symlink():
                self._copy_link(path)
            elif path.is_dir() and (path.name.startswith("@") or path.name == ".bin"):
                self._link_entries(path)  # npm keeps links in scopes and in .bin too
            elif path.name == ".gitignore":
                self.add_file(path)  # git follows no link to one
            elif path.name not in _CACHES:
                self._in_copy(path).symlink_to(path)

    def _copy_link(self, link: Path) -> None:
        """Copy a symbolic link. One that leads into the project will lead into the copy."""
        target = os.path.normpath(link.parent / link.readlink())
        self._in_copy(link).symlink_to(self.redirected(target))

    def _is_installed(self, path: Path) -> bool:
        """Whether the path is an ignored folder of dependencies."""
        if not self._is_ignored(path):
            return False
        return path.name in _DEPENDENCIES or (path / "pyvenv.cfg").exists()

    def _is_large_and_ignored(self, path: Path) -> bool:
        # What lies inside an ignored folder was measured with that folder.
        return self._is_ignored(path) and not self._is_ignored(path.parent) and _too_large(path)

    def _is_ignored(self, path: Path) -> bool:
        if path == self._project:
            return False
        name = path.relative_to(self._project).as_posix()
        return self.original.was_ignored(f"{name}/" if path.is_dir() else name)

    def _in_copy(self, path: Path) -> Path:
        return self.folder / path.relative_to(self._project)


def link_neighbours(project: Path, top: Path, holder: Path) -> list[Path]:
    """Lay out the folders from `top` down to the project in `holder`, which stands for `top`.

    Returns what stands beside that way. It is linked, so that a path such as ../library holds.
    """
    folders = [folder for folder in project.parents if folder.is_relative_to(top)]
    entries = [path for folder in folders for path in folder.glob("*")]
    beside = [path for path in entries if not (project.is_relative_to(path) or path == holder)]
    (holder / project.parent.relative_to(top)).mkdir(parents=True, exist_ok=True)
    for path in beside:
        (holder / path.relative_to(top)).symlink_to(path)
    return beside


@contextmanager
def temporary_folder(project: Path) -> Iterator[Path]:
    """Yield a folder outside the project for commands to write in, and delete it afterwards."""
    inside = Path(tempfile.gettempdir()).resolve().is_relative_to(project)
    folder = Path(tempfile.mkdtemp(prefix="reflexion-", dir="/tmp" if inside else None)).resolve()
    try:
        yield folder
    finally:
        remove_folder(folder)


def remove_folder(folder: Path) -> None:
    """Delete it whatever its permissions. `tempfile` may change those of a link's target."""
    with suppress(OSError):
        folder.chmod(stat.S_IRWXU)
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                remove_folder(Path(entry))
            else:
                os.unlink(entry)
        folder.rmdir()


def _editable_folders(project: Path, venvs: Collection[Path]) -> Iterator[str]:
    # The project's folder or a path below it, up to a quote or the end of the line.
    path_in_project = re.compile(rf"{re.escape(str(project))}(?:/[^'\"\r\n]*)?(?=['\"\r\n]|$)")
    for folder in python_folders(project, venvs):
        for record in (*folder.glob("*.pth"), *folder.glob("__editable__*.py")):
            text = record.read_text(encoding="utf-8", errors="replace")
            for path in path_in_project.findall(text):
                # A .pth file names a folder to import from; a finder names the package itself.
                yield path if record.suffix == ".pth" else os.path.dirname(path)


def _too_large(path: Path) -> bool:
    size = path.stat().st_size
    for folder, _, names in os.walk(path):
        size += sum(os.lstat(os.path.join(folder, name)).st_size for name in names)
        if size > MAX_IGNORED_BYTES:
            break
    return size > MAX_IGNORED_BYTES
