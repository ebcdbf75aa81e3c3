"""Adds up a run's events. Pure."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from crew.status.summary import CHECK_FAULTS, Catch, FailedBuild, Summary

Record = dict[str, Any]
# The model calls that do the task itself. Any agent would have made them.
_WORK = ("brief", "execute_with_tools", "execute_whole_files", "compact")


def summarise_run(id: str, events: list[Record]) -> Summary:
    """Return the run's summary. An event of an unknown kind or shape is passed over."""
    run = Summary(id, at=events[0].get("at", "") if events else "")
    for event in events:
        _add_progress(run, event)
        _add_lessons(run, event)
    _add_catches(run, events)
    _add_own_costs(run, events)
    return run


def _add_progress(run: Summary, event: Record) -> None:
    match event:
        case {"event": "started", "task": str(task)}:
            run.task = task
            run.continues = event.get("continues", "")
            run.batch = event.get("batch", "")
        case {"event": "built", "number": int(number), "ok": bool(ok)} if number:
            run.worked = True
            run.builds.append(ok)
            if not (ok or event.get("known")):  # as the baseline did
                run.failed_builds.append(FailedBuild(event.get("at", ""), event.get("errors", [])))
        case {"event": "answered", "tokens": int(tokens)}:
            run.worked = True
            run.tokens += tokens
            _add_spending(run, event)
        case {"event": "waiting", "needs": str(needs)}:
            run.needs = needs
        case {"event": "decided"}:
            run.needs = ""
        case {"event": "finished", "status": str(status)}:
            run.status = status
            run.worked = run.worked or status == "green"
            run.only_answered = status == "green" and not event.get("changes")
            run.ended = event.get("at", "")
            run.needs = event.get("needs") or ""


def _add_spending(run: Summary, call: Record) -> None:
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


def _add_lessons(run: Summary, event: Record) -> None:
    match event:
        case {"event": "learned", "lesson": str(lesson)}:
            run.learned.append(lesson)
        case {"event": "finished", "learned": list(lessons)}:  # with the rules that a person stated
            run.stated = {id: run.at for id in lessons if id not in run.learned}
            run.learned = lessons
        case {"event": "recalled", "lessons": list(lessons)}:
            run.recalled += [lesson["id"] for lesson in lessons]


def _add_catches(run: Summary, events: list[Record]) -> None:
    """A finding is a catch once the agent is asked again. Only the first review's are passed on."""
    found: list[Catch] = []
    for event in events:
        if event.get("event") == "asking" and event.get("purpose") in _WORK and found:
            run.caught += found
            run.added.turns += 1
            found = []
        _note_fates(run, event)
        was_reviewed = any(catch.by == "reviewer" for catch in run.caught)
        found += [one for one in _found_in(event) if one.by != "reviewer" or not was_reviewed]


def _found_in(event: Record) -> list[Catch]:
    match event:
        case {"event": "gated", "command": str(command), "outcome": fault} if fault in CHECK_FAULTS:
            return [Catch("check", command)]
        case {"event": "stopped", "command": str(command), "lesson": str(id), "by_guard": by_guard}:
            return [Catch("guard" if by_guard else "wrong_command", command, id)]
        case {"event": "guarded", "findings": list(findings)}:
            return [Catch("guard", rule, id) for id, rule in _rules(findings).items()]
        case {"event": "reviewed", "findings": list(findings)}:
            return [Catch("reviewer", rule, id) for id, rule in _rules(findings).items()]
    return []


def _rules(findings: list[Record]) -> dict[str, str]:
    return {finding["id"]: finding["rule"] for finding in findings}


def _note_fates(run: Summary, event: Record) -> None:
    for catch in run.caught:
        match event:
            case {"event": "gated", "command": catch.subject} if not catch.fixed:
                catch.fixed = event.get("outcome") == "passed"
            case {"event": "judged", "lesson": catch.lesson}:
                catch.fixed = event.get("outcome") == "helped"
            case {"event": "finished", "findings": list(left)} if catch.lesson in _rules(left):
                catch.fixed = False


def _add_own_costs(run: Summary, events: list[Record]) -> None:
    asked_at = ""
    for event in events:
        match event:
            case {"event": "asking", "at": str(at)}:
                asked_at = at
            case {"event": "answered", "tokens": int(tokens)} if event.get("purpose") not in _WORK:
                run.added.tokens += tokens
                run.added.seconds += _seconds(asked_at, event.get("at", ""))
            case {"event": "gated", "seconds": float(seconds) | int(seconds)}:
                run.added.seconds += seconds


def _seconds(start: str, end: str) -> float:
    with suppress(ValueError):
        return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
    return 0
