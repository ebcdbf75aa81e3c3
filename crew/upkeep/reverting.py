"""Takes a proof's fix out of a scratch copy for a while.

A proof may come from a cloned project, so its diff may change only source files of the copy.
"""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from crew.workspace.edits import resolve
from crew.workspace.judges import is_test, judged_part_differs
from crew.workspace.scratch import Scratch
from crew.workspace.snapshots import Workspace, scratch_workspace
from memory_store.errors import ReflexionError

# These say what the check runs, or what is installed. The copy shares the user's packages.
SET_UP_FILES = [  # (pattern, a file name that it matches)
    (r"(gnu)?makefile|.*\.mk", "Makefile"),
    (r"justfile|taskfile\.ya?ml", "Taskfile.yml"),
    (r"noxfile\.py|tox\.ini", "tox.ini"),
    (r"setup\.(py|cfg)|pyproject\.toml", "pyproject.toml"),
    (r"requirements.*\.txt", "requirements-dev.txt"),
    (r"package(-lock)?\.json|\.npmrc", "package.json"),
    (r".*\.lock|.*-lock\.yaml", "Cargo.lock"),
    (r".*\.pth", "shop.pth"),
    (r"\.git.*", ".gitattributes"),
]
_SET_UP_FILE = re.compile("|".join(pattern for pattern, _ in SET_UP_FILES), re.IGNORECASE)

# A fix may have moved, and the code around it may have changed.
_APPLY_LOOSELY = ("-C1", "--unidiff-zero", "--whitespace=nowarn")


@dataclass(frozen=True)
class FixedFiles:
    """The files that a fix changed."""

    sources: list[str]  # the fix is taken out of these
    tests: list[str]  # these are left as they are


@contextmanager
def fix_taken_out(scratch: Scratch, diff: str, check: str) -> Iterator[FixedFiles]:
    """Reverse the diff in the copy's source files, and put them back afterwards."""
    patch = diff.encode(errors="replace")
    with scratch_workspace(scratch.folder) as copy:
        files = _fixed_files(copy, scratch.original, patch)
        with_fix = {name: _text(copy.project / name) for name in files.sources}
        with restored_afterwards([copy.project / name for name in files.sources]):
            _reverse(copy, patch, files.sources)
            for name, old in with_fix.items():
                new = _text(copy.project / name)
                if _sets_up_check(name, check) or judged_part_differs(name, old, new, check):
                    raise ReflexionError(f"Its diff changes {name}, which sets up the check.")
            yield files


def _fixed_files(copy: Workspace, original: Workspace, patch: bytes) -> FixedFiles:
    """Sort the patch's files into sources and tests. Refuse a patch that touches anything else."""
    names = _names_in(copy, patch)
    for name in names:
        leads_elsewhere = resolve(copy, name) != copy.project / name
        if leads_elsewhere or original.ignores(name):
            raise ReflexionError(f"Its diff touches {name}, which is not a source file.")
    tests = [name for name in names if is_test(name)]
    sources = [name for name in names if name not in tests]
    if not sources:
        raise ReflexionError("Its diff changes only tests, which are left as they are.")
    return FixedFiles(sources, tests)


def _names_in(copy: Workspace, patch: bytes) -> list[str]:
    """Return every path that git would touch.

    `read_diff` will not do: it lacks a rename's old name, and git strips prefixes that it keeps.
    """
    try:
        # git names only the new side of a rename, so it is asked in both directions.
        stats = copy.git("apply", "--numstat", "-z", stdin=patch)
        stats += copy.git("apply", "--numstat", "-z", "-R", stdin=patch)
    except ReflexionError:
        raise ReflexionError("Its diff cannot be read.") from None
    names = set()
    for row in stats.split(b"\0"):
        if row:
            *_line_counts, name = row.split(b"\t", maxsplit=2)
            names.add(os.fsdecode(name))
    return sorted(names)


def _reverse(copy: Workspace, patch: bytes, names: list[str]) -> None:
    only_these = [f"--include={glob.escape(name)}" for name in names]
    try:
        copy.git("apply", "-R", *_APPLY_LOOSELY, *only_these, stdin=patch)
    except ReflexionError:
        raise ReflexionError("The lines of its fix have changed since.") from None


def _sets_up_check(name: str, check: str) -> bool:
    """Whether the file configures the build, or is a script or program that the check starts."""
    if _SET_UP_FILE.fullmatch(PurePosixPath(name).name):
        return True
    if name.endswith((".sh", ".bash")) and name in check:
        return True
    first_word_of_a_command = rf"(^|[;&|(])\s*(\./)?{re.escape(name)}(?!\S)"
    return bool(re.search(first_word_of_a_command, check))


@contextmanager
def restored_afterwards(paths: list[Path]) -> Iterator[None]:
    """Give each file its content and mode back afterwards, and delete those that are new."""
    _require_no_link(paths)
    contents = {path: path.read_bytes() for path in paths if path.exists()}
    modes = {path: path.stat().st_mode for path in contents}
    try:
        yield
    finally:
        _require_no_link(path.parent for path in paths)
        for path in paths:
            path.unlink(missing_ok=True)
            if path in contents:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(contents[path])
                path.chmod(modes[path])


def _require_no_link(paths: Iterable[Path]) -> None:
    """We write outside the sandbox, so a link that the check has made could lead anywhere."""
    for path in paths:
        if os.path.realpath(path) != str(path):
            raise ReflexionError(f"The check has put a link in the place of {path.name}.")


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
