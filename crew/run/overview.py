"""What the pm-agent sees of the repository: its files, and where the task's names are defined."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from crew.workspace.navigate import definitions, is_code, names_as_code, texts
from crew.workspace.snapshots import Workspace

MAX_LAYOUT_CHARS = 12_000
MAX_OUTLINE_CHARS = 4_000
MAX_PLACES = 3  # a name that is defined more often tells nothing


def layout(files: Sequence[str], max_chars: int) -> str:
    """Return the files by folder. Where they do not fit, the fullest folders give a count."""
    max_chars = min(max_chars, MAX_LAYOUT_CHARS)
    by_folder: dict[str, list[str]] = {}
    for path in map(PurePosixPath, files):
        by_folder.setdefault(f"{path.parent}/", []).append(path.name)
    rows = {folder: f"{folder} {' '.join(names)}" for folder, names in by_folder.items()}
    size = sum(len(row) + 1 for row in rows.values())
    for folder in sorted(rows, key=lambda folder: -len(rows[folder])):
        if size <= max_chars:
            break
        counted = f"{folder} ({len(by_folder[folder])} files)"
        size -= len(rows[folder]) - len(counted)
        rows[folder] = counted
    shallow_first = sorted(rows, key=lambda folder: (folder.count("/"), folder))
    return _within([rows[folder] for folder in shallow_first], max_chars)


def outline(workspace: Workspace, task: str, errors: str, max_chars: int) -> str:
    """Return the files that define each name which the task or the errors write as code."""
    wanted = names_as_code(f"{task}\n{errors}")
    places: dict[str, list[str]] = {}
    for file, text in texts(workspace, list(filter(is_code, workspace.files())) if wanted else []):
        for name in sorted(wanted & definitions(text)):
            places.setdefault(name, []).append(file)
    rows = [f"{name}: {', '.join(at)}" for name, at in places.items() if len(at) <= MAX_PLACES]
    return _within(rows, min(max_chars, MAX_OUTLINE_CHARS))


def _within(rows: Sequence[str], max_chars: int) -> str:
    kept: list[str] = []
    for row in rows:
        max_chars -= len(row) + 1
        if max_chars < 0:
            kept.append(f"[{len(rows) - len(kept)} more]")
            break
        kept.append(row)
    return "\n".join(kept)
