"""Puts a conversation's builds to the learning policy, and stores what it answers."""

from pathlib import Path
from typing import Any

from crew.learning import episodes
from crew.learning.episodes import Build
from crew.learning.outcomes import LessonUse, outcome_of, record_dead_end, record_outcome
from crew.learning.proving import Fix, Worded, context_of, find_fix, prove
from crew.learning.rule_checks import retired_note
from crew.workspace.snapshots import Entry
from crew.writer.promote import refresh_docs
from memory_store import Lesson, Memory, ReflexionError
from memory_store.storage.store import Store
from reflexion.hosts.hooks.conversation import Conversation
from reflexion.hosts.hooks.own_changes import ABSENT, own_files
from reflexion.hosts.hooks.snapshots import workspace_of

Record = dict[str, Any]


def refute(conversation: Conversation) -> None:
    """Mark the reflections that later builds have shown to be dead ends."""
    store, builds = Store(Path(conversation.project)), conversation.builds()
    done = {record["reflection"] for record in conversation.all("refuted")}
    for reflection in conversation.all("reflection"):
        red = conversation.build(reflection["build"])
        if reflection["id"] not in done and episodes.is_dead_end(builds, red):
            conversation.add("refuted", reflection=reflection["id"], lesson=reflection["lesson"])
            record_dead_end(store, reflection["lesson"], conversation.run)


def conclude(conversation: Conversation, green: Build) -> None:
    """Judge the lessons that were given, and prove the reflection that led to this pass."""
    why, lesson = "", None
    with Memory(conversation.project) as memory:
        if episodes.closed_by(conversation.builds(), green):
            why = _why_no_proof(conversation, green)
            rule = "" if why else _standing_rule(conversation, green)
            lesson = prove_wording(conversation, memory, green, rule) if rule else None
        builds = conversation.builds()
        so_far = builds[: builds.index(green) + 1]
        judged = [] if why else _judge_lessons(conversation, memory.store, so_far, green=True)
        if lesson and lesson.status == "retired":
            why = retired_note(lesson)
            lesson = None
        if lesson or judged:
            refresh_docs(memory.store)
    lesson_id = lesson.id if lesson else ""
    conversation.add("verdict", build=green.id, why=why, lesson=lesson_id, judged=judged)


def note_misses(conversation: Conversation) -> None:
    """Record the lessons whose failure came back. That needs no pass, which may never come."""
    store = Store(Path(conversation.project))
    if _judge_lessons(conversation, store, conversation.builds(), green=False):
        refresh_docs(store)


def prove_wording(conversation: Conversation, memory: Memory, green: Build, rule: str) -> Lesson:
    """Store `rule` as the lesson of the fix that made `green` pass."""
    fix = _fix(conversation, green)
    return prove(
        memory,
        workspace_of(conversation.project),
        fix,
        Worded(rule),
        run=conversation.run,
        halt=halt_summary(conversation, fix.red.command),
        answers=[reflection["lesson"] for reflection in conversation.reflections_closed_by(green)],
    )


def halt_summary(conversation: Conversation, command: str) -> str:
    return f"{context_of([], command)} failed in a conversation with {conversation.host}."


def _fix(conversation: Conversation, green: Build) -> Fix:
    workspace, builds = workspace_of(conversation.project), conversation.builds()
    red = episodes.proof_start(episodes.closed_by(builds, green))
    at_red, at_green = workspace.entries(red.tree), workspace.entries(green.tree)
    blobs = {
        name: (_blob(at_red.get(name)), _blob(at_green.get(name)))
        for name in workspace.changed(red.tree, green.tree)
    }
    own = own_files(conversation, red.id, green.id, blobs)
    return find_fix(workspace, builds, green, own, without_agent=red.tree)


def _blob(entry: Entry | None) -> str:
    return entry.blob if entry else ABSENT


def _why_no_proof(conversation: Conversation, green: Build) -> str:
    red = episodes.proof_start(episodes.closed_by(conversation.builds(), green))
    for build in (red, green):
        snapshot = conversation.about("snapshot", build.id)
        flaw = snapshot["flaw"] if snapshot else "it is missing"
        if flaw:
            return f"There is no snapshot of the build, so nothing is proven: {flaw}."
    try:
        return _fix(conversation, green).objection
    except ReflexionError as error:
        return f"The snapshots cannot be read, so nothing is proven: {error}"


def _standing_rule(conversation: Conversation, green: Build) -> str:
    """Return the heuristic that the agent acted on last, or "" if none describes the fix."""
    builds = conversation.builds()
    for reflection in reversed(conversation.reflections_closed_by(green)):
        if episodes.led_to_the_fix(builds, conversation.build(reflection["build"]), green):
            return str(reflection["heuristic"])
    return ""


def _judge_lessons(
    conversation: Conversation, store: Store, builds: list[Build], *, green: bool
) -> list[str]:
    """Record how each lesson that was given fared. Returns the ids of those with an outcome."""
    given, stopped = conversation.lessons_given(), conversation.given("edit")
    judged = []
    for lesson in (lesson for lesson in store.lessons() if lesson.id in given):
        use = LessonUse(lesson, given[lesson.id], guard_stopped=lesson.id in stopped)
        outcome = outcome_of(use, builds, green=green)
        if outcome:
            record_outcome(store, lesson.id, outcome, conversation.run)
            judged.append(lesson.id)
    return judged
