"""Adds up a run's events for the list of runs and the charts. Pure."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class FailedBuild:
    errors: list[str]
    fingerprint: str
    seconds: float
    tokens: int = 0  # spent from here to the next build


@dataclass
class RunSummary:
    id: str
    at: str
    task: str = ""
    status: str = "live"
    ended: str | None = None
    tokens: int = 0
    input_tokens: int = 0  # the cached ones included
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0  # in dollars, or None once a call's price is not known
    builds: list[bool] = field(default_factory=list)  # whether each passed, without the baseline
    failed_builds: list[FailedBuild] = field(default_factory=list)
    # The ids of lessons.
    learned: list[str] = field(default_factory=list)
    reflected: list[str] = field(default_factory=list)
    recalled: list[str] = field(default_factory=list)
    # Counts.
    helped: int = 0
    missed: int = 0
    guarded: int = 0

    def document(self) -> dict[str, Any]:
        """Return the fields that the page receives."""
        document = dict(vars(self))
        del document["failed_builds"]
        if self.ended is None:
            del document["ended"]
        return document


def summarise(id: str, events: list[dict[str, Any]]) -> RunSummary:
    """Return the run's summary. An event of an unknown kind or shape is passed over."""
    run = RunSummary(id, at=events[0].get("at", "") if events else "")
    for event in events:
        _add_progress(run, event)
        _add_lessons(run, event)
    return run


def _add_progress(run: RunSummary, event: dict[str, Any]) -> None:
    match event:
        case {"event": "started", "task": str(task)}:
            run.task = task
        case {"event": "built", "number": int(number), "ok": bool(ok)} if number:
            run.builds.append(ok)
            if not ok:
                run.failed_builds.append(_failed_build(event))
        case {"event": "answered", "tokens": int(tokens)}:
            run.tokens += tokens
            _add_spending(run, event)
            if run.builds and not run.builds[-1]:
                run.failed_builds[-1].tokens += tokens
        case {"event": "finished", "status": str(status)}:
            run.status = status
            run.ended = event.get("at", "")


def _add_spending(run: RunSummary, call: dict[str, Any]) -> None:
    match call:
        case {"input_tokens": int(read), "cached_tokens": int(cached), "output_tokens": int(wrote)}:
            run.input_tokens += read
            run.cached_tokens += cached
            run.output_tokens += wrote
    match call:
        case {"cost": float(cost) | int(cost)} if run.cost is not None:
            run.cost += cost
        case _:
            run.cost = None


def _add_lessons(run: RunSummary, event: dict[str, Any]) -> None:
    match event:
        case {"event": "learned", "lesson": str(lesson)}:
            run.learned.append(lesson)
        case {"event": "finished", "learned": list(lessons)}:  # with the rules that a person stated
            run.learned = lessons
        case {"event": "reflected", "lesson": str(lesson)}:
            run.reflected.append(lesson)
        case {"event": "recalled", "lessons": list(lessons)}:
            run.recalled += [lesson["id"] for lesson in lessons]
        case {"event": "judged", "outcome": "helped"}:
            run.helped += 1
        case {"event": "judged", "outcome": "missed"}:
            run.missed += 1
        case {"event": "guarded"}:
            run.guarded += 1


def _failed_build(event: dict[str, Any]) -> FailedBuild:
    return FailedBuild(
        errors=event.get("errors", []),
        fingerprint=event.get("fingerprint", ""),
        seconds=event.get("seconds", 0),
    )
