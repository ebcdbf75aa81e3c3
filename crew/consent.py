"""This user's agreement to what a project's files ask for. It is kept outside the project."""

import hashlib
import json
import logging
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from memory_store.files import write_atomic
from memory_store.git import git_text
from memory_store.root import data_folder

_mentioned: set[Path] = set()  # the records of the requests that the user knows to be left out


@dataclass(frozen=True)
class Request:
    """The settings in one file that count only with the user's consent."""

    folder: Path  # the project, or a package of it
    file: str
    values: Mapping[str, object]

    @property
    def path(self) -> Path:
        return self.folder / self.file

    def is_agreed(self) -> bool:
        return not self.values or self._record().exists()

    def agree(self) -> None:
        """Record the consent. It holds for just these values."""
        write_atomic(self._record(), os.fsencode(self.path) + b"\n")

    def counts(self) -> bool:
        """Whether it is agreed. If not, that is logged, unless the user has been told."""
        if self.is_agreed():
            return True
        if self._record() not in _mentioned:
            self.mark_mentioned()
            logging.getLogger("reflexion").warning(left_out_note([self]))
        return False

    def mark_mentioned(self) -> None:
        _mentioned.add(self._record())

    def _record(self) -> Path:
        subject = [str(_in_main_worktree(self.folder)), self.file, self.values]
        name = hashlib.sha256(json.dumps(subject, sort_keys=True).encode()).hexdigest()
        return Path(data_folder(), "consent", name)


def left_out_note(requests: Collection[Request]) -> str:
    """Return what to tell a user for whom these were left out."""
    parts = [f"{', '.join(request.values)} in {request.path}" for request in requests]
    deepest = max(request.folder for request in requests)
    return (
        f"Left out until you agree: {visible('; '.join(parts))}. "
        f"To see them and agree, run `reflexion trust` in {visible(str(deepest))}."
    )


def visible(text: str) -> str:
    """Return the text on one line, with an escape for each character that could hide something."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def _in_main_worktree(folder: Path) -> Path:
    """Return the same folder in the clone's first worktree, so that all of them share a consent.

    Git's list is asked, since any folder's own `.git` file can claim to belong to a clone.
    """
    folder = folder.resolve()
    lines = git_text(folder, "worktree", "list", "--porcelain").split("\n")
    roots = [Path(line.partition(" ")[2]) for line in lines if line.startswith("worktree ")]
    around = [root for root in roots if folder.is_relative_to(root)]
    return roots[0] / folder.relative_to(max(around)) if around else folder
