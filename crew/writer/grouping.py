"""Which subheading each rule stands under. A rule stays where it is while its group lasts. Pure."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from crew.writer import limits
from crew.writer.layout import Layout
from memory_store.lesson import Lesson

HANDFUL = 5  # so many rules need no subheadings
SMALLEST_GROUP = 2
COMMANDS = "Commands"


def wants_groups(lessons: Sequence[Lesson], groups: Mapping[str, str]) -> bool:
    return len(lessons) > HANDFUL or any(lesson.id in groups for lesson in lessons)


def grouped(
    lessons: Sequence[Lesson], old: Mapping[str, str], named: Mapping[str, str], layout: Layout
) -> dict[str, str]:
    """Return the subheadings by lesson id. A rule that has no like gets none.

    `old` holds those in the block, and `named` the subjects that a model proposes.
    """
    groups = _lasting(lessons, old)
    if not wants_groups(lessons, groups):
        return groups
    namers: list[Callable[[Lesson], str]] = [
        limits.heading_for,
        lambda lesson: layout.cased(named.get(lesson.id, "")),
        lambda lesson: COMMANDS if "fails" in lesson.fields else "",
    ]
    for namer in namers:
        wishes = {lesson.id: namer(lesson) for lesson in lessons if lesson.id not in groups}
        groups |= _granted(wishes, groups, len(lessons))
    return groups


def _lasting(lessons: Sequence[Lesson], old: Mapping[str, str]) -> dict[str, str]:
    """Return the old places that still hold. A group that has shrunk to one rule is given up."""
    kept = {
        lesson.id: old[lesson.id]
        for lesson in lessons
        if lesson.id in old and limits.may_stand_under(old[lesson.id], lesson)
    }
    before, now = Counter(old.values()), Counter(kept.values())
    return {
        id: name
        for id, name in kept.items()
        if now[name] >= SMALLEST_GROUP or now[name] == before[name]
    }


def _granted(wishes: Mapping[str, str], groups: Mapping[str, str], total: int) -> dict[str, str]:
    """Return the wishes for a group that exists, or that several rules share, but not all."""
    existing = {name.casefold(): name for name in groups.values()}
    spellings = {name.casefold(): name for name in wishes.values()} | existing
    demand = Counter(name.casefold() for name in wishes.values())
    granted = {}
    for id, name in wishes.items():
        key = name.casefold()
        if name and (key in existing or SMALLEST_GROUP <= demand[key] < total):
            granted[id] = spellings[key]
    return granted
