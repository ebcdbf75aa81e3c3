"""Runs the check, and weighs each build against the failures that were there before the work."""

import re
from pathlib import Path

from crew.events import Built, Event
from crew.execution.executor import Turn
from crew.learning.baseline_failures import Comparison, compare, failures_in
from crew.learning.behaviour import learned_builds
from crew.learning.episodes import Build
from crew.models.prompt_text import first_few
from crew.run.empty_pass import why_no_test_ran
from crew.run.state import Checked, Run
from crew.workspace.checks import require_started
from crew.workspace.sandbox import require_enough
from crew.workspace.shell import Result
from memory_store.files import write_atomic
from memory_store.logs.error_line import message
from memory_store.logs.failure import error_lines, fingerprint
from memory_store.logs.reports import read_report

COMPARED_LINES = 200
_ADDRESS_OR_TIME = re.compile(r"0x[0-9a-f]+|\d+(?:\.\d+)? ?m?s\b")


def baseline(run: Run) -> Built:
    """Run the check before any work. It does not count as a build."""
    tree = run.work.tree
    result = _run_check(run, 0)
    if not run.settings.allow_known_failures:
        require_enough(run.sandbox, result, "To go on without, pass --allow-known-failures.")
    require_started(run.check.command, result, run.brief.task)
    run.baseline = _record(run, 0, run.check.command, result, tree, ok=result.ok)
    run.checked = Checked(run.baseline, result, None, run.work.tree)
    if not result.ok:
        run.brief.log = run.baseline.log
        run.brief.known = [] if run.agent_is_weak else failures_in(run.baseline.log)
    return _event(run, run.baseline, result, None)


def check(run: Run) -> Built:
    """Run the check on the agent's work."""
    number, tree = len(run.builds) + 1, run.work.tree
    result = _run_check(run, number)
    if result.ok and run.baseline:
        result = _unless_no_test_ran(run, run.baseline, result)
    comparison = _comparison(run, run.check.command, result)
    ok = result.ok or _is_no_concern(run, comparison, result.output)
    build = _record(run, number, run.check.command, result, tree, ok=ok)
    run.builds.append(build)
    run.checked = Checked(build, result, comparison, run.work.tree)
    run.stale = False
    if not ok:
        run.failed_attempts += 1
    return _event(run, build, result, comparison)


def after_command(run: Run, turn: Turn) -> list[Event]:
    """Count the agent's own command if it was a build. It does not count toward the cap."""
    assert turn.result
    command, result = run.check.classify(turn.command, learned_builds(run.project)), turn.result
    if not (command.parts or command.only_looks):
        run.stale = True
    passed = command.passed(result.status, result.output)
    if not command.parts or passed is None:
        return []
    edited = run.collect_edits()
    number = len(run.builds) + 1
    result = Result(0 if passed else result.status or 1, result.output, result.seconds)
    write_atomic(_log_path(run, number), result.output)
    comparison = _comparison(run, turn.command, result)
    ok = passed or _is_no_concern(run, comparison, result.output, narrow=True)
    build = _record(run, number, turn.command, result, run.work.tree, ok=ok)
    run.builds.append(build)
    return [*edited, _event(run, build, result, comparison)]


def tell_result(run: Run, *, again: bool) -> None:
    """Put the result of the latest check into the brief."""
    assert run.checked
    brief, checked = run.brief, run.checked
    brief.log = "" if checked.build.ok else checked.build.log
    if again:
        brief.notes.append("No file has changed since the check last ran, so it was not run again.")
        run.commands.mind_edits()
        run.commands.saw(run.check.command, checked.result)  # it may replace one that has failed
    if checked.passed:
        counts = _counts(checked.build.log)
        brief.notes.append(f"The check passes ({counts})." if counts else "The check passes.")
    elif checked.comparison and checked.build.ok:
        known = first_few(checked.comparison.known)
        brief.notes.append(f"Nothing new fails. What fails did so before your change too: {known}")
    elif checked.comparison and checked.comparison.new and brief.known:
        brief.notes.append(f"New since your change: {first_few(checked.comparison.new)}")


def _run_check(run: Run, number: int) -> Result:
    with run.work.building(run.sandbox.written):
        run.commands.mind_edits()
        log = _log_path(run, number)
        result = run.sandbox.run(run.workspace, run.check.command, run.check.cwd, run.timeout, log)
    run.commands.saw(run.check.command, result)
    run.roles.budget.seconds_left()  # which raises if the time is up
    return result


def _unless_no_test_ran(run: Run, before: Build, result: Result) -> Result:
    why = why_no_test_ran(run, before.log, result.output)
    if not why:
        return result
    error = f"Error: the check exited with status 0, but its tests did not run: {why}"
    return Result(1, f"{result.output}\n{error}\n", result.seconds)


def _comparison(run: Run, command: str, result: Result) -> Comparison | None:
    if result.ok or not run.baseline or run.baseline.ok:
        return None
    return compare(run.baseline.log, result.output, command, run.check.cwd)


def _is_no_concern(
    run: Run, comparison: Comparison | None, log: str, *, narrow: bool = False
) -> bool:
    """Whether the build fails only as the baseline did, and the task is not to mend that.

    A known test that now fails with other words has been reached by the work, and so counts.
    """
    if not (comparison and run.baseline) or comparison.new or run.relation == "to fix":
        return False
    if not says_nothing_new(log, run.baseline):
        return False
    allowed = run.settings.allow_known_failures or narrow  # which decides nothing but a halt
    return allowed or run.relation == "unrelated" or bool(comparison.fixed)


def says_nothing_new(log: str, baseline: Build) -> bool:
    """Whether the baseline failed, and had each of the log's errors in the same words."""
    return not baseline.ok and _messages(log) <= _messages(baseline.log)


def _messages(log: str) -> set[str]:
    lines = error_lines(log, COMPARED_LINES)
    return {_ADDRESS_OR_TIME.sub("", message(line)) for line in lines}


def _record(run: Run, number: int, command: str, result: Result, tree: str, *, ok: bool) -> Build:
    log = result.output
    if not (result.ok or log.strip()):
        log = f"Error: the check exited with status {result.status} and printed nothing."
    return Build(
        id=str(number),
        command=run.check.as_from_root(command),
        parts=run.check.classify(command, learned_builds(run.project)).parts,
        ok=ok,
        errors=[] if ok else error_lines(log),
        log=log,
        tree=tree,
    )


def _event(run: Run, build: Build, result: Result, comparison: Comparison | None) -> Built:
    number = int(build.id)
    errors = [] if result.ok else build.errors or error_lines(build.log)
    return Built(
        number,
        result.ok,
        errors,
        fingerprint(errors) if errors else "",
        round(result.seconds, 2),
        str(_log_path(run, number)),
        command="" if build.command == run.check.from_root else build.command,
        counts=_counts(build.log),
        known=comparison.known if comparison and build.ok else [],
    )


def _counts(log: str) -> str:
    report = read_report(log)
    return report.summary if report else ""


def _log_path(run: Run, number: int) -> Path:
    return run.journal.folder / f"build-{number}.log"
