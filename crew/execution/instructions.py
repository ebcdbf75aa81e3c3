"""The project's own instructions for agents: AGENTS.md and CLAUDE.md, at the root and below."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from crew.models.prompts import quote
from crew.workspace.navigate import texts
from crew.workspace.snapshots import Workspace
from memory_store.storage.instruction_files import imports_in, is_instruction_file

MAX_CHARS = 32_000  # for all the files together


class Instructions:
    """Hands out each file once, until the budget is spent."""

    def __init__(self, workspace: Workspace, max_chars: int) -> None:
        self._workspace = workspace
        self._chars_left = min(max_chars, MAX_CHARS)
        self._files = set(workspace.files())
        self._waiting = set(filter(is_instruction_file, self._files))
        self._given: set[str] = set()  # texts, since one file is often a link to the other

    def newly_in_scope(self, paths: Iterable[str]) -> list[str]:
        """Return the instructions for these files or folders that were not handed out yet."""
        folders = {f for path in map(PurePosixPath, paths) for f in (path, *path.parents)}
        due = [name for name in self._waiting if PurePosixPath(name).parent in folders]
        self._waiting.difference_update(due)
        due.sort(key=lambda name: (name.count("/"), name))
        return [section for name in due for section in self._sections(name)]

    def _sections(self, name: str) -> list[str]:
        """Return the file, and the files of the project that it imports."""
        text = "".join(text for _, text in texts(self._workspace, [name]))
        if text in self._given:
            return []
        self._given.add(text)
        imported = imports_in(name, text)
        only_imports = len(text.split()) == len(imported)
        sections = [] if only_imports else [self._section(name, text)]
        for other in imported:
            sections += self._sections(other) if other in self._files else []
        return sections

    def _section(self, name: str, text: str) -> str:
        shown = text[: self._chars_left]
        self._chars_left -= len(shown)
        if not shown:
            return f"{name} holds more instructions of this project. Read it."
        rest = f"\nThe rest is in {name}. Read it." if shown != text else ""
        return f"This project's instructions, from {name}. Follow them:\n{quote(shown)}{rest}"
