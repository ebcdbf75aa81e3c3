"""The lines that the terminal shows for each event."""

from collections.abc import Iterator
from typing import NamedTuple

from crew import events
from crew.models.prompt_text import first_few
from memory_store.guards.diffs import changed_files
from memory_store.lesson import STATUS_WORDS
from reflexion.cli.findings import found_at


class Line(NamedTuple):
    label: str
    style: str
    text: str


def lines_of(event: events.Event) -> Iterator[Line]:
    for describe in (_setting_out, _working, _reviewing, _learning, _researching):
        yield from describe(event)


def _setting_out(event: events.Event) -> Iterator[Line]:
    match event:
        case events.Started():
            if event.continues:
                yield Line("Continues", "cyan", f"run {event.continues}")
            yield Line("Check", "cyan", f"{event.check}  (from {event.check_source})")
            names = set(event.models.values())
            cast = ", ".join(f"{role}: {name}" for role, name in event.models.items())
            yield Line("Model", "cyan", names.pop() if len(names) == 1 else cast)
        case events.Recalled():
            for lesson in event.lessons:
                status = STATUS_WORDS.get(str(lesson["status"]), lesson["status"])
                facts = [lesson["id"], lesson.get("origin"), status, f"by {event.by}"]
                how = ", ".join(str(fact) for fact in facts if fact)
                yield Line("Recalled", "magenta", f"{lesson['rule']}  [{how}]")
            if not event.lessons:
                yield Line("Recalled", "dim", "no lesson applies")
        case events.Planned() if event.steps:
            steps = (f"{number}. {step}" for number, step in enumerate(event.steps, 1))
            yield Line("Plan", "cyan", "\n".join(steps))


def _working(event: events.Event) -> Iterator[Line]:
    match event:
        case events.Noted():
            yield Line("Note", "dim", event.text)
        case events.Used():
            call = f"{event.tool} {event.subject}".strip()
            yield Line("Tool", "dim", call if event.ok else f"{call}  (failed)")
        case events.Edited() if event.diff:
            yield Line("Edited", "cyan", ", ".join(changed_files(event.diff)))
        case events.Refused():
            yield Line("Refused", "yellow", event.reason)
        case events.Stopped():
            yield Line("Stopped", "yellow", f"{event.command}\n{event.rule}  [{event.lesson}]")
        case events.Built():
            yield _build_line(event)
        case events.Retested() if event.ok:
            yield Line("Old tests", "green", f"pass too. Changed: {first_few(event.changed)}")
        case events.Retested():
            yield Line("Old tests", "yellow", event.objection)


def _reviewing(event: events.Event) -> Iterator[Line]:
    if isinstance(event, events.Guarded):
        yield from (Line("Guard", "yellow", found_at(found)) for found in event.findings)
    if isinstance(event, events.Gated):
        style = "green" if event.outcome == "passed" else "yellow"
        yield Line("Check", style, "\n".join([f"{event.command}: {event.outcome}", *event.lines]))
    if not isinstance(event, events.Reviewed):
        return
    for text in event.notes:
        yield Line("Review", "dim", text)
    for found in event.findings:
        yield Line("Review", "yellow", found_at(found))
    if not event.findings:
        yield Line("Review", "green", f"no finding (rules read: {event.rules})")


def _build_line(build: events.Built) -> Line:
    label = f"Build {build.number}" if build.number else "Baseline"
    if build.ok:
        return Line(label, "green", f"passed ({build.counts})" if build.counts else "passed")
    if build.known:
        return Line(label, "yellow", f"fails only as before: {first_few(build.known)}")
    return Line(label, "red", f"failed: {next(iter(build.errors), 'with no output')}")


def _learning(event: events.Event) -> Iterator[Line]:
    match event:
        case events.Reflected():
            yield Line("Halt", "yellow", event.evidence)
            yield Line("Trace", "yellow", event.trace)
            yield Line("Heuristic", "yellow", event.heuristic)
        case events.Refuted():
            yield Line("Dead end", "yellow", event.heuristic)
        case events.Learned():
            yield Line("Learned", "green", f"{event.rule}  [{event.lesson}]")
            if event.guard:
                yield Line("Guard", "green", event.guard)
        case events.Judged():
            yield Line("Outcome", "magenta", f"lesson {event.lesson} {event.outcome}")
        case events.Promoted():
            yield Line("Docs", "green", "\n".join(event.messages))


def _researching(event: events.Event) -> Iterator[Line]:
    match event:
        case events.Searched():
            heading = f"{event.source}, results: {len(event.results)}"
            yield Line("Searched", "cyan", "\n".join([heading, *event.queries]))
        case events.Critiqued():
            label = f"Round {event.round}" if event.round else "Draft"
            yield Line(label, "cyan", f"sources cited: {event.citations}")
            yield Line("Missing", "yellow", event.missing or "nothing")
            if event.superfluous:
                yield Line("To cut", "yellow", event.superfluous)
