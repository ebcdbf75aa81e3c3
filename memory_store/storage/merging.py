"""What happens when a lesson is written down that is on file already."""

from collections.abc import Iterable
from typing import Literal

from memory_store.lesson import EventName, Lesson
from memory_store.notation.code_spans import code_list, code_spans
from memory_store.storage import entries
from memory_store.storage.store import Store

Origin = Literal["person", "guess", "build", "confirmed build"]
FIRST_EVENTS: dict[Origin, list[EventName]] = {
    "person": ["seen"],
    "guess": ["guessed", "seen"],
    "build": ["seen", "proved", "unconfirmed"],
    "confirmed build": ["seen", "proved", "confirmed"],
}


def repeats(one: Lesson, other: Lesson) -> bool:
    return one.plain_rule == other.plain_rule


def exact_twin(store: Store, new: Lesson, origin: Origin) -> Lesson | None:
    """Return the lesson that `new` repeats word for word. Only a person gets past a retired one."""
    repeated = _repeated(new, store.lessons())
    if found := [old for old in repeated if may_merge(new, old, origin)]:
        return max(found, key=lambda old: old.trusted)
    if origin == "person" or any(old.trusted for old in repeated):
        return None
    return next(iter(_repeated(new, store.retired())), None)


def may_merge(new: Lesson, old: Lesson, origin: Origin) -> bool:
    kind = new.kind if origin == "guess" else "pattern"
    return origin == "person" or (old.kind == kind and old.status != "retired")


def merge(store: Store, new: Lesson, old: Lesson, origin: Origin, run: str, costly: bool) -> Lesson:
    """Record `new` as one more sighting of `old`."""
    if origin != "person" and old.status == "retired":
        return old
    if origin == "guess" and old.status != "unproven":
        return old  # a model that echoes what it was told has not met the mistake again
    if additions := _missing_fields(new, old):
        store.update(old.id, fields=additions)
    if not old.count("seen"):
        store.record(old.id, "seen")  # the sighting that made a person write it by hand
    events = _new_events(old, origin, run, costly)
    if "seen" in events and not repeats(new, old):
        # The other wording stays on file, so that a wrong merge loses nothing.
        store.record(old.id, "seen", run=run, note=f"as: {new.rule}"[: entries.MAX_RULE_CHARS])
        events.remove("seen")
    return store.record(old.id, *events, run=run)


def mark_conflict(store: Store, id: str, other_id: str, *, is_open: bool = True) -> Lesson:
    """Note in both histories that the two lessons contradict each other, or that they do not."""
    event: EventName = "incompatible" if is_open else "compatible"
    with store.locked():
        for one, other in ((other_id, id), (id, other_id)):
            lesson = store.get(one)
            if other not in (lesson.conflicts if is_open else lesson.compatible):
                lesson = store.record(one, event, note=f"with {other}")
    return lesson


def widened_context(new: Lesson, old: Lesson) -> str:
    """Return the Context of `old`, so that its rule holds wherever either lesson said."""
    if not old.globs:
        return old.context
    places = [one for one in dict.fromkeys(new.globs + new.paths) if one not in old.scope]
    if new.globs or new.paths:
        listed = code_list(places) if code_spans(old.context) else ", ".join(places)
        return ", ".join(filter(None, [old.context, listed]))
    context = old.context
    for glob in sorted(old.globs, key=len, reverse=True):
        context = context.replace(f"`{glob}`", "").replace(glob, "")
    return context.strip(" ,")


def _repeated(new: Lesson, lessons: Iterable[Lesson]) -> list[Lesson]:
    return [old for old in lessons if repeats(new, old)]


def _new_events(old: Lesson, origin: Origin, run: str, costly: bool) -> list[EventName]:
    """Return the events that a new sighting adds to `old`. A run records each only once."""
    events: list[EventName] = ["seen"]
    if origin == "build":
        events += ["proved"] if old.trusted else ["proved", "unconfirmed"]
    if origin == "confirmed build":
        events += ["proved", "confirmed"]
    if origin == "person" and (old.rests_on_an_agent or not old.trusted):
        events.append("approved")
    if costly and (not old.count("costly") or old.binding_decision == "demoted"):
        events.append("costly")
    recorded = {event.name for event in old.events if run and event.run == run}
    return [name for name in events if name not in recorded]


def _missing_fields(new: Lesson, old: Lesson) -> dict[str, str]:
    """Return the fields in which `new` has something that `old` lacks."""
    fields = {}
    if set(new.fixes) - set(old.fixes):
        fields["fixes"] = ", ".join(f"[{id}]" for id in dict.fromkeys(old.fixes + new.fixes))
    if new.failure and not old.failure:
        fields["evidence"] = new.failure
    if (context := widened_context(new, old)) != old.context:
        fields["context"] = context
    return fields
