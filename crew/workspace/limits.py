"""Folders that are not snapshotted: a home, and a project with too much untracked data."""

from collections import Counter
from contextlib import suppress
from pathlib import Path, PurePosixPath

from crew.workspace.snapshots import Workspace
from memory_store.errors import ReflexionError

MEGABYTE = 1_000_000
MAX_UNTRACKED_BYTES = 100 * MEGABYTE
MOST_OF_IT = 0.75  # a folder with this share of its parent's data is named in the parent's place


def require_project_folder(folder: Path) -> None:
    if Path.home().resolve().is_relative_to(folder.resolve()):
        raise ReflexionError(
            f"{folder} is a home or root folder, or holds one. Go to a project's folder, or name "
            "it with -C."
        )


def require_little_untracked_data(workspace: Workspace, files: list[str]) -> None:
    """Raise past the limit, since a snapshot would copy it all. `files` are the workspace's."""
    untracked = workspace.listing.names(workspace.repositories, "--others")
    total = 0
    sizes: Counter[PurePosixPath] = Counter()
    for name in filter(untracked.__contains__, files):
        with suppress(OSError):  # it has just gone
            size = (workspace.project / name).lstat().st_size
            total += size
            path = PurePosixPath(name)
            sizes.update(dict.fromkeys([path, *path.parents[:-1]], size))
    if total > MAX_UNTRACKED_BYTES:
        largest = _largest(sizes)
        raise ReflexionError(
            f"The project has {total // MEGABYTE:,} MB of files that git neither tracks nor "
            f"ignores, and the limit is {MAX_UNTRACKED_BYTES // MEGABYTE} MB. {largest} holds "
            f"{sizes[largest] // MEGABYTE:,} MB: add it to .gitignore, or move it away."
        )


def _largest(sizes: Counter[PurePosixPath]) -> PurePosixPath:
    """Return the deepest folder that holds most of the largest entry's data."""
    top = max(sizes, key=lambda path: (sizes[path], -len(path.parts)))
    folders = {path.parent for path in sizes if path.parent.is_relative_to(top)}
    heavy = [folder for folder in folders if sizes[folder] >= sizes[top] * MOST_OF_IT]
    return max(heavy, key=lambda folder: len(folder.parts), default=top)
