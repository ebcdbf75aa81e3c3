"""A person's verdicts on a lesson, the same from the terminal and from the page."""

from typing import Any, NamedTuple

from crew.writer.promote import refresh_docs
from memory_store.errors import ReflexionError
from memory_store.lesson import EventName, Lesson
from memory_store.storage import silenced
from memory_store.storage.personal import is_personal, store_holding
from memory_store.storage.store import Store


class Decision(NamedTuple):
    document: dict[str, Any]  # for --json and the page
    text: str  # the same, in words


def approve(store: Store, id: str, graduate: bool) -> Decision:
    """Vouch for a lesson of the project, or a personal one."""
    store = store_holding(store, id)
    lesson = store.get(id)
    was_silenced = silenced.end(store.project, lesson.id, for_good=True)
    events: list[EventName] = []
    if not lesson.trusted or lesson.keeps_missing or lesson.rests_on_an_agent:
        events.append("approved")
    if graduate and (not lesson.count("graduated") or lesson.binding_decision == "demoted"):
        events.append("graduated")
    lesson = store.record(lesson.id, *events)
    text = f"[{lesson.id}] is {'now' if events else 'already'} {lesson.status}: {lesson.rule}"
    if was_silenced:
        text += "\nAgents on this machine get it again, even if its failing form works."
    return with_docs(store, lesson, text)


def retire(store: Store, id: str, by: str | None, reason: str) -> Decision:
    """Retire a lesson of the project, or a personal one. `by` is the lesson that supersedes it."""
    of_project = store
    store = store_holding(store, id)
    lesson = store.get(id)
    notes = []
    if by is not None:
        newer = store.find(by) or of_project.get(by)
        if newer.id == lesson.id or newer.status == "retired":
            raise ReflexionError(f"--by must name another lesson that is not retired: {newer.id}")
        notes.append(f"superseded by {newer.id}")
    if reason:
        notes.append(reason)
    note = ": ".join(notes)
    if lesson.status == "retired" and note in ("", lesson.events[-1].remark):
        return with_docs(store, lesson, f"[{lesson.id}] is already retired.")
    lesson = store.record(lesson.id, "retired", note=note)
    text = f"Retired [{lesson.id}] {lesson.title}\nTo undo: reflexion retire {lesson.id} --undo"
    return with_docs(store, lesson, text)


def with_docs(store: Store, lesson: Lesson, text: str) -> Decision:
    """Bring the doc blocks up to date, and add what changed in them to the result."""
    personal = is_personal(store.project)
    docs = [] if personal else refresh_docs(store, about=lesson.id)
    document = {**lesson.summary(), "docs": docs, "personal": personal}
    return Decision(document, "\n".join([text, *docs]))
