"""Puts the user's tree back: after a finished run, or after one that was killed."""

import re
from pathlib import Path

from crew.journal import only_run, run_folders, run_id
from crew.workspace.killed import awaits_undo, take_back_killed_run
from crew.workspace.restoring import SideEffects, remove_empty_folders
from crew.workspace.snapshots import Workspace, scratch_workspace, snapshot_store
from crew.workspace.work import UNDO_EFFECTS, UNDO_PATCH, UNDONE_PATCH
from crew.writer.page_patches import reversed_around_block
from crew.writer.promote import refresh_docs
from memory_store.errors import ReflexionError
from memory_store.files import write_atomic
from memory_store.storage.store import Store

_NEXT_FILE = re.compile(rb"(?m)^(?=diff --git )")


def undo(project: Path, folder: Path | None = None) -> str:
    """Reverse a run, by default the latest one left standing. Later edits of the user's stay."""
    with only_run(project):
        if not folder and awaits_undo(snapshot_store(project)):
            return _undo_killed_run(project)
        standing = [run for run in run_folders(project) if (run / UNDO_PATCH).exists()]
        if not standing or (folder and folder not in standing):
            raise ReflexionError("There is no finished run to undo.")
        patch = (folder or standing[-1]) / UNDO_PATCH
        run = run_id(patch.parent)
        with scratch_workspace(project) as workspace:
            try:
                pages = _reverse(workspace, patch)
            except ReflexionError as error:
                raise ReflexionError(
                    f"Run {run} cannot be undone, because its lines have changed since. Nothing "
                    f"was touched. Its patch is {patch}.\n{error}"
                ) from None
        patch.rename(patch.with_name(UNDONE_PATCH))
        doc_changes = refresh_docs(Store(project)) if pages else []
        return "\n".join([f"Undid run {run}. Its lessons are kept.", *doc_changes])


def _reverse(workspace: Workspace, patch: Path) -> list[str]:
    """Take the patch out, wholly or not at all, but for the doc blocks. Returns their pages."""
    effects = SideEffects.read(patch.with_name(UNDO_EFFECTS))
    workspace.files()  # which finds the repositories
    effects.follow_heads(workspace)
    changes = patch.read_bytes()
    names = workspace.names_in(changes)
    pages, others = {}, []
    for name, section in zip(names, _NEXT_FILE.split(changes)[1:], strict=True):
        text = reversed_around_block(workspace, name, section)
        if text is None:
            others.append(section)
        else:
            pages[name] = text
    with effects.reversing(workspace, {*names, *effects.modes, *effects.staged}):
        if others:
            workspace.reverse(b"".join(others))
        for name, text in pages.items():
            _write_page(workspace.project, name, text)
    return list(pages)


def _write_page(project: Path, name: str, text: str) -> None:
    if text:
        write_atomic(project / name, text)
    else:
        (project / name).unlink(missing_ok=True)
        remove_empty_folders(project, name)


def _undo_killed_run(project: Path) -> str:
    taken = take_back_killed_run(project, snapshot_store(project))
    if not taken:  # going on to the run before it would take good work out unasked
        raise ReflexionError(
            "The last run was killed, and none of its edits are in your files. Nothing was "
            "touched. Repeat `reflexion undo` only to reverse a finished run before it."
        )
    done = f"Restored the tree from before a killed run. What had changed is in {taken.patch}."
    return "\n".join([done if taken.patch else "Nothing was taken back.", *taken.warnings])
