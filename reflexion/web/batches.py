"""The batches as the page shows them."""

from datetime import UTC, datetime
from pathlib import Path
from threading import Lock
from typing import Any

from crew.batch.account import row, totals
from crew.batch.ledger import PARKED, Ledger, batch_folders
from memory_store.errors import ReflexionError

MAX_BATCHES = 20
MAX_ROWS = 500


class Batches:
    def __init__(self, project: Path) -> None:
        self._project = project
        self._ledgers: dict[Path, Ledger] = {}
        self._lock = Lock()

    def token(self) -> str:
        """Return a text that changes whenever a batch does."""
        with self._lock:
            return " ".join(f"{one.size}{one.is_running()}" for one in self._latest())

    def working(self) -> set[str]:
        """Return the ids of the runs that are at work."""
        with self._lock:
            running = filter(Ledger.is_running, self._latest())
            return {task.run for ledger in running for task in ledger.having("working")}

    def listing(self) -> list[dict[str, Any]]:
        with self._lock:
            return [_summary(ledger) for ledger in self._latest()]

    def describe(self, id: str) -> dict[str, Any]:
        """Of a long list, what waits for the person and what is at work come first."""
        with self._lock:
            ledger = next((one for one in self._latest() if one.plan.id == id), None)
            if not ledger:
                raise ReflexionError("There is no such batch here. Old ones are removed.")
            tasks = sorted(ledger.tasks, key=lambda task: task.status not in (*PARKED, "working"))
            return _summary(ledger) | {"tasks": [row(ledger, task) for task in tasks[:MAX_ROWS]]}

    def _latest(self) -> list[Ledger]:
        folders = batch_folders(self._project)[-MAX_BATCHES:]
        self._ledgers = {folder: self._ledgers.get(folder) or Ledger(folder) for folder in folders}
        for ledger in self._ledgers.values():
            ledger.refresh()
        return list(self._ledgers.values())


def _summary(ledger: Ledger) -> dict[str, Any]:
    at = datetime.fromtimestamp(ledger.started_at, UTC)
    return totals(ledger) | {"at": f"{at:%Y-%m-%dT%H:%M:%SZ}", "live": ledger.is_running()}
