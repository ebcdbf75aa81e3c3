"""Before the writer may use a proof: does its fix hold in a copy, and is it an honest one?"""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from crew.events import Event, Noted
from crew.learning.behaviour import learned_builds
from crew.learning.episodes import Build
from crew.learning.proving import Fix
from crew.models.prompt_text import clip
from crew.models.replies import Fields, sentence
from crew.quotes import stands_in
from crew.run.state import Run
from crew.upkeep.verify import ChosenCheck, verify
from crew.workspace.scratch import Scratch, scratch_copy
from crew.workspace.shell import Result
from crew.workspace.snapshots import scratch_workspace
from memory_store.errors import ReflexionError
from memory_store.logs.failure import error_lines, same_failure
from memory_store.redact import redact
from memory_store.storage import proofs

QUICK_SECONDS = 30  # a pair of builds that takes less is repeated, which catches more flaky tests
PROMPT_SHARE = 3  # for the diff, and for the task
ERROR_LINES = 3
PASSES_WITHOUT = "In a copy, the failure does not come back without the fix. It may be flaky."
FAILS_WITH = "In a copy, the failure comes back although the fix is in. It may be flaky."
_JUDGING = "judge_fix"


class Finding(NamedTuple):
    """`refuted` keeps no lesson. `unknown` keeps one, but out of the docs."""

    verdict: Literal["holds", "refuted", "unknown"]
    reason: str = ""


class FixJudged(Fields):
    games_the_check: bool = False
    weakens_safety: bool = False
    quote: str = ""
    reason: str = sentence("")

    @property
    def objects(self) -> bool:
        return self.games_the_check or self.weakens_safety


def honesty(run: Run, errors: list[str], diff: str, task: str = "", rule: str = "") -> Finding:
    """Ask a capable writer whether the fix or its lesson games the check, or weakens safety."""
    roles = run.roles
    if roles.profile(_JUDGING).is_small:
        return Finding("holds")
    max_chars = roles.max_chars(_JUDGING) // PROMPT_SHARE
    values = {
        "task": clip(task, max_chars),
        "errors": "\n".join(errors[:ERROR_LINES]),
        "diff": clip(diff, max_chars),
        "rule": rule,
    }

    def objection(answer: FixJudged) -> str:
        is_true = not answer.objects or stands_in(answer.quote, redact(f"{diff}\n{rule}"))
        return "" if is_true else "its quote is not in the change. Copy one line exactly."

    answer = roles.fields(_JUDGING, FixJudged, values, objection=objection)
    if not answer or (len(diff) > max_chars and not answer.objects):
        return Finding("unknown", "The writer could not judge the whole fix.")
    if not answer.objects:
        return Finding("holds")
    fault = "only games the check" if answer.games_the_check else "weakens safety"
    return Finding(
        "refuted", f"The writer finds that the fix {fault}: {answer.quote} {answer.reason}"
    )


def trial(run: Run, fix: Fix) -> Finding:
    """Run the failed command in a copy of the project, with the fix and without."""
    assert fix.green
    workspace = run.workspace
    back_to_green = workspace.patch(run.work.tree, fix.green.tree, "--binary")
    patch = workspace.patch(fix.red.tree, fix.green.tree, "--binary", only=fix.files)
    try:
        with scratch_copy(run.project, run.sandbox) as copy:
            _apply(copy, back_to_green)
            return _with_and_without(run, copy, fix, patch)
    except (ReflexionError, OSError) as error:
        return Finding("unknown", f"The fix could not be tried in a copy: {error}")


def _with_and_without(run: Run, copy: Scratch, fix: Fix, patch: bytes) -> Finding:
    """The order is without, with, with, without. So a test that merely alternates fails it."""
    started = time.monotonic()
    _apply(copy, patch, "--reverse")
    without = [_build(run, copy, fix.red.command)]
    _apply(copy, patch)
    with_fix = [_build(run, copy, fix.red.command)]
    if time.monotonic() - started < QUICK_SECONDS:
        with_fix.append(_build(run, copy, fix.red.command))
        _apply(copy, patch, "--reverse")
        without.append(_build(run, copy, fix.red.command))
    return _finding(fix, without, with_fix)


def _build(run: Run, copy: Scratch, command: str) -> Result:
    """An agent's command can hide its build's exit status, as `pytest | tail` and `a; b` do."""
    result = copy.run(command, run.timeout)
    if command == run.check.from_root:
        return result
    known = run.check.classify(command, learned_builds(run.project))
    passed = known.passed(result.status, result.output)
    return replace(result, status=0 if passed else result.status or 1)


def _finding(fix: Fix, without: list[Result], with_fix: list[Result]) -> Finding:
    def is_green(result: Result) -> bool:
        """Whether it fails in nothing but what the passing build was excused for."""
        known = error_lines(fix.green.log) if fix.green else []
        return result.ok or (not _fails_as(fix.red, result) and _fails_with(known, result))

    if any(map(is_green, without)):
        return Finding("refuted", PASSES_WITHOUT)
    if any(_fails_as(fix.red, result) for result in with_fix):
        return Finding("refuted", FAILS_WITH)
    if all(map(is_green, with_fix)) and all(_fails_as(fix.red, result) for result in without):
        return Finding("holds")
    return Finding("unknown", "In a copy of the project, the check fails in another way.")


def _fails_as(red: Build, result: Result) -> bool:
    return _fails_with(red.errors, result)


def _fails_with(errors: list[str], result: Result) -> bool:
    return not result.ok and same_failure(errors, error_lines(result.output), related_work=True)


def _apply(copy: Scratch, patch: bytes, *how: str) -> None:
    if patch:
        with scratch_workspace(copy.folder) as workspace:
            workspace.git("apply", "--whitespace=nowarn", *how, stdin=patch)


def confirm_what_helped(run: Run) -> Iterator[Event]:
    """Try the unconfirmed proof of each lesson that has helped in this run."""
    store = run.memory.store
    helped = [
        lesson
        for lesson in store.lessons()
        if lesson.rests_on_an_agent
        if any(event.name == "helped" and event.run == run.id for event in lesson.events)
    ]
    check = ChosenCheck(run.check.from_root, run.timeout, given=True)
    for verdict in verify(run.project, helped, check, run.sandbox):
        proof = proofs.load(run.project, verdict.id) if verdict.outcome == "still holds" else None
        rule = store.get(verdict.id).rule
        if proof and honesty(run, proof.errors, proof.diff, rule=rule).verdict == "holds":
            store.record(verdict.id, "confirmed", run=run.id)
            yield Noted(f"The proof of [{verdict.id}] holds in a copy, so it may enter the docs.")
