"""What guards and the reviewer look at: the lines that a diff adds, or those of whole files."""

import os
from collections.abc import Iterable, Iterator, Sequence
from difflib import unified_diff
from pathlib import Path

from memory_store.errors import ReflexionError
from memory_store.git import GitError, git, git_text, split_names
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
        path = file.relative_to(project).as_posix()
        for number, row in enumerate(_rows_of(file.read_bytes()) or (), 1):
            yield Line(path, number, row)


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


def earlier_files(project: Path, base: str = "") -> dict[str, bytes | None]:
    """Return what each changed file held at the last commit, or where the branch left `base`."""
    commit = git_text(project, "merge-base", base or "HEAD", "HEAD")
    changed = ("diff", "-z", "--name-only", "--relative", "--no-renames", commit)
    names = [
        *(split_names(_git(project, *changed)) if commit else []),
        *_listed(project, "--others"),
    ]
    return {name: content_at(project, commit, name) for name in names}


def content_at(project: Path, commit: str, name: str) -> bytes | None:
    """Return the file as a checkout of the commit has it, or None if that has none."""
    try:
        return git(project, "cat-file", "--filters", f"{commit}:./{name}") if commit else None
    except GitError:
        return None


def between(name: str, before: bytes | None, after: bytes | None) -> FileChange:
    """Return the change from one content of a file to another. None stands for no file."""
    old, new = (_rows_of(content or b"") for content in (before, after))
    found = FileChange(name, [], [], [], created=before is None, deleted=after is None)
    if old is None or new is None:
        return found._replace(binary=True)
    diff = "\n".join(unified_diff(old, new, "a/file", "b/file", n=CONTEXT_LINES, lineterm=""))
    for change in read_diff(f"{diff}\n") if diff else ():
        removed, added = (
            [x._replace(path=name) for x in y] for y in (change.removed, change.added)
        )
        found = found._replace(removed=removed, added=added, rows=change.rows)
    return found


def _rows_of(content: bytes) -> list[str] | None:
    if len(content) > MAX_CHECKED_BYTES or b"\0" in content:
        return None
    text = content.decode("utf-8-sig", errors="replace")
    return [row.removesuffix("\r") for row in text.removesuffix("\n").split("\n")] if text else []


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
        if "safe.directory" in error.reason:  # git says what to do
            raise
        reason, _, _ = error.reason.partition("\n")
        raise ReflexionError(
            f"git cannot list the changes ({reason}). Check the revision and that its history "
            "is fetched, or name the files to check."
        ) from None
