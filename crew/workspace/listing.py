"""Asks git which files a project has and which it ignores, through every repository in it."""

import os
import stat
from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from memory_store.git import GitError, git, split_names

NEVER_SOURCE = (
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"),
    *(".tox", ".venv", "node_modules", ".aider.tags.cache*"),
)
_LS_FILES = ("ls-files", "-z", "--exclude-standard", *(f"--exclude={n}/" for n in NEVER_SOURCE))


@dataclass
class Found:
    files: list[str] = field(default_factory=list)
    repositories: list[str] = field(default_factory=list)  # the prefix of each one's files


class Listing:
    def __init__(self, project: Path, store: Path) -> None:
        """`store` is a git folder of our own, which reads .gitignore where no repository does."""
        self._project = project
        self._store = store
        self._is_package = not (project / ".git").exists() and _belongs_to_a_repository(project)

    def find(self, prefix: str = "") -> Found:
        found = Found()
        names = self._from_repository(prefix, "--cached", "--others")
        if names is None:
            names = self._from_store(prefix, "--others")
        else:
            found.repositories.append(prefix)
        is_file = file_test(self._project)
        for name in (prefix + name for name in names):
            if is_file(name):
                found.files.append(name)
            elif os.path.exists(os.path.join(self._project, name, ".git")):
                nested = self.find(f"{name.rstrip('/')}/")
                found.files += nested.files
                found.repositories += nested.repositories
        return found

    def ignored(self) -> set[str]:
        """Return the ignored files, and with a closing slash the wholly ignored folders."""
        found = self.find()
        names = self.names(found.repositories, "--others", "--ignored", "--directory")
        holders = set(map(os.path.dirname, found.files))
        folders = {f"{one}/" for name in holders for one in (name, *Path(name).parents)}
        return names - folders - set(found.files)

    def names(self, repositories: list[str], *which: str) -> set[str]:
        """Return what `git ls-files` lists with these options, in all repositories."""
        names = set()
        for prefix in {"", *repositories}:
            listed = self._from_repository(prefix, *which)
            if listed is None:
                listed = self._from_store(prefix, *which)
            names |= {prefix + name for name in listed}
        return names

    def _from_repository(self, prefix: str, *which: str) -> list[str] | None:
        folder = self._project / prefix
        if (folder / ".git").exists() or (self._is_package and not prefix):
            with suppress(GitError):
                return split_names(git(folder, *_LS_FILES, *which))
        return None

    def _from_store(self, prefix: str, *which: str) -> list[str]:
        if prefix:
            return []
        no_index = self._store / "no-index"
        listing = git(self._project, *_LS_FILES, *which, store=self._store, index=no_index)
        return split_names(listing)


def file_test(project: Path) -> Callable[[str], bool]:
    """Return a test for a file or link that lies at its name, and not behind a linked folder."""

    @cache
    def is_real(folder: str) -> bool:
        if not folder:
            return True
        return is_real(os.path.dirname(folder)) and not os.path.islink(project / folder)

    def is_file(name: str) -> bool:
        try:
            mode = os.lstat(top + name).st_mode
        except (OSError, ValueError):
            return False
        return (stat.S_ISREG(mode) or stat.S_ISLNK(mode)) and is_real(name.rpartition("/")[0])

    top = f"{project}/"
    return is_file


def is_within(name: str, entries: Container[str]) -> bool:
    """Whether the name is one of the entries, or lies in one that ends in a slash."""
    end = len(name)
    while end and name[:end] not in entries:
        end = name.rfind("/", 0, end - 1) + 1
    return bool(end)


def _belongs_to_a_repository(folder: Path) -> bool:
    """Whether a repository further up has files here. One that ignores the folder has none."""
    try:
        return bool(git(folder, *_LS_FILES, "--cached", "--others", "--directory"))
    except GitError:
        return False
