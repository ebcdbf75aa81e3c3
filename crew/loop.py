"""The run loop: the whole policy, from the baseline to the docs."""

from collections.abc import Iterator

from crew.events import Event, Noted
from crew.execution.executor import Executor, Turn
from crew.models.budget import CapReached
from crew.run import building, concluding, resuming
from crew.run.confirming import confirm_what_helped
from crew.run.deciding import decide
from crew.run.distil import learn_after_halt, learn_without_halt
from crew.run.halt import halt, halt_is_due
from crew.run.lessons_in_play import LessonsInPlay
from crew.run.listening import listen
from crew.run.one_failure import fix_without_halt
from crew.run.options import Decision
from crew.run.planning import plan
from crew.run.state import Run
from crew.run.writing import promote_after
from memory_store.errors import ReflexionError


def solve(run: Run, executor: Executor) -> Iterator[Event]:
    """End on work that the agent has earned. Raises CapReached, or NeedsDecision."""
    if run.earlier:
        yield from listen(run, run.earlier.words, run.earlier.run.needs)
    lessons = LessonsInPlay(run)
    yield building.baseline(run)
    if run.earlier:
        yield from resuming.take_up(run, run.earlier)
    if not run.green:
        yield from plan(run, lessons.candidates())
    while not run.green:
        if not run.attempts_left:
            yield from lessons.settle()
            raise CapReached(f"Stopped at the cap of {run.settings.max_attempts} attempts.")
        run.publish_brief()
        lessons.note_given()
        yield from _answer(run, executor.attempt(run.brief), lessons)

    yield from lessons.settle()
    if run.options.reflect and run.options.memory:
        yield from _learn(run)
    if run.options.promote and run.options.memory and run.brief.diff:
        yield from promote_after(run)


def _learn(run: Run) -> Iterator[Event]:
    """Draw the lessons of green work: from its last halt, and from one fix that needed none."""
    if run.reflections:
        yield from learn_after_halt(run)
    try:
        if fix := fix_without_halt(run):
            yield from learn_without_halt(run, fix)
        yield from confirm_what_helped(run)
    except ReflexionError as error:  # the docs are still written
        yield Noted(f"No lesson was drawn from the failed build: {error}")


def _answer(run: Run, turn: Turn, lessons: LessonsInPlay) -> Iterator[Event]:
    """Do what the executor's turn calls for."""
    run.brief.last_words = turn.words or run.brief.last_words
    run.brief.notes = list(turn.notes)
    if turn.kind == "ran":
        if built := building.after_command(run, turn):
            yield from built
            yield from _after_build(run, lessons)
        return
    yield from run.collect_edits()
    if turn.kind == "refused" and run.review.awaits_fix and run.is_built:
        yield from concluding.conclude(run, agent_knew=True)  # it leaves the findings as they are
    elif turn.kind == "refused":
        run.failed_attempts += 1
    elif turn.kind == "asks":
        yield from decide(run, Decision(turn.words))
    elif turn.kind == "finished" and not run.brief.diff:
        yield from concluding.without_a_change(run)
    elif stopped := lessons.guard():
        yield from stopped
        run.failed_attempts += 1
    else:
        yield from _check(run, turn, lessons)


def _check(run: Run, turn: Turn, lessons: LessonsInPlay) -> Iterator[Event]:
    """Build the tree unless it was built as it is, and see whether finished work is done."""
    built_before = run.is_built
    if not built_before:
        yield building.check(run)
        yield from _after_build(run, lessons)
    building.tell_result(run, again=built_before and turn.kind == "check")
    if turn.kind == "finished":
        yield from concluding.conclude(run, agent_knew=built_before)


def _after_build(run: Run, lessons: LessonsInPlay) -> Iterator[Event]:
    if run.builds[-1].ok:
        return
    yield from lessons.recall_by_error()
    if halt_is_due(run):
        yield from halt(run)
