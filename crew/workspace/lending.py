"""Lends the project's files to a program in a copy, and brings its changes back."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from crew.workspace.copying import remove_folder
from crew.workspace.ownership import carried_over
from crew.workspace.restoring import SideEffects, restore
from crew.workspace.secret_files import is_protected
from crew.workspace.snapshots import Workspace
from crew.workspace.work import Work
from memory_store.files import write_atomic

# In the snapshots' folder.
_RECORD = "loan.json"
_COPY_STORE = "copy"


@dataclass(frozen=True)
class LeftOut:
    """The files whose change in the copy did not come back, or only in part."""

    clashed: list[str]  # a person changed the same lines meanwhile
    protected: list[str]


class Loan:
    """A copy somewhere below the temporary folder `holder`.

    It is on record in the run's `store`, so that the copy of a killed run is found and removed.
    """

    def __init__(self, store: Path, holder: Path, folder: str = "", lent: str = "") -> None:
        self._store = store
        self._holder = holder
        self._folder = Path(folder or holder)
        self._set_lent(lent)

    @classmethod
    def on_record(cls, store: Path) -> Self | None:
        if not (store / _RECORD).exists():
            return None
        holder, folder, lent = json.loads((store / _RECORD).read_bytes())
        return cls(store, Path(holder), folder, lent)

    def lend(self, work: Work, folder: Path) -> None:
        """Make the files of the copy in `folder` what the project's are now."""
        self._folder = folder
        work.look()
        copy = self._copy()
        _write(copy, work.tree, copy.changed(copy.snapshot(), work.tree))
        self._set_lent(copy.snapshot(also=copy.entries(work.tree)))

    def bring_back(self, work: Work) -> LeftOut:
        """Make what has changed in the copy the agent's changes. A person's lines win."""
        if not self._lent:
            return LeftOut([], [])
        workspace = work.workspace
        returned = self._returned()
        changed = workspace.changed(self._lent, returned)
        names = [name for name in changed if not (is_protected(name) or workspace.ignores(name))]
        with work.acting(names):
            versions = returned, self._lent, work.tree
            entries, clashed = carried_over(workspace, versions, names, editor_wins=True)
            merged = workspace.with_entries(work.tree, entries)
            writing = entries.keys() & set(workspace.changed(work.tree, merged))
            blocked = _write(workspace, merged, writing)
        self._set_lent("")
        return LeftOut(sorted({*clashed, *blocked}), list(filter(is_protected, changed)))

    def unreturned_patch(self) -> bytes:
        """Return the changes that are only in the copy."""
        if not (self._lent and self._folder.is_dir()):
            return b""
        return self._copy().patch(self._lent, self._returned(), "--binary")

    def close(self) -> None:
        if not self._holder.is_symlink():  # long after a kill, anyone may have taken its name
            remove_folder(self._holder)
        (self._store / _RECORD).unlink(missing_ok=True)

    def _returned(self) -> str:
        """Return the copy's snapshot. A copy that is gone has deleted nothing of the project's."""
        if not self._folder.is_dir():
            return self._lent
        copy = self._copy()
        # Git would miss a same-size edit that keeps the file's time, in the second of the copying.
        copy.git("read-tree", self._lent)
        return copy.snapshot()

    def _copy(self) -> Workspace:
        """Its snapshots share their objects with the project's, so either can read the other's."""
        store = self._store / _COPY_STORE
        if not store.exists():
            store.mkdir()
            (store / "objects").symlink_to("../objects")
        (store / "index.lock").unlink(missing_ok=True)  # of a snapshot that was broken off
        return Workspace(self._folder, store)

    def _set_lent(self, snapshot: str) -> None:
        self._lent = snapshot  # as the program got it, or "" while nothing is to come back
        record = [str(self._holder), str(self._folder), snapshot]
        write_atomic(self._store / _RECORD, json.dumps(record))


def _write(workspace: Workspace, snapshot: str, names: Collection[str]) -> list[str]:
    """As `restore`, but the files keep their permissions."""
    with SideEffects().reversing(workspace, names):
        return restore(workspace, snapshot, names)
