"""Makes the folders of a project's memory, and keeps paths inside the project."""

import os
from pathlib import Path

from memory_store.errors import ReflexionError
from memory_store.root import MEMORY_DIR, project_root

_GIT_FILES = {
    ".gitignore": ".local/\nactive_context.md\n",
    ".gitattributes": "patterns.md merge=union\nanti_patterns.md merge=union\n"
    "archive.md merge=union\n",
}


def find_project(start: str | Path = ".") -> Path:
    """Return the nearest folder at or above `start` with a memory or a checkout, else `start`."""
    if not Path(start).is_dir():
        raise ReflexionError(f"{start} is not a folder. Name the project's folder with -C.")
    return Path(project_root(str(start)))


def inside(project: Path, path: str | Path) -> Path:
    """Return `path` with links resolved. A path that leads out of the project is refused."""
    resolved = (project / path).resolve()
    if not resolved.is_relative_to(project.resolve()):
        raise ReflexionError(f"{path} leads outside the project, so it is not used.")
    return resolved


def memory_dir(project: Path) -> Path:
    """Return the memory folder, creating it and its git settings if they are missing."""
    folder = inside(project, MEMORY_DIR)
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in _GIT_FILES.items():
        if not os.path.lexists(folder / name):
            (folder / name).write_text(text, encoding="utf-8")
    return folder


def local_dir(project: Path) -> Path:
    """Return the folder for the index, locks and run logs, creating it so that git ignores it."""
    folder = inside(project, f"{MEMORY_DIR}/.local")
    if not os.path.lexists(folder / ".gitignore"):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n", encoding="utf-8")
    return folder


def in_memory_dir(path: str) -> bool:
    """Whether a path lies among the lesson files, of this project or of one within it."""
    return f"/{MEMORY_DIR}/" in f"/{path}"
