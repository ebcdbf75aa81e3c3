"""Before green: the reviewer reads the diff, and the agent gets one chance to mend it."""

from collections.abc import Iterator

from crew.events import Event, Judged, Noted, Reviewed
from crew.learning.outcomes import Outcome, record_outcome
from crew.review.readings import rules_for
from crew.review.reviewer import Review, can_review, review
from crew.run.state import Run
from memory_store.errors import ReflexionError
from memory_store.guards.diffs import read_diff

FINDINGS_SHOWN = 20
_MENDED = Outcome("helped", met_again=True)


def review_work(run: Run) -> Iterator[Event]:
    """Review the work, once for each tree. The first findings set `awaits_fix`."""
    state = run.review
    state.awaits_fix = False
    if not (run.settings.review and run.options.memory and can_review(run.roles)):
        return
    if state.tree != run.work.tree:
        state.tree = run.work.tree
        yield from _ask(run)
    if not state.latest:
        return
    if state.latest.findings and not state.broken:
        state.broken = {finding.id for finding in state.latest.findings}
        state.awaits_fix = True
        findings = state.latest.records()[:FINDINGS_SHOWN]
        run.brief.notes.append(run.roles.prompts.render("mend_findings", findings=findings))
    else:
        yield from _settle(run, state.latest)


def _ask(run: Run) -> Iterator[Event]:
    state = run.review
    state.latest = None
    state.trouble = ""
    try:
        changes = read_diff(run.brief.diff)
        if not rules_for(run.memory, changes):
            state.latest = Review()
            return
        state.latest = review(run.roles, run.memory, changes)
    except ReflexionError as error:  # work that passes its check is not lost to this
        state.trouble = f"The work was not reviewed: {error}"
        yield Noted(state.trouble)
    else:
        yield Reviewed(len(state.latest.rules), state.latest.records(), state.latest.notes)


def _settle(run: Run, last: Review) -> Iterator[Judged]:
    """Record that a rule helped if its findings were mended, and missed if one remains."""
    remaining = {finding.id for finding in last.findings}
    for id in sorted(run.review.broken | remaining):
        # The agent may have had reason to leave a line, so that is no new sighting.
        outcome = Outcome("missed", met_again=False) if id in remaining else _MENDED
        if record_outcome(run.memory.store, id, outcome, run.id):  # not for a personal rule
            yield Judged(id, outcome.name)
