"""Keeps files out of git for this clone alone, by its `info/exclude`."""

from collections.abc import Iterable
from pathlib import Path

from memory_store.errors import ReflexionError
from memory_store.files import read_text, write_atomic
from memory_store.root import MEMORY_DIR, clone_folder

_MARK = "# reflexion"  # above each line of ours


def make_private(project: Path) -> None:
    folder, _ = clone_folder(str(project))
    if not folder:
        raise ReflexionError("--private needs a git repository. Outside one, nothing is committed.")
    Path(folder).mkdir(0o700, exist_ok=True)
    Path(folder, "private").touch()
    exclude(project, [f"{MEMORY_DIR}/", ".opencode/reflexion.yaml"])


def exclude(project: Path, names: Iterable[str]) -> None:
    for name in names:
        if (place := _place(project, name)) and place[1] not in read_text(place[0]):
            file, lines = place
            text = read_text(file)
            write_atomic(file, f"{text}{lines}" if text.endswith("\n") else f"{text}\n{lines}")


def include_again(project: Path, names: Iterable[str]) -> None:
    for name in names:
        if (place := _place(project, name)) and place[1] in read_text(place[0]):
            write_atomic(place[0], read_text(place[0]).replace(place[1], ""))


def _place(project: Path, name: str) -> tuple[Path, str] | None:
    """Return the exclude file, and our lines for this name."""
    folder, below = clone_folder(str(project))
    path = name if below == "." else f"{below}/{name}"
    return (Path(folder).with_name("info") / "exclude", f"{_MARK}\n/{path}\n") if folder else None
