"""Taking a verdict on a lesson back, the same from the terminal and from the page.

Nothing leaves the file: one more event line says that the verdict no longer holds.
"""

from memory_store.errors import ReflexionError
from memory_store.lesson import EventName, Lesson, are_compatible
from memory_store.storage.personal import store_holding
from memory_store.storage.store import Store
from reflexion.decisions import Decision, with_docs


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
            "approval. Retire it, or add --graduate if it should only stop being binding."
        )
    return _reverse(store, lesson, "unapproved", is_due=lesson.trusted and lesson.is_approved)


def set_compatible(store: Store, id: str, other_id: str, compatible: bool) -> Decision:
    """Dismiss the conflict between two lessons, or take that back. Both histories note it."""
    store = store_holding(store, id)
    with store.locked():
        lesson, other = store.get(id), store.get(other_id)
        if lesson is other:
            raise ReflexionError(f"Name another lesson than {lesson.id} itself.")
        if are_compatible(lesson, other) != compatible:
            event: EventName = "compatible" if compatible else "incompatible"
            store.record(other.id, event, note=f"with {lesson.id}")
            lesson = store.record(lesson.id, event, note=f"with {other.id}")
    verdict = "both hold: they are in no conflict" if compatible else "may be in conflict again"
    return with_docs(store, lesson, f"[{lesson.id}] and [{other.id}] {verdict}.")


def _reverse(store: Store, lesson: Lesson, event: EventName, *, is_due: bool) -> Decision:
    if not is_due:
        return with_docs(store, lesson, f"[{lesson.id}] stays {lesson.status}: {lesson.rule}")
    lesson = store.record(lesson.id, event)
    return with_docs(store, lesson, f"[{lesson.id}] is {lesson.status} again: {lesson.rule}")
