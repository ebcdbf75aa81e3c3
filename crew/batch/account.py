"""Where a batch stands, for the terminal, `--json` and the page."""

import time
from typing import Any

from crew.batch.ledger import Ledger, Progress
from memory_store.redact import redact


def account(ledger: Ledger) -> dict[str, Any]:
    return totals(ledger) | {"tasks": [row(ledger, task) for task in ledger.tasks]}


def totals(ledger: Ledger) -> dict[str, Any]:
    first_builds = [task.builds[0] for task in ledger.tasks if task.builds]
    return {
        "batch": ledger.plan.id,
        "branch": ledger.plan.branch,
        "stopped": ledger.stop.reason if ledger.stop else None,
        "counts": {
            status: len(ledger.having(status))
            for status in ("green", "decision", "unsolved", "working", "waiting")
        },
        "first_build": {"passed": sum(first_builds), "of": len(first_builds)},
        "learned": [{"id": id, "rule": rule} for id, rule in ledger.learned.items()],
        "docs": ledger.docs or [],
        "notes": ledger.notes,
        "requests": ledger.requests,
        "tokens": ledger.tokens,
        "cost": None if ledger.unpriced else ledger.known_cost,
        "seconds_left": _seconds_left(ledger),
    }


def row(ledger: Ledger, progress: Progress) -> dict[str, Any]:
    task = ledger.task_of(progress)
    return {
        "number": progress.number,
        "task": redact(task.text),
        "file": task.subject or None,
        "status": progress.status,
        "run": progress.run or None,
        "commit": (progress.status == "green" and progress.commit) or None,
        "builds": progress.builds,
        "reason": progress.reason,
        "errors": progress.errors,
        "warnings": progress.warnings,
    }


def _seconds_left(ledger: Ledger) -> int | None:
    """Go by the pace so far, once every worker has ended a task."""
    if len(ledger.ended) < ledger.jobs or ledger.stop:
        return None
    pace = (time.time() - ledger.started_at) / len(ledger.ended)
    return round(pace * len(ledger.having("waiting", "working")))
