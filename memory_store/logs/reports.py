"""Reads which tests failed, and how many ran, from a log of one or more test runners."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from memory_store.logs.failure import strip_ansi
from memory_store.logs.runners import cargo, go, jest, node, pytest, unittest, vitest
from memory_store.logs.runners.results import Failure, Run, line

# Each reader takes its runner's output out of the log, so the ones with looser patterns come last.
_RUNNERS = [pytest, unittest, cargo, go, vitest, node, jest]
_CUT_OFF = line(r"Error: (?:timed out after|printed over) .* was stopped|(?:Killed|Terminated)\b")
# These options leave no trace in the runner's own output.
_FAIL_FAST = re.compile(
    r"-(?:failfast|bail)\b(?![= ](?:0|false))|unittest(?: [^\s;&|]++){0,20}? -[bcv]*f[bcv]*\b"
)


@dataclass(frozen=True)
class Report:
    """The results of all the runs in a log. A count is None where a runner does not give it."""

    failed: frozenset[str]
    passed: int | None
    skipped: int | None
    complete: bool  # each run reached its summary, and each failure that it counts has a name
    stopped_early: bool
    ran: int | None  # without the skipped tests
    summary: str
    exceptions: Mapping[str, str] = field(default_factory=dict, compare=False)  # by failed test
    runs: int = 1
    rest: str = field(default="", compare=False, repr=False)  # what other programs wrote
    failures_by_run: tuple[tuple[Failure, ...], ...] = field(default=(), compare=False, repr=False)


def read_report(log: str) -> Report | None:
    """Return the results in the log, or None if it holds no known runner's."""
    text = plain_text(log)
    runs: list[Run] = []
    for runner in _RUNNERS:
        if any(cue in text for cue in runner.CUES):
            found = list(runner.read(text))
            runs += found
            text = _without(found, text)
    if not runs:
        return None
    exceptions = _numbered(failure for run in runs for failure in run.failures)
    told_to_stop = bool(exceptions) and asks_to_fail_fast(text)
    return Report(
        failed=frozenset(exceptions),
        passed=_total([run.passed for run in runs]),
        skipped=_total([run.skipped for run in runs]),
        complete=all(run.complete for run in runs),
        stopped_early=any(run.stopped_early for run in runs) or told_to_stop or was_cut_off(text),
        ran=_total([run.ran for run in runs]),
        summary=_summary(runs),
        exceptions=exceptions,
        runs=len(runs),
        rest=text,
        failures_by_run=tuple(run.failures for run in runs),
    )


def plain_text(log: str) -> str:
    """Return the log without colours, with a plain line break before and after every line."""
    log = strip_ansi(log).replace("\r\n", "\n").replace("\r", "\n")
    return "\n" + log.removeprefix("\ufeff") + "\n"


def asks_to_fail_fast(commands: str) -> bool:
    """Whether a command, as typed or as make and npm echo it, stops at the first failed test."""
    return bool(_FAIL_FAST.search(commands))


def was_cut_off(text: str) -> bool:
    """Whether the plain text says that the command was killed, as after a timeout."""
    return bool(_CUT_OFF.search(text))


def _without(runs: list[Run], text: str) -> str:
    kept = []
    position = 0
    for run in runs:
        kept.append(text[position : run.start])
        position = run.end
    kept.append(text[position:])
    return "".join(kept)


def _numbered(failures: Iterable[Failure]) -> dict[str, str]:
    """Return each failure's exception by its name. A name that repeats gets "(2)" and so on."""
    seen: Counter[str] = Counter()
    exceptions: dict[str, str] = {}
    for failure in sorted(failures):
        name = failure.name
        while name in exceptions:
            seen[failure.name] += 1
            name = f"{failure.name} ({seen[failure.name] + 1})"
        exceptions[name] = failure.exception
    return exceptions


def _total(counts: list[int | None]) -> int | None:
    if None in counts:
        return None
    return sum(count or 0 for count in counts)


def _summary(runs: list[Run]) -> str:
    counts = {
        "passed": _total([run.passed for run in runs]),
        "failed": sum(run.failed for run in runs),
        "skipped": _total([run.skipped for run in runs]),
    }
    parts = [f"{count} {outcome}" for outcome, count in counts.items() if count]
    if parts:
        return ", ".join(parts)
    if counts["passed"] == 0:
        return "no tests ran"
    return "no failures" if all(run.complete for run in runs) else "no results"
