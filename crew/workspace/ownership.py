"""The record of whose each change is, and how someone else's changes enter it."""

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from crew.workspace.line_merge import carry_over
from crew.workspace.restoring import SideEffects
from crew.workspace.snapshots import Entry, Workspace
from memory_store.files import write_atomic

_LINK_MODE = "120000"
_SETS = ("touched", "unsure", "shared", "left")


@dataclass
class Action:
    """One of the agent's, while it lasts."""

    names: list[str] | None  # the files that it may change, or None for a program, which may any
    modes: dict[str, int]  # before it


@dataclass
class Ownership:
    """It is saved after every step, so that a killed run can be taken back too."""

    start: str  # the first snapshot
    tree: str  # the latest
    base: str  # the latest without the agent's changes
    touched: set[str] = field(default_factory=set)  # every file that the agent has ever changed
    unsure: set[str] = field(default_factory=set)  # may hold a person's edit beside the agent's
    shared: set[str] = field(default_factory=set)  # a person took over lines of the agent's
    left: set[str] = field(default_factory=set)  # must not be written back
    effects: SideEffects = field(default_factory=SideEffects)
    action: Action | None = None

    def save(self, path: Path) -> None:
        write_atomic(path, json.dumps(asdict(self), default=sorted))

    @classmethod
    def read(cls, path: Path) -> Self:
        saved = json.loads(path.read_bytes())
        saved |= {name: set(saved[name]) for name in _SETS}
        saved["effects"] = SideEffects(**saved["effects"])
        saved["action"] = saved["action"] and Action(**saved["action"])
        return cls(**saved)

    def take_in(
        self, workspace: Workspace, tree: str, others: Collection[str], *, by_person: bool
    ) -> None:
        """Move on to the snapshot `tree`, in which the files `others` were not the agent's doing.

        A person's edit wins the lines that it touches. A build may only have reformatted the
        agent's lines, so those stay the agent's.
        """
        if others:
            versions = self.base, self.tree, tree
            entries, clashes = carried_over(workspace, versions, others, editor_wins=by_person)
            (self.shared if by_person else self.unsure).update(clashes)
            base = workspace.with_entries(self.base, entries)
            # A file and a folder of the same name cannot both be there.
            self.left |= set(workspace.changed(self.base, base)) - entries.keys()
            self.base = base
        self.tree = tree


def carried_over(
    workspace: Workspace,
    snapshots: tuple[str, str, str],
    names: Collection[str],
    *,
    editor_wins: bool,
) -> tuple[dict[str, Entry | None], set[str]]:
    """Return these files as in the first snapshot, with the edit from the second to the third.

    Also returns the files in which that edit clashed.
    """
    targets, origins, edits = map(workspace.entries, snapshots)
    entries: dict[str, Entry | None] = {}
    clashes = set()
    for name in names:
        target, origin, edited = targets.get(name), origins.get(name), edits.get(name)
        if target in (origin, edited):
            entries[name] = edited
        elif edited == origin:
            entries[name] = target
        elif target and origin and edited and _are_text(workspace, target, origin, edited):
            versions = (_content(workspace, entry) for entry in (target, origin, edited))
            merged = carry_over(*versions, editor_wins=editor_wins)
            blob = workspace.git("hash-object", "-w", "--stdin", stdin=merged.content)
            mode = target.mode if edited.mode == origin.mode else edited.mode
            entries[name] = Entry(mode, blob.decode().strip())
            if merged.clashed:
                clashes.add(name)
        else:
            clashes.add(name)
            if editor_wins:
                entries[name] = edited
    return entries, clashes


def _content(workspace: Workspace, entry: Entry) -> bytes:
    return workspace.git("cat-file", "blob", entry.blob)


def _are_text(workspace: Workspace, *entries: Entry) -> bool:
    return not any(e.mode == _LINK_MODE or b"\0" in _content(workspace, e) for e in entries)
