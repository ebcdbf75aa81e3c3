"""An earlier run, as its log and its patch tell it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from crew.journal import read_events, run_folders
from crew.workspace.work import LAST_ATTEMPT_PATCH, UNDO_PATCH, UNDONE_PATCH
from memory_store.files import write_atomic
from memory_store.redact import redact

REJECTION = "rejected.txt"  # in a run's folder, with the person's reason


@dataclass(frozen=True)
class PastRun:
    id: str
    folder: Path
    task: str
    check: str
    status: str  # as in its summary, or "" if it was killed
    reason: str
    plan: list[str]
    relation: Literal["unclear", "to fix", "unrelated"]
    only_a_question: bool
    last_words: str
    needs: str
    allowances: list[str]  # the settings that would settle what it needs
    learned: list[str]
    batch: str  # the id of the batch whose task it was

    @property
    def standing(self) -> bool:
        """Whether its changes are still in the tree, for `undo` to reverse."""
        return (self.folder / UNDO_PATCH).exists()

    @property
    def undone(self) -> bool:
        return (self.folder / UNDONE_PATCH).exists()

    @property
    def saved_work(self) -> bytes:
        """The changes that were taken out of the tree when it ended unsolved."""
        path = self.folder / LAST_ATTEMPT_PATCH
        return path.read_bytes() if path.exists() else b""

    @property
    def diff(self) -> str:
        """Its changes, wherever they are now, without secrets."""
        patch = b"".join(path.read_bytes() for path in self.folder.glob("*.patch"))
        return redact(patch.decode(errors="replace"))

    def mark_rejected(self, reason: str) -> None:
        write_atomic(self.folder / REJECTION, redact(reason))


def past_runs(project: Path) -> Iterator[PastRun]:
    """Yield the project's runs, the latest first. A batch's tasks did not work in its files."""
    runs = map(read_run, reversed(run_folders(project)))
    return (run for run in runs if run and not run.batch)


def read_run(folder: Path) -> PastRun | None:
    latest: dict[Any, dict[str, Any]] = {event.get("event"): event for event in read_events(folder)}
    if "started" not in latest:
        return None
    started, planned, end = (latest.get(kind, {}) for kind in ("started", "planned", "finished"))
    needs = end.get("needs") or ""
    return PastRun(
        id=started["run"],
        folder=folder,
        task=started["task"],
        check=started["check"],
        status=end.get("status", ""),
        reason=end.get("reason", ""),
        plan=planned.get("steps", []),
        relation=planned.get("relation", "unclear"),
        only_a_question=planned.get("only_a_question", False),
        last_words=end.get("message", ""),
        needs=needs,
        allowances=latest.get("decided", {}).get("allowances", []) if needs else [],
        learned=end.get("learned", []),
        batch=started.get("batch", ""),
    )
