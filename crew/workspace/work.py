"""The agent's changes to the tree, told apart from everyone else's."""

import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from crew.workspace import processes, repositories
from crew.workspace.newly_ignored import is_ignore_file, newly_ignored
from crew.workspace.ownership import Action, Ownership
from crew.workspace.restoring import differing, modes_of, note_changes, restore
from crew.workspace.snapshots import Workspace
from memory_store.files import write_atomic
from memory_store.git import GitError

# In a run's folder.
UNDO_PATCH = "undo.patch"
UNDONE_PATCH = "undone.patch"
UNDO_EFFECTS = "undo.json"
LAST_ATTEMPT_PATCH = "last-attempt.patch"
WHOLE_ATTEMPT_PATCH = "whole-attempt.patch"
# In the snapshots' folder.
RECORD = "ownership.json"
DEATH_NOTE = "died"

NAMES_SHOWN = 20

# Asked once a program has ended: the files that it changed, or None if that cannot be told.
Written = Callable[[], set[str] | None]


@dataclass(frozen=True)
class TakenBack:
    patch: Path | None  # all that was taken away
    restored: bool  # else some of the agent's changes are still in the tree
    warnings: list[str] = field(default_factory=list)


class Work:
    """What changes inside `acting` is the agent's. Whatever else changes is not."""

    def __init__(self, workspace: Workspace, record: Ownership | None = None) -> None:
        """Begin with the tree as it is, or go on from the `record` of a killed run."""
        self.workspace = workspace
        self.unread: set[str] = set()  # changed by others since the agent last read them
        if not record:
            start = workspace.snapshot()
            record = Ownership(start, start, start)
            record.effects.heads = repositories.heads(workspace.project, workspace.repositories)
        self._record = record
        self._save_record()

    @property
    def tree(self) -> str:
        """The latest snapshot."""
        return self._record.tree

    @property
    def base(self) -> str:
        """The latest snapshot without the agent's changes."""
        return self._record.base

    @property
    def touched(self) -> set[str]:
        """Every file that the agent has changed at some time."""
        return self._record.touched

    @property
    def unsure(self) -> set[str]:
        """The files that may hold a person's edit beside the agent's."""
        return self._record.unsure

    def look(self) -> None:
        """Take in what a person has changed since the latest snapshot."""
        self.settle(lambda _: False)

    @contextmanager
    def building(self, written: Written = lambda: None) -> Iterator[None]:
        """Around a build. What it writes is not the agent's, and is no person's edit either."""
        self.look()
        try:
            yield
        finally:
            self.settle(lambda _: False, by_person=written() == set())

    @contextmanager
    def acting(
        self,
        names: Collection[str] | None = None,
        *,
        git: bool = False,
        written: Written = lambda: None,
    ) -> Iterator[None]:
        """Count what changes meanwhile as the agent's: these files, else the `written`, else any.

        Staging is the agent's for the files that it changes, and for all if its command runs `git`.
        """
        self.look()
        workspace = self.workspace
        at_risk = workspace.entries(self.tree) if names is None else names
        self._record.action = Action(
            None if names is None else list(names), modes_of(workspace.project, at_risk)
        )
        self._save_record()
        with self._program(written, git=git) if names is None else self._file_tool(set(names)):
            yield

    @contextmanager
    def _file_tool(self, names: set[str]) -> Iterator[None]:
        # A new file is the agent's to take back, even if an ignore rule matches it.
        unignored = [name for name in names if not self.workspace.ignores(name)]
        try:
            yield
        finally:
            self.settle(lambda name: name in names, unignored)

    @contextmanager
    def _program(self, written: Written, *, git: bool) -> Iterator[None]:
        workspace = self.workspace
        started = (workspace.store / RECORD).stat().st_ctime  # by the file system's own clock
        index = repositories.staged(workspace.project, workspace.repositories)
        try:
            with processes.death_noted_in(workspace.store / DEATH_NOTE):
                yield
        finally:
            names = written()
            if names is None:
                after = repositories.staged(workspace.project, workspace.repositories)
                staged = differing(index, after)
                note_changes(self._record.effects.staged, index, after, staged)
                if git:
                    self._record.touched |= staged
            elif self._record.action:
                self._record.action.names = sorted(names)
            hidden = self._hidden_by_the_agent(started)
            if names is None:
                self.settle(lambda _: True, hidden)
            else:
                self.settle(lambda name: name in names, names.intersection(hidden))

    def _hidden_by_the_agent(self, since: float) -> list[str]:
        changed = self.workspace.changed(self.base, self.workspace.snapshot())
        if not any(map(is_ignore_file, changed)):
            return []
        return newly_ignored(self.workspace, self.base, since)

    def settle(
        self,
        is_agents: Callable[[str], bool],
        also: Collection[str] = (),
        *,
        by_person: bool = True,
    ) -> None:
        """Take a snapshot, give each change to its owner, and end the agent's action."""
        record, workspace = self._record, self.workspace
        tree = workspace.snapshot(also)
        changed = set(workspace.changed(record.tree, tree))
        own = set(filter(is_agents, changed))
        record.take_in(workspace, tree, changed - own, by_person=by_person)
        record.touched |= own
        self.unread |= changed - own
        if action := record.action:
            modes = modes_of(workspace.project, own | action.modes.keys())
            # A snapshot does not show every change of mode.
            with_new_mode = set(filter(is_agents, differing(action.modes, modes) & modes.keys()))
            note_changes(record.effects.modes, action.modes, modes, own | with_new_mode)
            record.touched |= with_new_mode
            if action.names is None:
                record.unsure |= own
        record.action = None
        if moved := record.effects.follow_heads(workspace):
            record.left |= moved.intersection(self.files())
        workspace.forget_bytecode(own)
        self._save_record()

    def files(self) -> list[str]:
        """Return the files that differ because of the agent."""
        changed = self.workspace.changed(self.base, self.tree)
        return [name for name in changed if name in self.touched]

    def diff(self) -> str:
        return self.workspace.diff(self.base, self.tree, self.touched)

    def stat(self) -> str:
        """Return the changes as `git diff --stat` prints them."""
        stat = self.workspace.patch(self.base, self.tree, "--stat", only=self.touched)
        return stat.decode(errors="replace").rstrip()

    def apply(self, patch: bytes) -> None:
        """Put an earlier run's work back as the agent's, wholly or not at all."""
        with self.acting(self.workspace.names_in(patch)):
            self.workspace.git("apply", "--whitespace=nowarn", stdin=patch)

    def keep(self, folder: Path) -> Path | None:
        """Leave the work in the tree. Returns the patch in `folder` by which `undo` reverses it."""
        self.look()
        patch = self.save(folder / UNDO_PATCH, self.touched)
        if patch:
            effects = self._record.effects
            for name in effects.staged.keys() - self.touched:
                del effects.staged[name]
            write_atomic(folder / UNDO_EFFECTS, json.dumps(asdict(effects)))
        return patch

    def take_back(self, folder: Path, prefix: str = "") -> TakenBack:
        """Save the work as a patch in `folder`, and take it out of the tree."""
        self.look()
        record = self._record
        going = set(self.files()) - record.left
        patch = self.save(folder / f"{prefix}{LAST_ATTEMPT_PATCH}", going)
        warnings = []
        try:
            with record.effects.reversing(self.workspace, self.touched - record.left):
                record.left.update(restore(self.workspace, self.base, going))
        except GitError as error:
            warnings.append(f"Not all of the agent's changes could be taken back. {error}")
        restored = not (warnings or record.left)
        if unsure := record.unsure & going:
            warnings.append(
                f"These changed while a program ran, and were put back: {listed(unsure)}. If you "
                f"edited one of them meanwhile, your edit is in {patch}."
            )
        if record.shared:
            warnings.append(
                f"The agent's lines that you changed were left as yours: {listed(record.shared)}."
            )
        if record.left:
            warnings.append(self._leave(folder / f"{prefix}{WHOLE_ATTEMPT_PATCH}"))
        return TakenBack(patch, restored, warnings)

    def _leave(self, path: Path) -> str:
        record = self._record
        whole = self.workspace.patch(record.start, self.tree, "--binary", only=self.touched)
        write_atomic(path, whole)
        return (
            "These were left as they are, since HEAD has moved or their place is taken: "
            f"{listed(record.left)}. What changed since the run began is in {path}."
        )

    def save(self, path: Path, names: Collection[str]) -> Path | None:
        """Write the agent's changes to these files as a patch. Returns None if there are none."""
        patch = self.workspace.patch(self.base, self.tree, "--binary", only=names)
        if not patch:
            return None
        write_atomic(path, patch)
        return path

    def close(self) -> None:
        self.workspace.discard()

    def _save_record(self) -> None:
        self._record.save(self.workspace.store / RECORD)


def listed(names: Collection[str]) -> str:
    shown = ", ".join(sorted(names)[:NAMES_SHOWN])
    return f"{shown} and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else shown
