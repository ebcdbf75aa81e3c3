"""Where a run's work is now, and what can still be done with it.

`undo` and `continue` take the latest run. So they are named only for the run that they would take.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from crew.journal import FOLDER_TIME
from crew.status.logs import LoggedRun
from crew.status.summary import NOT_STARTED
from crew.upkeep.past_runs import REJECTION
from crew.workspace.killed import awaits_undo
from crew.workspace.snapshots import snapshot_store
from crew.workspace.work import LAST_ATTEMPT_PATCH, UNDO_PATCH, UNDONE_PATCH, WHOLE_ATTEMPT_PATCH
from memory_store.notation.code_spans import code_span
from memory_store.root import MEMORY_DIR


def aftermath(project: Path, run: LoggedRun, later: Sequence[LoggedRun]) -> list[str]:
    """Return what holds now of a run, as sentences. `later` are the runs since."""
    status = run.summary.status
    if status == "live" or run.summary.batch:  # whose own page says what holds now
        return []
    later = [one for one in later if not one.summary.batch]
    lines = []
    if run.has(REJECTION):
        reason = (run.folder / REJECTION).read_text(encoding="utf-8", errors="replace")
        lines.append(f"You rejected this run: {reason}")
    if status == "killed":
        lines += _killed(project, run, later)
    elif status == "green":
        lines += _green(project, run, later)
    else:
        lines += _not_solved(run, later)
    heirs = [one.summary.id for one in later if one.summary.continues == run.summary.id]
    lines += [f"Run {id} went on from here." for id in heirs]
    if not run.summary.worked:
        lines.append("It ended before any model had answered, so it is not counted in the figures.")
    return lines


def _killed(project: Path, run: LoggedRun, later: Sequence[LoggedRun]) -> Iterator[str]:
    yield "This run was killed before it finished."
    if not later and awaits_undo(snapshot_store(project)):
        yield (
            "Any edits that it made are still in your files. `reflexion continue` takes them up, "
            "and `reflexion undo` takes them out."
        )
        return
    patches = _saved_after_kill(project, run, later)
    if not patches:
        yield "No edit of its own is on record. `git status` shows what has changed in your files."
    for patch in patches:
        if patch.name.endswith(LAST_ATTEMPT_PATCH):
            yield f"Its edits were taken out of your files, and are saved: {_path(patch)}"
        else:
            yield f"The next run began with its edits still in your files. They are: {_path(patch)}"


def _saved_after_kill(project: Path, run: LoggedRun, later: Sequence[LoggedRun]) -> list[Path]:
    """Return its patches. They bear no run's id, but are written before the next run starts."""
    return [
        patch
        for patch in (project / MEMORY_DIR).glob(".local/killed-*.patch")
        if not patch.name.endswith(WHOLE_ATTEMPT_PATCH)
        if _began_before(run, patch) and not (later and _began_before(later[0], patch))
    ]


def _began_before(run: LoggedRun, patch: Path) -> bool:
    written = datetime.fromtimestamp(patch.stat().st_mtime, UTC)
    return run.folder.name < f"{written:{FOLDER_TIME}}"


def _green(project: Path, run: LoggedRun, later: Sequence[LoggedRun]) -> Iterator[str]:
    if run.has(UNDONE_PATCH):
        patch = _path(run.folder / UNDONE_PATCH)
        yield f"It was undone, and its lessons are kept. Its work is saved: {patch}"
    elif not run.has(UNDO_PATCH):
        return
    elif awaits_undo(snapshot_store(project)) or any(one.has(UNDO_PATCH) for one in later):
        patch = _path(run.folder / UNDO_PATCH)
        yield f"A later run would have to be undone before this one. Its changes are: {patch}"
    else:
        yield "The run committed nothing. `reflexion undo` reverses it."


def _not_solved(run: LoggedRun, later: Sequence[LoggedRun]) -> Iterator[str]:
    if run.has(LAST_ATTEMPT_PATCH):
        yield f"Its work is saved: {_path(run.folder / LAST_ATTEMPT_PATCH)}"
    if later or run.summary.outcome == NOT_STARTED:
        return
    if run.summary.needs:
        yield 'To answer: `reflexion continue "yes"`, or say what to do instead.'
    else:
        yield "To go on from here: `reflexion continue`"


def _path(path: Path) -> str:
    return code_span(str(path))
