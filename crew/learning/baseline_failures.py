"""Compares a failed check with the baseline, to tell new failures from known ones."""

import json
import os
import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from crew.learning.complaints import Complaint, complaints_in, tally
from memory_store.logs.builds import BUILD_TOOLS
from memory_store.logs.reports import (
    Report,
    asks_to_fail_fast,
    plain_text,
    read_report,
    was_cut_off,
)
from memory_store.logs.runners.results import line
from memory_store.logs.shell_words import is_setting, launched, steps

# A runner prints this verdict among its own output, and counts no failed test for it.
_LOW_COVERAGE = line(r"FAIL Required test coverage|Jest: .*threshold")
_LOW_COVERAGE_NAME = "the required test coverage"
_GAVE_UP = re.compile(
    r"errors prevented further checking|too many errors|fatal error:|compilation terminated"
    r"|tests? (?:was|were) not run|Segmentation fault|Bail out!"
    r"|error TS1\d{3}:"  # after a syntax error, tsc checks no types
)
# With no runner to catch it, an exception ends the program.
_UNCAUGHT = line(r"Traceback \(most recent|Node\.js v\d|panic: |thread 'main' .*panicked")
_RUNNERS = (*BUILD_TOOLS, "ruff", "cargo", "go")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn")


@dataclass(frozen=True)
class Comparison:
    known: list[str]  # failures that the baseline had too
    new: list[str]
    fixed: list[str]
    doubt: str  # why it cannot be known that nothing new fails, or ""

    @property
    def only_known(self) -> bool:
        return not self.new and not self.doubt


@dataclass(frozen=True)
class _Outcome:
    """A log, parted into the tests that failed and what other programs wrote."""

    report: Report | None
    tests: dict[str, str]  # the exception of each, or ""
    output: str
    complaints: list[Complaint]


def failures_in(log: str) -> list[str]:
    """Return the names of the failed tests, or else the log's decisive lines."""
    outcome = _outcome(log)
    return sorted(outcome.tests) or _texts(outcome.complaints)


def compare(baseline_log: str, log: str, check: str, folder: Path | None = None) -> Comparison:
    """Compare two failed runs of the same check, which ran in `folder`."""
    before, now = _outcome(baseline_log), _outcome(log)
    known, new = _compare_tests(before.tests, now.tests)

    earlier = before.complaints
    if before.report and not (now.report and now.report.complete):
        # A runner that crashed leaves its known failures among the other lines.
        earlier = complaints_in(plain_text(baseline_log), beside_tests=False)
    repeated, added = _matched(now.complaints, earlier)
    known += _texts(repeated)
    new += _texts(added)

    doubt = _doubt_about_run(now) or _doubt_about_reach(before, now)
    fixed = []
    if not doubt:  # a failure that was not reached is not fixed
        _, gone = _matched(before.complaints, now.complaints)
        fixed = sorted(before.tests.keys() - now.tests.keys()) + _texts(gone)
        doubt = _doubt_about_files(now)
    if not (doubt or new):
        doubt = _doubt_about_cause(before, now) or _doubt_about_namesakes(before, now)
    return Comparison(known, new, fixed, doubt or _doubt_about_steps(check, folder))


def _outcome(log: str) -> _Outcome:
    report = read_report(log)
    text = plain_text(log)
    if report is None:
        return _Outcome(None, {}, text, complaints_in(text, beside_tests=False))
    tests = dict(report.exceptions)
    if _LOW_COVERAGE.search(text):
        tests[_LOW_COVERAGE_NAME] = ""
    return _Outcome(report, tests, report.rest, complaints_in(report.rest, beside_tests=True))


def _compare_tests(before: dict[str, str], now: dict[str, str]) -> tuple[list[str], list[str]]:
    """Return the known failures and the new ones. Another type of exception is a new failure."""
    known, new = [], []
    for name, exception in sorted(now.items()):
        if name not in before:
            new.append(name)
        elif exception and before[name] and exception != before[name]:
            new.append(f"{name} (now {exception}, was {before[name]})")
        else:
            known.append(name)
    return known, new


def _matched(
    complaints: list[Complaint], others: list[Complaint]
) -> tuple[list[Complaint], list[Complaint]]:
    """Return the complaints that have a counterpart of their own among the others, and the rest."""
    unused = Counter(other.key for other in others)
    unmoved = {other.text for other in others}
    matched, unmatched = [], []
    # Of two equal complaints, the one on the same line as before is the old one.
    for complaint in sorted(complaints, key=lambda one: one.text not in unmoved):
        if unused[complaint.key]:
            unused[complaint.key] -= 1
            matched.append(complaint)
        else:
            unmatched.append(complaint)
    return matched, unmatched


def _texts(complaints: list[Complaint]) -> list[str]:
    return list(dict.fromkeys(complaint.text for complaint in complaints))


def _doubt_about_run(now: _Outcome) -> str:
    if was_cut_off(now.output):
        return "The check was stopped before it finished."
    if now.report is None:
        if _GAVE_UP.search(now.output) or _UNCAUGHT.search(now.output):
            return "The check stops at its first failure, so what comes after it did not run."
        return ""
    return _doubt_about_tests(now.report, now.output)


def _doubt_about_tests(report: Report, output: str) -> str:
    if report.stopped_early:
        doubt = "The check stops at its first failure, so some tests did not run"
        if "error: test failed, to rerun pass" in output:
            return f"{doubt}; `cargo test --no-fail-fast` runs them all."
        return f"{doubt}."
    if not report.complete:
        return "The tests ended without a summary that names every failure."
    if _GAVE_UP.search(output):
        return "A step of the check gave up before its end."
    return ""


def _doubt_about_reach(before: _Outcome, now: _Outcome) -> str:
    """Return a doubt if less ran now than at the baseline."""
    if before.report is None:
        if now.report is None and tally(before.output) and not tally(now.output):
            return "The check counted its failures at the baseline, and ended without a count now."
        return ""
    if now.report is None:
        return "The tests gave results at the baseline, and gave none now."
    ran, ran_before = now.report.ran, before.report.ran
    if ran is not None and ran_before and ran < ran_before:
        return f"Only {ran} of the baseline's {ran_before} tests ran."
    if now.report.runs < before.report.runs:
        return "Fewer test suites or packages gave results than at the baseline."
    return ""


def _doubt_about_steps(check: str, folder: Path | None) -> str:
    """Return a doubt unless the check is one runner. A log does not show what never ran."""
    if asks_to_fail_fast(check):
        return "The check stops at its first failure, so the tests after it did not run."
    commands = [step.args for step in steps(check) if step.args[0] not in ("cd", "export", "tee")]
    if len(commands) == 1:
        program, *args = launched([word for word in commands[0] if not is_setting(word)]) or [""]
        if os.path.basename(program) in _RUNNERS or commands[0][:2] == ["node", "--test"]:
            return ""
        if program in _PACKAGE_MANAGERS and folder and len(steps(check)) == 1:
            return _doubt_about_steps(_package_script(args, folder), None)
    return "The check is not one test runner, so its later steps may not have run."


def _package_script(args: list[str], folder: Path) -> str:
    """Return the script of package.json that the arguments name, with its "post" script."""
    try:
        [name] = [word for word in args if word not in ("run", "-s", "--silent")]
        scripts = json.loads((folder / "package.json").read_bytes())["scripts"]
        return " && ".join(scripts[key] for key in (name, f"post{name}") if key in scripts)
    except (OSError, ValueError, LookupError, TypeError):
        return ""


def _doubt_about_files(now: _Outcome) -> str:
    runs = now.report.failures_by_run if now.report else ()
    for failure in chain.from_iterable(runs):
        if failure.whole_file:
            return f"A test file fails as a whole, so its tests may not have run: {failure.name}."
    return ""


def _doubt_about_namesakes(before: _Outcome, now: _Outcome) -> str:
    """Return a doubt if a known name fails in another run, such as another workspace's."""
    if not (before.report and now.report) or before.report.runs != now.report.runs:
        return ""
    for earlier, later in zip(
        before.report.failures_by_run, now.report.failures_by_run, strict=True
    ):
        moved = {failure.name for failure in later} - {failure.name for failure in earlier}
        if moved:
            return f"{min(moved)} fails in another suite than before, so it may be another test."
    return ""


def _doubt_about_cause(before: _Outcome, now: _Outcome) -> str:
    """Return a doubt if the failures that were recognised do not account for the result."""
    if not (now.tests or now.complaints):
        return "The check failed without saying what failed."
    if tally(now.output) > tally(before.output):
        return "The check counts more failures than at the baseline."
    return ""
