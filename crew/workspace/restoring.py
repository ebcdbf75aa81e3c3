"""Writes files back, with what git does not keep: their permissions and the person's index."""

import json
import shutil
import stat
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, TypeVar

from crew.workspace import repositories
from crew.workspace.listing import file_test
from crew.workspace.snapshots import Workspace
from memory_store.git import join_names

_READ_WRITE = 0o666
_EXECUTE = 0o111
_READ_TO_EXECUTE = 2  # a shift that turns each read bit into its execute bit

Value = TypeVar("Value")
# For each file, a value before the agent changed it and after. None stands for absent.
Ledger = dict[str, list[Value | None]]


@dataclass
class SideEffects:
    """What the agent changed beside the files' contents."""

    modes: Ledger[int] = field(default_factory=dict)
    staged: Ledger[list[str]] = field(default_factory=dict)
    heads: dict[str, str] = field(default_factory=dict)  # each repository's commit

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_bytes())) if path.exists() else cls()

    def follow_heads(self, workspace: Workspace) -> set[str]:
        """Return the files that a commit or a switch has changed. Their staging is settled."""
        heads = repositories.heads(workspace.project, workspace.repositories)
        moved = repositories.moved_with_head(workspace.project, self.heads, heads)
        self.heads = heads
        self.staged = {name: both for name, both in self.staged.items() if name not in moved}
        return moved

    @contextmanager
    def reversing(self, workspace: Workspace, names: Collection[str]) -> Iterator[None]:
        """Around writing these files back: keep their permissions, and undo the agent's staging."""
        project = workspace.project
        now = modes_of(project, names)
        earlier = _to_put_back(self.modes, now, names)
        yield
        for name, written in modes_of(project, names).items():
            wanted = earlier.get(name) or _kept_mode(now.get(name, written), written)
            (project / name).chmod(wanted)
        workspace.forget_bytecode(names)
        if self.staged:
            index = repositories.staged(project, workspace.repositories)
            entries = _to_put_back(self.staged, index, names)
            repositories.stage(project, workspace.repositories, entries)


def differing(before: Mapping[str, object], after: Mapping[str, object]) -> set[str]:
    """Return the names whose value has changed, come or gone."""
    return {name for name in {*before, *after} if before.get(name) != after.get(name)}


def note_changes(
    ledger: Ledger[Value], before: Mapping[str, Value], after: Mapping[str, Value], names: set[str]
) -> None:
    for name in names & differing(before, after):
        old = before.get(name)
        first, latest = ledger.get(name, [old, old])
        # If someone else has set it since the agent last did, theirs is the value to keep.
        ledger[name] = [first if latest == old else old, after.get(name)]


def _to_put_back(
    ledger: Ledger[Value], now: Mapping[str, Value], names: Iterable[str]
) -> dict[str, Value | None]:
    """Return the earlier values of those files that are still as the agent left them."""
    changes = {name: ledger[name] for name in names if name in ledger}
    return {name: old for name, (old, new) in changes.items() if now.get(name) == new}


def modes_of(project: Path, names: Iterable[str]) -> dict[str, int]:
    """Return the permissions of those that are regular files."""
    modes = {}
    for name in filter(file_test(project), names):
        with suppress(OSError):
            mode = (project / name).lstat().st_mode
            if stat.S_ISREG(mode):
                modes[name] = stat.S_IMODE(mode)
    return modes


def _kept_mode(mode: int, written: int) -> int:
    """Return the file's mode, but executable exactly if git wrote it so."""
    if bool(mode & stat.S_IXUSR) == bool(written & stat.S_IXUSR):
        return mode
    return (mode & _READ_WRITE) | (written & _EXECUTE & (mode >> _READ_TO_EXECUTE))


def restore(workspace: Workspace, snapshot: str, names: Collection[str]) -> list[str]:
    """Make these files what they are in the snapshot. Returns those whose place is taken."""
    project = workspace.project
    wanted = set(names).intersection(workspace.entries(snapshot))
    for name in filter(file_test(project), set(names) - wanted):
        (project / name).unlink()
        remove_empty_folders(project, name)
    blocked = sorted(name for name in wanted if not _make_room(project, name))
    writing = join_names(wanted.difference(blocked))
    workspace.git_on(snapshot, "checkout-index", "-z", "--force", "--stdin", stdin=writing)
    return blocked


def remove_empty_folders(project: Path, name: str) -> None:
    with suppress(OSError):
        for folder in Path(name).parents[:-1]:
            (project / folder).rmdir()


def _make_room(project: Path, name: str) -> bool:
    """Return whether the file can be written without removing something that is not the agent's."""
    for folder in (project / parent for parent in Path(name).parents[:-1]):
        if folder.is_symlink() or folder.is_file():
            return False
    path = project / name
    if path.is_symlink() or not path.is_dir():
        return True
    if any(not inner.is_dir() and inner.suffix != ".pyc" for inner in path.rglob("*")):
        return False
    shutil.rmtree(path)
    return True
