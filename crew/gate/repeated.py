"""The rules that people most often had to repeat, and how findings on them have fared here."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from memory_store.lesson import Lesson
from memory_store.recall import scope
from memory_store.storage.in_use import InUse
from memory_store.storage.inbox import MIN_CONVERSATIONS, Inbox
from memory_store.storage.local_state import FINDINGS, LocalState
from memory_store.storage.store import Store

MAX_RULES = 10
WORDS_SHOWN = 2
MAX_WORDS_CHARS = 200
MIN_TURNED_DOWN = 3


def repeated_rules(project: Path) -> tuple[list[Lesson], dict[str, list[str]]]:
    """Return the rules, the most repeated first, and by id some of people's words."""
    said = {one.id: one for one in Inbox(project).proposals()}
    fates = LocalState(project).read(FINDINGS)

    def count(lesson: Lesson) -> int:
        is_from_people = not (lesson.count("proved") or lesson.count("guessed"))
        on_file = lesson.recurrence if is_from_people and not lesson.origin else 0
        return max(on_file, said[lesson.id].count if lesson.id in said else 0)

    lessons = scope.about_code(InUse(project).follow(Store(project).lessons()))
    rules = [one for one in lessons if one.active and count(one) >= MIN_CONVERSATIONS]
    rules = [one for one in rules if not _is_mostly_turned_down(fates.get(one.id, [0, 0]))]
    rules = sorted(rules, key=count, reverse=True)[:MAX_RULES]
    evidence = {one.id: said[one.id].evidence[-WORDS_SHOWN:] for one in rules if one.id in said}
    return rules, {id: [x.quote[:MAX_WORDS_CHARS] for x in some] for id, some in evidence.items()}


def note_fate(project: Path, id: str, *, fixed: bool) -> bool:
    """Count what became of a finding. Returns whether its rule has just lost its review."""

    def add(fates: dict[str, Any]) -> bool:
        before = fates.get(id, [0, 0])
        fates[id] = [before[0] + fixed, before[1] + (not fixed)]
        return _is_mostly_turned_down(fates[id]) and not _is_mostly_turned_down(before)

    return LocalState(project).change(FINDINGS, add)


def review_again(project: Path, id: str) -> bool:
    """Forget the rule's findings. Returns whether it had lost its review."""
    state = LocalState(project)
    if is_off := _is_mostly_turned_down(state.read(FINDINGS).get(id, [0, 0])):
        state.change(FINDINGS, lambda fates: fates.pop(id, None))
    return is_off


def _is_mostly_turned_down(fate: Sequence[int]) -> bool:
    fixed, left = fate
    return left >= MIN_TURNED_DOWN and left > fixed
