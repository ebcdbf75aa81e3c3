"""A person's verdicts on a lesson, the same from the terminal and from the page.

Taking one back removes nothing from the file: one more event line says that it no longer holds.
"""

from typing import Any, NamedTuple

from crew.gate.repeated import review_again
from crew.writer.promote import refresh_docs
from memory_store.errors import ReflexionError
from memory_store.lesson import EventName, Lesson
from memory_store.storage import silenced
from memory_store.storage.merging import mark_conflict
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
    text = f"[{lesson.id}] is {'now' if events else 'already'} {lesson.status_word}: {lesson.rule}"
    if was_silenced:
        text += "\nAgents on this machine get it again, even if its failing form works."
    if review_again(store.project, lesson.id):
        text += "\nThe reviewer holds it against an agent's work again."
    return with_docs(store, lesson, text)


def retire(store: Store, id: str, by: str | None, reason: str) -> Decision:
    """Retire a lesson of the project, or a personal one.

    `by` is the lesson that supersedes it. To put a guess in a trusted lesson's place approves it.
    """
    of_project = store
    store = store_holding(store, id)
    lesson = store.get(id)
    holder = store if by is None or store.find(by) else of_project
    newer = None if by is None else holder.get(by)
    if newer and (newer.id == lesson.id or newer.status == "retired"):
        raise ReflexionError(f"--by must name another lesson that is not retired: {newer.id}")
    note = ": ".join(filter(None, [f"superseded by {newer.id}" if newer else "", reason]))
    if lesson.status == "retired" and note in ("", lesson.events[-1].remark):
        return with_docs(store, lesson, f"[{lesson.id}] is already retired.")
    text = f"Retired [{lesson.id}] {lesson.title}\nTo undo: reflexion retire {lesson.id} --undo"
    if newer and lesson.trusted and not newer.trusted:
        text += f"\n{approve(holder, newer.id, graduate=False).text}"
    return with_docs(store, store.record(lesson.id, "retired", note=note), text)


def restore(store: Store, id: str) -> Decision:
    """Bring a retired lesson back as it was: a guess stays a guess, and a dead end a dead end."""
    store = store_holding(store, id)
    lesson = store.get(id)
    return _reverse(store, lesson, "restored", is_due=lesson.status == "retired")


def demote(store: Store, id: str) -> Decision:
    """Have a lesson bind no longer, whether a person or a count made it binding."""
    store = store_holding(store, id)
    lesson = store.get(id)
    return _reverse(store, lesson, "demoted", is_due=lesson.status == "graduated")


def unapprove(store: Store, id: str) -> Decision:
    """Make an approved guess a guess again, and take an agent's own proof out of the docs."""
    store = store_holding(store, id)
    lesson = store.get(id)
    if not (lesson.is_guess or lesson.count("unconfirmed")):
        raise ReflexionError(
            f"[{lesson.id}] was written by a person or proved by a build, so it rests on no "
            "approval. Retire it, or add --binding if it should only stop being binding."
        )
    return _reverse(store, lesson, "unapproved", is_due=lesson.trusted and lesson.is_approved)


def set_compatible(store: Store, id: str, other_id: str, compatible: bool) -> Decision:
    """Dismiss the conflict between two lessons, or mark one."""
    store = store_holding(store, id)
    lesson, other = store.get(id), store.get(other_id)
    if lesson is other:
        raise ReflexionError(f"Name another lesson than {lesson.id} itself.")
    lesson = mark_conflict(store, lesson.id, other.id, is_open=not compatible)
    verdict = "both hold: they are in no conflict" if compatible else "are marked as in conflict"
    return with_docs(store, lesson, f"[{lesson.id}] and [{other.id}] {verdict}.")


def _reverse(store: Store, lesson: Lesson, event: EventName, *, is_due: bool) -> Decision:
    if not is_due:
        return with_docs(store, lesson, f"[{lesson.id}] stays {lesson.status_word}: {lesson.rule}")
    lesson = store.record(lesson.id, event)
    return with_docs(store, lesson, f"[{lesson.id}] is {lesson.status_word} again: {lesson.rule}")


def with_docs(store: Store, lesson: Lesson, text: str, *, reword: bool = False) -> Decision:
    """Bring the doc blocks up to date, and add what changed in them to the result."""
    personal = is_personal(store.project)
    docs = [] if personal else refresh_docs(store, about=lesson.id, reword=reword)
    document = {**lesson.summary(), "docs": docs, "personal": personal}
    return Decision(document, "\n".join([text, *docs]))
