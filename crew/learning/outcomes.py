"""Whether a lesson that an agent was given helped or missed. Builds decide, never the agent."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from crew.learning.episodes import Build, open_failures
from memory_store.errors import ReflexionError
from memory_store.lesson import EventName, Lesson
from memory_store.logs.failure import same_failure
from memory_store.storage.store import Store


@dataclass(frozen=True)
class LessonUse:
    """A lesson that was given to an agent, and what surrounded it."""

    lesson: Lesson
    builds_before: int  # how many builds had run when it was given
    baseline_errors: Sequence[str] = ()  # a failure that the agent found, and did not make
    guard_stopped: bool = False  # its guard turned an edit down
    guard_still_fires: bool = False


@dataclass(frozen=True)
class Outcome:
    name: Literal["helped", "missed"]
    met_again: bool  # the mistake was made once more. Being recalled is not recurrence.


def outcome_of(use: LessonUse, builds: Sequence[Build], *, green: bool) -> Outcome | None:
    """Return how the lesson fared, or None if neither its failure nor its guard was met."""
    lesson = use.lesson
    met = [build for build in builds if same_failure(lesson.failure, build.errors)]
    warned_about = {red.tree for red in builds[: use.builds_before] if red in met} - {""}
    repeated = any(
        red in met and red.tree not in warned_about for red in builds[use.builds_before :]
    )
    if repeated or use.guard_still_fires:
        return Outcome("missed", met_again=use.guard_stopped)
    if not green or any(red in met for red in open_failures(builds)):
        return None
    if met or use.guard_stopped:
        return Outcome("helped", met_again=True)
    found_failing = same_failure(lesson.failure, use.baseline_errors)
    # A build that fails only as the baseline did can count as a pass.
    if found_failing and builds and not same_failure(lesson.failure, builds[-1].log):
        return Outcome("helped", met_again=False)
    return None


def record_outcome(store: Store, lesson_id: str, outcome: Outcome, run: str) -> bool:
    """Write the outcome, once for each run or conversation. Returns whether it was written.

    A lesson that has helped there can still miss later on.
    """
    with suppress(ReflexionError):  # a person may have deleted the lesson meanwhile
        lesson = store.get(lesson_id)
        done = {event.name for event in lesson.events if event.run == run}
        if done & {outcome.name, "missed"}:
            return False
        events: list[EventName] = [outcome.name]
        if outcome.met_again and lesson.trusted and "seen" not in done:
            events.insert(0, "seen")
        store.record(lesson.id, *events, run=run)
        return True
    return False


def record_dead_end(store: Store, lesson_id: str, run: str) -> None:
    """Mark a guess as refuted. One build does not refute a lesson that is trusted."""
    if any(lesson.id == lesson_id and not lesson.trusted for lesson in store.lessons()):
        store.record(lesson_id, "refuted", run=run)
