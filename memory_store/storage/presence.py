"""Lesson files that git tracks and this checkout lacks, or that git ignores."""

import os
from pathlib import Path

from memory_store.errors import ReflexionError
from memory_store.git import git_text
from memory_store.root import LESSON_FILES, MEMORY_DIR, has_lesson_files

_NAMES = [f"{MEMORY_DIR}/{name}" for name in LESSON_FILES]


def require_present(project: Path, *names: str) -> None:
    """Raise if a lesson file is tracked and absent. It must not be taken for an empty one."""
    missing = [name for name in names or _NAMES if not os.path.lexists(project / name)]
    listed = git_text(project, "ls-files", "-t", "--", *missing) if missing else ""
    if listed:
        state, _, name = listed.splitlines()[0].partition(" ")
        step = f"git sparse-checkout add {MEMORY_DIR}" if state == "S" else f"git restore {name}"
        raise ReflexionError(f"git tracks {name}, and this checkout lacks it. Run: {step}")


def are_ignored(project: Path) -> bool:
    ignored = ("ls-files", "--others", "--ignored", "--exclude-standard", "--", *_NAMES)
    return bool(git_text(project, *ignored))


def require_everyones(project: Path) -> None:
    """Raise unless the files here are those from which a committed block was written."""
    require_present(project)
    if are_ignored(project) or not has_lesson_files(str(project)):
        raise ReflexionError(
            "A block of rules cites lessons that this checkout does not have, so it is left as it "
            f"is. Whoever wrote it should commit {MEMORY_DIR}."
        )
