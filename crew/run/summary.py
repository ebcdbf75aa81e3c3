"""The closing account of a run, drawn from its state and its events."""

from collections.abc import Iterable
from typing import Any

from crew import events
from crew.run.state import Run
from crew.workspace.judges import adds_test

UNPROVEN_TASK = (
    "The check was green before the run and no test was added, so it does not prove the task. "
    "Review the diff."
)
FAILED_IN_SANDBOX = (
    "If the check passes outside the sandbox, it needs --allow-network, --allow-write PATH, or a "
    "variable that was withheld as a secret."
)
ASSERTIONS_SHOWN = 10


def summarise(run: Run, status: events.RunStatus, reason: str, needs: str) -> events.Finished:
    """Return the account, while the work is still in the tree. The caller adds its patch."""
    log, budget = run.journal.events, run.roles.budget
    recalled = [str(hit["id"]) for e in log if isinstance(e, events.Recalled) for hit in e.lessons]
    proven = [e.lesson for e in log if isinstance(e, events.Learned)]
    comparison = run.checked.comparison if run.checked else None
    review = run.review.latest if run.review.tree == run.work.tree else None
    return events.Finished(
        run=run.id,
        status=status,
        reason=reason,
        builds=len(run.builds),
        reflections=len(run.reflections),
        recalled=list(dict.fromkeys(recalled)),
        learned=list(dict.fromkeys([*run.stated_rules, *proven])),
        promoted=[id for e in log if isinstance(e, events.Promoted) for id in e.lessons],
        tokens=budget.tokens,
        attempts=_attempts(log),
        changes=run.work.stat(),
        warnings=_warnings(run),
        log=str(run.journal.path),
        message=run.brief.last_words,
        needs=needs or None,
        changed_tests=run.retested.changed if run.retested else [],
        known_failures=comparison.known if comparison else [],
        input_tokens=budget.usage.input,
        cached_tokens=budget.usage.cached,
        output_tokens=budget.usage.output,
        cost=budget.cost,
        findings=review.records() if review else [],
        sandbox=run.sandbox.name,
    )


def _warnings(run: Run) -> list[str]:
    warnings = list(run.warnings)
    diff, retested = run.brief.diff, run.retested
    objection = retested.objection if retested else ""
    green_before = run.baseline and run.baseline.ok
    if run.green and objection:
        warnings.append(objection)
    elif run.green and diff and green_before and not adds_test(diff):
        warnings.append(UNPROVEN_TASK)
    if run.sandbox.name and run.checked and run.checked.only_known and run.relation != "to fix":
        warnings.append(FAILED_IN_SANDBOX)
    if run.review.trouble:
        warnings.append(run.review.trouble)
    lost = retested.lost_assertions if retested else []
    warnings += [f"An assertion went: {line}" for line in lost[:ASSERTIONS_SHOWN]]
    if len(lost) > ASSERTIONS_SHOWN:
        warnings.append(f"So did {len(lost) - ASSERTIONS_SHOWN} more.")
    return warnings


def _attempts(log: Iterable[events.Event]) -> list[dict[str, Any]]:
    attempts: list[dict[str, Any]] = []
    edited = True
    for event in log:
        match event:
            case events.Edited():
                edited = bool(event.diff)
                attempts.append(
                    {"build": None, "ok": False, "errors": [], "guards": [], "heuristic": ""}
                )
            case events.Built() if attempts:
                attempts[-1] |= {"build": event.number, "ok": event.ok, "errors": event.errors}
            case events.Guarded():
                attempts[-1]["guards"] = list(dict.fromkeys(f["id"] for f in event.findings))
            case events.Reflected():
                attempts[-1]["heuristic"] = event.heuristic
    # Finishing right after a build, with no further edit, is not another attempt.
    if len(attempts) > 1 and not edited and attempts[-1]["build"] is None:
        attempts.pop()
    return attempts
