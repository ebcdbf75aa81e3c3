"""What people and builds have had to say more than once, before its lesson and since. Pure."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from crew.status.failures import Failure, repeated_failures
from crew.status.summary import Summary, time_text
from crew.upkeep.other_cures import check_of
from memory_store.lesson import Lesson
from memory_store.logs.failure import same_failure
from memory_store.storage.inbox import Proposal

MINUTE_CHARS = len("2026-12-25T10:00")


@dataclass(frozen=True)
class Repeat:
    by: Literal["person", "build"]
    text: str  # the rule or, of a failure without one, its error
    before: list[str]  # the times. One that was not logged is ""
    since: list[str]
    lesson: str = ""  # the id of the lesson that agents get, if there is one
    proposal: str = ""  # the id under which it waits in the inbox, if it does
    taught: str = ""  # the time from which agents got the lesson
    log: str = ""  # the id of the latest run or conversation that had it
    check: str = ""  # the command that the gate runs in place of a lesson, if there is one

    @property
    def has_a_cure(self) -> bool:
        return bool(self.lesson or self.check)


def repeats(
    logs: Sequence[Summary], lessons: Mapping[str, Lesson], proposals: Sequence[Proposal]
) -> list[Repeat]:
    """`lessons` are those that agents get. What came most often since its lesson is first."""
    found = [*_said(logs, lessons, proposals), *_failed(logs, lessons)]
    found = [one for one in found if len(one.before) + len(one.since) > 1]
    return sorted(found, key=lambda one: (-len(one.since), -len(one.before), one.text))


def _said(
    logs: Sequence[Summary], lessons: Mapping[str, Lesson], proposals: Sequence[Proposal]
) -> Iterator[Repeat]:
    stating: dict[str, list[Summary]] = {}
    for log in logs:
        for id in log.stated:
            stating.setdefault(id, []).append(log)
    by_id = {one.id: one for one in proposals}
    for id in {*by_id, *stating, *(id for id, one in lessons.items() if one.recurrence > 1)}:
        proposal, lesson = by_id.get(id), lessons.get(id)
        times = _times_said(id, proposal, stating.get(id, []))
        waits = id if proposal and proposal.state == "open" else ""
        if lesson:
            taught = _first_heard(proposal) or _taught(lesson, logs)
            before, since = _on_file(lesson)
            # Times are whole seconds. Of several in the one that taught it, only the first did.
            earlier = bisect_left(times, taught) + (taught in times)
            before = times[:earlier] or before  # the file has a copy of that count, for colleagues
            since += times[earlier:]
            latest = stating[id][-1].id if id in stating else ""
            yield Repeat("person", lesson.rule, before, sorted(since), id, waits, taught, latest)
        elif proposal and proposal.source == "check" and (waits or proposal.state == "accepted"):
            yield _of_a_check(proposal, times, logs)
        elif proposal and waits:
            yield Repeat("person", proposal.rule, times, [], proposal=id)


def _of_a_check(proposal: Proposal, times: list[str], logs: Sequence[Summary]) -> Repeat:
    """Once the check is accepted, it counts the logs in which it has sent an agent back."""
    found = Repeat("person" if proposal.said else "build", proposal.rule, times, [])
    if proposal.state == "open":
        return replace(found, proposal=proposal.id)
    command = check_of(proposal).run
    stopped = [log for log in logs if any(catch.subject == command for catch in log.caught)]
    since = [log.at for log in stopped]
    before = times[: bisect_left(times, since[0])] if since else times
    taught, latest = max(before, default=""), stopped[-1].id if stopped else ""
    return replace(found, before=before, since=since, taught=taught, log=latest, check=command)


def _first_heard(proposal: Proposal | None) -> str:
    """A rule that an agent hears is given at once, long before it may reach a file."""
    heard = [one.at for one in proposal.evidence if one.at and not one.thread] if proposal else []
    return time_text(min(heard)) if heard else ""


def _times_said(id: str, proposal: Proposal | None, logs: list[Summary]) -> list[str]:
    """Return one time for each conversation. A hook, an agent and `learn` may all have noted it."""
    times: dict[str, str] = {}
    for one in proposal.evidence if proposal else ():
        if one.thread or (proposal and proposal.source == "heard"):
            at = time_text(one.at) if one.at else ""
            during = (log.id for log in logs if log.at <= at <= (log.ended or ""))
            times.setdefault(next(during, one.thread or one.where), at)
    for log in logs:
        times.setdefault(log.id, log.stated[id])
    return sorted(times.values())


def _on_file(lesson: Lesson) -> tuple[list[str], list[str]]:
    """Return when people wrote it down. What comes from elsewhere brings its count along."""
    seen = [one.at for one in lesson.events if one.name == "seen" and not one.run]
    if lesson.origin or not seen:
        return [], []
    first = seen.count(lesson.created) if "source" in lesson.fields else 1
    times = [f"{at[:MINUTE_CHARS]}:00Z" for at in seen]
    earlier = first if seen[0] == lesson.created else 0
    return times[:earlier], times[earlier:]


def _failed(logs: Sequence[Summary], lessons: Mapping[str, Lesson]) -> Iterator[Repeat]:
    by_id = {log.id: log for log in logs}
    # The errors that one lesson is about are one repeat.
    groups: dict[object, tuple[Failure, Lesson | None, dict[str, str]]] = {}
    for number, failure in enumerate(repeated_failures(logs)):
        lesson = _lesson_about(failure, [by_id[id] for id in failure.met], lessons)
        _, _, met = groups.setdefault(lesson.id if lesson else number, (failure, lesson, {}))
        met |= {id: build.at for id, build in failure.met.items() if id not in met}
    for failure, lesson, met in groups.values():
        # A run that takes up another is the same task.
        met = {id: at for id, at in met.items() if by_id[id].continues not in met}
        times, latest = sorted(met.values()), max(met, key=met.__getitem__)
        if not lesson:
            yield Repeat("build", next(iter(failure.errors), ""), times, [], log=latest)
            continue
        taught = _taught(lesson, logs)
        teacher = lesson.events[0].run if lesson.events else ""
        since = sorted(
            at for id, at in met.items() if at >= taught and teacher not in by_id[id].ids
        )
        before = times[: len(times) - len(since)]
        yield Repeat("build", lesson.rule, before, since, lesson.id, taught=taught, log=latest)


def _lesson_about(
    failure: Failure, logs: list[Summary], lessons: Mapping[str, Lesson]
) -> Lesson | None:
    """Return a lesson of these logs that quotes the failure. One that was learned comes first."""
    ids = [id for log in reversed(logs) for id in log.learned]
    ids += [id for log in reversed(logs) for id in log.recalled]
    known = (lessons[id] for id in dict.fromkeys(ids) if id in lessons)
    return next((x for x in known if x.failure and same_failure(x.failure, failure.errors)), None)


def _taught(lesson: Lesson, logs: Sequence[Summary]) -> str:
    """Return when agents began to get it. Its file has the minute, and the logs may say more."""
    if not lesson.created:
        return ""
    minute = lesson.created[:MINUTE_CHARS]
    known = [log.ended or log.at for log in logs if lesson.id in log.learned]
    known += [log.at for log in logs if lesson.id in log.recalled or lesson.id in log.stated]
    return max(f"{minute}:00Z", min([f"{minute}:59Z", *known]))
