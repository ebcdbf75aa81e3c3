"""What guards and the reviewer look at: the lines that a diff adds, or those of whole files."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from memory_store.errors import ReflexionError
from memory_store.git import GitError, git, split_names
from memory_store.guards.diffs import FileChange, Line, added_lines, as_created, read_diff

MAX_CHECKED_BYTES = 5 * 2**20
CONTEXT_LINES = 8  # around a change, for a reviewer
_NEVER_SOURCE = {".git", ".venv", "venv", "node_modules", "__pycache__"}
# Each of these overrides a setting by which a person's git would print another kind of diff.
_DIFF = (
    "diff --relative --find-renames --no-color --no-ext-diff --no-textconv "
    "--ignore-submodules --src-prefix=a/ --dst-prefix=b/"
)


def file_lines(project: Path, paths: Iterable[str | Path]) -> Iterator[Line]:
    """Yield every line of these files. Links, binary files and very large ones are passed over."""
    for name in paths:
        file = project / name
        if file.is_symlink() or not file.is_file() or file.stat().st_size > MAX_CHECKED_BYTES:
            continue
        text = file.read_bytes().decode("utf-8-sig", errors="replace")
        if text and "\0" not in text:
            path = file.relative_to(project).as_posix()
            for number, row in enumerate(text.removesuffix("\n").split("\n"), 1):
                yield Line(path, number, row.removesuffix("\r"))


def in_git(project: Path) -> bool:
    return any((folder / ".git").exists() for folder in (project, *project.parents))


def files_under(project: Path, folder: str) -> list[str]:
    """Return the files below a folder of the project, without those that git ignores."""
    if in_git(project):
        return _listed(project, "--cached", "--others", "--", folder)
    found: list[str] = []
    for parent, folders, files in os.walk(project / folder):
        folders[:] = set(folders) - _NEVER_SOURCE  # in place, so that the walk skips them
        found += (Path(parent, name).relative_to(project).as_posix() for name in files)
    return sorted(found)


def changed_lines(
    project: Path, paths: Sequence[str] = (), *, staged: bool = False, base: str = ""
) -> Iterator[Line]:
    """Yield the lines added since the last commit, or since the branch left `base`."""
    diff, new_files = _changes(project, paths, staged, base, context=0)
    yield from added_lines(diff)
    yield from file_lines(project, new_files)


def changed_files(
    project: Path, paths: Sequence[str] = (), *, staged: bool = False, base: str = ""
) -> list[FileChange]:
    """Return the same changes by file and in their context. A file that is not read is `binary`."""
    diff, new_files = _changes(project, paths, staged, base, CONTEXT_LINES)
    found = read_diff(diff)
    for name in new_files:
        file = project / name
        if file.is_file() and not file.is_symlink() and file.stat().st_size:
            found.append(as_created(name, list(file_lines(project, [name]))))
    return found


def _changes(
    project: Path, paths: Sequence[str], staged: bool, base: str, context: int
) -> tuple[str, list[str]]:
    """Return the diff of the tracked files, and the names of those in which every line is new."""
    if base.startswith("-"):
        raise ReflexionError(f"{base!r} is not a revision. Name a branch, a tag or a commit.")
    versions = ["--cached"] if staged else []
    if base:
        versions += ["--merge-base", base]
    options = [*_DIFF.split(), f"--unified={context}", *(versions or ["HEAD"])]
    try:
        diff = _git(project, *options, "--", *paths)
    except ReflexionError:
        if staged or base or _git(project, "rev-parse", "--revs-only", "HEAD"):
            raise
        return "", _listed(project, "--cached", "--others", "--", *paths)  # no commit yet
    untracked = [] if staged else _listed(project, "--others", "--", *paths)
    return diff.decode(errors="replace"), untracked


def _listed(project: Path, *args: str) -> list[str]:
    return sorted(set(split_names(_git(project, "ls-files", "-z", "--exclude-standard", *args))))


def _git(project: Path, *args: str) -> bytes:
    try:
        return git(project, *args, inherit=True)
    except GitError as error:
        reason, _, _ = error.reason.partition("\n")
        raise ReflexionError(
            f"git cannot list the changes ({reason}). Check the revision and that its history "
            "is fetched, or name the files to check."
        ) from None
