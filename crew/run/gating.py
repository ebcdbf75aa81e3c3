"""Before green: the gate. A red check is a failed attempt, and findings get one chance."""

from collections.abc import Iterator
from functools import partial

from crew.events import Event, Gated, Judged, Noted, Reviewed
from crew.gate.checks import Bench
from crew.gate.readings import all_standards
from crew.gate.reviewer import can_review, review
from crew.gate.verdict import Review, Verdict, Work, gate
from crew.learning.outcomes import Outcome, record_outcome
from crew.models.prompts import quote
from crew.run.state import Run
from memory_store.errors import ReflexionError
from memory_store.guards.diffs import read_diff

FINDINGS_SHOWN = 20
_MENDED = Outcome("helped", met_again=True)


def pass_the_gate(run: Run) -> Iterator[Event]:
    """Set `awaits_fix` if the agent is sent back. The gate runs once for each tree."""
    state = run.review
    if state.tree != run.work.tree:
        state.tree = run.work.tree
        yield from _run_gate(run)
    is_first_time = bool(state.latest and state.latest.findings and not state.broken)
    state.awaits_fix = bool(state.failures) or is_first_time
    if state.failures:
        run.failed_attempts += 1
        run.brief.notes += [f"A further check:\n{quote(x.text)}" for x in state.failures]
        state.failures = [one for one in state.failures if one.outcome == "failed"]
    if state.latest and is_first_time:
        state.broken = {finding.id for finding in state.latest.findings}
        findings = state.latest.records()[:FINDINGS_SHOWN]
        run.brief.notes.append(run.roles.prompts.render("mend_findings", findings=findings))
    if state.latest and not state.awaits_fix:
        yield from _settle(run, state.latest)


def _run_gate(run: Run) -> Iterator[Event]:
    state = run.review
    state.trouble = ""
    verdict = _verdict(run)
    state.latest, state.failures = None if state.trouble else verdict.review, verdict.failures
    for check in verdict.checks:
        yield Gated(check.command, check.outcome, list(check.lines), round(check.result.seconds, 2))
        if not (check.is_the_works_fault or check.outcome == "passed"):
            run.warnings.append(check.text)
    if state.trouble:
        yield Noted(state.trouble)
    elif verdict.review.rules:
        yield Reviewed(len(verdict.review.rules), verdict.review.records(), verdict.review.notes)


def _verdict(run: Run) -> Verdict:
    work = run.work
    earlier = partial(run.workspace.contents, work.base, work.files())
    # What a formatter or a generator writes belongs to the work.
    around = partial(work.acting, written=run.sandbox.written)
    return gate(
        Work(read_diff(run.brief.diff), earlier, run.brief.task),
        guards=lambda _: [],  # they have seen each attempt before its build
        checks={one.run: one.when for one in run.settings.checks if one.run != run.check.from_root},
        bench=Bench(lambda: run.workspace, lambda: run.sandbox, run.timeout, around),
        reviewer=partial(_review, run),
    )


def _review(run: Run, work: Work) -> Review:
    if not (run.settings.review and run.options.memory and can_review(run.roles)):
        return Review()
    try:
        standards = all_standards(run.memory, work.changes)
        return (
            review(run.roles, run.memory, run.workspace, standards, work) if standards else Review()
        )
    except ReflexionError as error:  # work that passes its check is not lost to this
        run.review.trouble = f"The work was not reviewed: {error}"
        return Review()


def _settle(run: Run, last: Review) -> Iterator[Judged]:
    """Record that a rule helped if its findings were mended, and missed if one remains."""
    remaining = {finding.id for finding in last.findings}
    for id in sorted(run.review.broken | remaining):
        # The agent may have had reason to leave a line, so that is no new sighting.
        outcome = Outcome("missed", met_again=False) if id in remaining else _MENDED
        if record_outcome(run.memory.store, id, outcome, run.id):  # not for a personal rule
            yield Judged(id, outcome.name)
