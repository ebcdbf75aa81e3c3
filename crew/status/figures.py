"""The one document behind `reflexion status` and the page's "Is it working?"."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any, get_args

from crew.status.logs import Logs
from crew.status.problems import SECTIONS, examined
from crew.status.repeats import Repeat, repeats
from crew.status.summary import Catcher, Summary
from crew.upkeep.proposals import waiting
from memory_store.errors import ReflexionError
from memory_store.lesson import Lesson
from memory_store.storage.audit import Remark
from memory_store.storage.in_use import InUse
from memory_store.storage.inbox import Inbox, Proposal
from memory_store.storage.personal import personal_store
from memory_store.storage.store import Store

ENOUGH_LOGS = 5  # runs and conversations, before a figure of none means anything
PERIODS = 26  # in the chart: days or, if those do not hold every repeat, weeks
WEEK = 7
_TASK_ENDINGS = {"green": "solved", "answered": "answered", "undecided": "undecided"}


def figures(store: Store, logs: Logs) -> dict[str, Any]:
    runs = [run.summary for run in logs.runs_of_clone() if run.summary.worked]
    talks = [talk for talk in logs.conversations() if talk.worked]
    every = sorted([*runs, *talks], key=lambda log: log.at)
    lessons, proposals, inbox = _known(store)
    found = repeats(every, lessons, proposals)
    catches = [catch for log in every for catch in log.caught]
    added = {"conversations": _added(talks), "runs": _added(runs)}
    problems = [one for section in SECTIONS.values() for one in examined(section, store)]
    problems += [Remark(text) for talk in talks[-1:] for text in talk.troubles]
    return {
        "runs": len(runs),
        "conversations": len(talks),
        "since": every[0].at if every else None,
        "note": _too_little(len(every)),
        "lessons": len(lessons),
        "inbox": len(inbox),
        "waiting": [{"id": one.id, "rule": one.rule} for one in inbox],
        "tasks": _tasks(runs),
        "caught": _by_catcher(catch.by for catch in catches),
        "not_fixed": _by_catcher(catch.by for catch in catches if catch.fixed is False),
        "repeats": [_row(repeat, every) for repeat in found],
        "over_time": _over_time(found, every),
        "added_turns": sum(log.added.turns for log in every),
        "added": added,
        "problems": [
            {"message": one.message, "path": one.path, "line": one.line}
            for one in dict.fromkeys(problems)
            if one.problem
        ],
    }


def _known(store: Store) -> tuple[dict[str, Lesson], list[Proposal], list[Proposal]]:
    """Return the lessons that agents get, all proposals, and those that wait."""
    lessons: dict[str, Lesson] = {}
    with suppress(ReflexionError, OSError):  # `doctor` names a damaged personal file
        lessons |= {x.id: x for x in personal_store().lessons() if x.trusted}
    with suppress(ReflexionError, OSError):  # a file that cannot be read is among the problems
        lessons |= {x.id: x for x in InUse(store.project).follow(store.lessons()) if x.active}
        return lessons, Inbox(store.project).proposals(), waiting(store)
    return lessons, [], []


def _too_little(logs: int) -> str:
    if not logs:
        return "Nothing is logged yet. Give a task to the crew, or to an agent that has our hooks."
    if logs < ENOUGH_LOGS:
        return f"Too little data to judge by: that takes {ENOUGH_LOGS} runs or conversations."
    return ""


def _by_catcher(catchers: Iterable[Catcher]) -> dict[str, int]:
    counts = Counter(catchers)
    return {name: counts[name] for name in get_args(Catcher)}


def _added(logs: Sequence[Summary]) -> dict[str, float]:
    return {
        "turns": sum(log.added.turns for log in logs),
        "tokens": sum(log.added.tokens for log in logs),
        "seconds": round(sum(log.added.seconds for log in logs), 1),
    }


def _tasks(runs: Sequence[Summary]) -> dict[str, int]:
    """Count how each task ended. One that `continue` took up ends with that run."""
    outcomes = [run.outcome for run in runs if run.status != "live" and run.mark != "continued"]
    counts = Counter(_TASK_ENDINGS.get(outcome, "unsolved") for outcome in outcomes)
    return {name: counts[name] for name in ("solved", "unsolved", "undecided", "answered")}


def _row(repeat: Repeat, logs: Sequence[Summary]) -> dict[str, object]:
    later = [log for log in logs if log.at >= repeat.taught]
    return {
        "by": repeat.by,
        "text": repeat.text,
        "before": len(repeat.before),
        "since": len(repeat.since) if repeat.has_a_cure else None,
        "too_early": repeat.has_a_cure and not repeat.since and len(later) < ENOUGH_LOGS,
        "lesson": repeat.lesson or None,
        "proposal": repeat.proposal or None,
        "log": repeat.log or None,
    }


def _over_time(found: Sequence[Repeat], logs: Sequence[Summary]) -> dict[str, object]:
    """Count the repeats in each period. The first time that something came is no repeat."""
    series = {
        "before": _days(at for repeat in found for at in repeat.before[1:]),
        "since": _days(at for repeat in found for at in repeat.since),
        "logs": _days(log.at for log in logs),
    }
    today = datetime.now(UTC).date()
    ages = {name: [max((today - day).days, 0) for day in days] for name, days in series.items()}
    oldest = max((age for some in ages.values() for age in some), default=0)
    length = WEEK if oldest >= PERIODS else 1
    counts = {name: Counter(age // length for age in some) for name, some in ages.items()}
    periods = [
        {"from": str(today - timedelta((back + 1) * length - 1))}
        | {name: count[back] for name, count in counts.items()}
        for back in reversed(range(min(max(oldest // length + 1, WEEK), PERIODS)))
    ]
    return {"days": length, "periods": periods}


def _days(times: Iterable[str]) -> list[date]:
    days = []
    for at in times:
        with suppress(ValueError):  # one that was not logged, or was mistyped in a lesson
            days.append(date.fromisoformat(at.partition("T")[0]))
    return days
