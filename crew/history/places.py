"""Which folders are this project's: its own, those below it, and those of its git worktrees."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from memory_store.storage.worktrees import checkouts

# Claude Code makes its worktrees here. Git forgets one once it is removed.
_AGENTS_WORKTREE = re.compile(r"/\.claude/worktrees/[^/]+")


class Place(NamedTuple):
    root: str  # of the checkout
    folder: str

    def without_root(self, text: str, instead: str = ".") -> str:
        """Return the text with `instead` for the checkout's absolute path."""
        if self.root not in text:
            return text
        whole_path = rf"(?<![\w.-]){re.escape(self.root)}(?![\w-]|\.\w)"
        return re.sub(whole_path, lambda _: instead, text)


class Places:
    def __init__(self, project: Path) -> None:
        # The longest comes first, since a worktree may lie inside the project.
        self.roots = sorted({str(project), *map(str, checkouts(project))}, key=len, reverse=True)
        self._known: dict[str, Place | None] = {}

    def of(self, folder: str) -> Place | None:
        """Return the folder with its checkout, or None if it is no part of this project."""
        if folder not in self._known:
            self._known[folder] = self._find(os.path.normpath(folder))
        return self._known[folder]

    def _find(self, folder: str) -> Place | None:
        if not os.path.isabs(folder):
            return None
        real = os.path.realpath(folder)
        root = next((root for root in self.roots if f"{real}/".startswith(f"{root}/")), None)
        if not root:
            return None
        if worktree := _AGENTS_WORKTREE.match(real, len(root)):
            root += worktree.group()
        below = real.removeprefix(root)
        if folder.endswith(below):  # commands spell the root as the host does, links and all
            return Place(folder.removesuffix(below), folder)
        return Place(root, real)
