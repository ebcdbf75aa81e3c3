"""The layer as the kernel's overlay: commands see the whole project, at its own path."""

import os
import stat
from collections.abc import Collection
from pathlib import Path

from crew.workspace.copying import remove_folder
from crew.workspace.sandbox.layer import Layer, is_real_folder
from crew.workspace.snapshots import Workspace

_OPAQUE = "user.overlay.opaque"  # marks a folder that was deleted and made anew


def lay_out(folder: Path, project: Path) -> None:
    """Make the folders of an overlay. The link spares us the escaping of a mount option."""
    for name in ("upper", "work", "merged"):
        (folder / name).mkdir(parents=True)
    (folder / "lower").symlink_to(project)
    os.setxattr(folder, _OPAQUE, b"y")  # raises on a file system that cannot hold such marks


class Overlay(Layer):
    def __init__(
        self, workspace: Workspace, folder: Path, ignored: Collection[str], closed: list[Path]
    ) -> None:
        super().__init__(workspace, folder, ignored, closed)
        self.files = folder / "upper"
        self.root = self.project
        lay_out(folder, self.project)

    def prepare(self) -> None:
        """Empty the overlay, but for what stays."""
        super().prepare()
        for path in (self.files / name for name in self.staying):
            if os.path.lexists(path) and _is_deletion(path.lstat()):
                path.unlink()  # a deleted folder comes back
        for name, found in reversed(list(self.scan(self.files))):
            path = self.files / name
            if not stat.S_ISDIR(found.st_mode):
                path.unlink()
            elif path.name == ".git":
                remove_folder(path)
            elif not any(path.iterdir()):
                path.rmdir()
            elif _OPAQUE in os.listxattr(path):
                os.removexattr(path, _OPAQUE)
        remove_folder(self.folder / "work/work")  # whose "volatile" mark refuses the next mount

    def changes(self) -> tuple[list[str], list[str]]:
        self.files.chmod(stat.S_IRWXU)
        entries = dict(self.scan(self.files))
        written = [name for name, found in entries.items() if not _is_deletion(found)]
        gone = set(entries)
        for name, found in entries.items():
            covers = not stat.S_ISDIR(found.st_mode) or _OPAQUE in os.listxattr(self.files / name)
            if covers and is_real_folder(self.project / name):
                gone.update(inner for inner, _ in self.scan(self.project, f"{name}/"))
        return written, list(gone.difference(written))


def _is_deletion(found: os.stat_result) -> bool:
    return stat.S_ISCHR(found.st_mode)
