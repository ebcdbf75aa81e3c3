"""The agent says that it is done: is the work green, to be retried, or the person's to judge?"""

from collections.abc import Iterator

from crew.events import Event, Retested
from crew.models.prompt_text import first_few
from crew.run.deciding import decide
from crew.run.gating import pass_the_gate
from crew.run.options import Decision
from crew.run.state import Checked, Run

MAKE_THE_CHANGE = "No file has changed, so the task is not done. Make the change."


def without_a_change(run: Run) -> Iterator[Event]:
    """Take the agent's words as the answer to a question. Any other task needs a change.

    Only among the many files of a batch are some expected to be right already.
    """
    assert run.baseline
    brief = run.brief
    is_right_already = run.assignment.subject and run.baseline.ok and not run.agent_is_weak
    if (brief.only_a_question or is_right_already) and brief.last_words:
        run.green = True
    elif run.asked_for_a_change and not run.agent_is_weak:
        needs = "The agent changed nothing. Tell it what to do instead."
        yield from decide(run, Decision(needs, gave_up=True))
    else:
        run.asked_for_a_change = True
        yield run.refuse(MAKE_THE_CHANGE)


def conclude(run: Run, *, agent_knew: bool) -> Iterator[Event]:
    """Judge finished work. With `agent_knew`, it finished with this very result before it."""
    assert run.checked
    checked = run.checked
    if not (checked.build.ok or agent_knew):
        return  # it hears of the failure, and tries again
    if not checked.build.ok and run.agent_is_weak:
        run.failed_attempts += 1
        return
    if not (checked.passed or checked.only_known) or _leaves_its_task_red(run, checked):
        error = checked.build.errors[0]
        needs = f"The agent stopped while the check fails: {error}"
        yield from decide(run, Decision(needs, gave_up=True))
        return
    yield from pass_the_gate(run)
    if run.review.awaits_fix:
        return
    yield from _retest(run, checked)
    open_points = [*_about_known_failures(run, checked), *_about_changed_tests(run)]
    if open_points:
        needs = " ".join(point.needs for point in open_points)
        allowances = tuple(name for point in open_points for name in point.allowances)
        yield from decide(run, Decision(needs, allowances))
    else:
        run.green = True


def _leaves_its_task_red(run: Run, checked: Checked) -> bool:
    """In a batch, a check of the task's own file that is no better is nothing to ask about."""
    subject = run.assignment.subject
    is_its_own = subject and (run.relation == "to fix" or subject in run.check.command)
    return bool(is_its_own) and not (checked.build.ok or run.settings.allow_known_failures)


def _retest(run: Run, checked: Checked) -> Iterator[Retested]:
    """Run the check again with its judges as they were, if any has changed."""
    assert run.baseline
    run.retested = run.original_tests.run(run.baseline.log, checked.result, run.timeout)
    if run.retested:
        yield Retested(run.retested.changed, not run.retested.objection, run.retested.objection)


def _about_known_failures(run: Run, checked: Checked) -> Iterator[Decision]:
    comparison = checked.comparison
    if not comparison or "allow_known_failures" in run.accepted:
        return
    still = f"The check still fails as it did before the work: {first_few(comparison.known)}."
    question = "Is the work to be kept all the same?"
    if comparison.doubt:  # which no setting settles, but only the person's yes
        yield Decision(f"{still} {comparison.doubt} {question}", ("allow_known_failures",))
    elif not run.settings.allow_known_failures:
        yield Decision(f"{still} Nothing new fails. {question}", ("allow_known_failures",))


def _about_changed_tests(run: Run) -> Iterator[Decision]:
    retested = run.retested
    if retested and retested.objection and not run.settings.allow_test_changes:
        needs = f"{retested.objection} Are the changes to {first_few(retested.changed)} meant?"
        yield Decision(needs, ("allow_test_changes",))
