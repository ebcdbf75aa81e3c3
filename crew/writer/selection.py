"""Which lessons a page's block gets, and why each of the others is left out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from crew.writer.judgements import Judgements, stamp_of
from crew.writer.listing import Entry
from crew.writer.prose import Prose
from crew.writer.targets import Target, decided_at
from crew.writer.wording import is_stand_in
from memory_store.lesson import Lesson


@dataclass
class Selection:
    chosen: list[Lesson] = field(default_factory=list)
    said: list[tuple[Lesson, str]] = field(default_factory=list)  # each with the page's words
    no_room: list[Lesson] = field(default_factory=list)  # strongest first
    unworded: list[Lesson] = field(default_factory=list)  # made binding, but with no sentence


def candidates(
    lessons: Iterable[Lesson], target: Target, listed: Mapping[str, Entry]
) -> list[Lesson]:
    """Return the lessons that belong on the page, strongest first.

    What a person made binding comes before every count, the latest decision first.
    """

    def has_wording(lesson: Lesson) -> bool:
        # An entry that is there already may be a person's rewording, whatever the rule is like.
        is_listed = lesson.id in listed and listed[lesson.id].stamp == stamp_of(lesson)
        return is_listed or not is_stand_in(lesson.rule)

    def claim(lesson: Lesson) -> tuple[str, int, str]:
        decided = decided_at(lesson)
        return (decided, 0, "") if decided else ("", lesson.weight, lesson.last_met)

    earned = filter(target.keeps, lessons)
    return sorted(filter(has_wording, earned), key=claim)[::-1]


def unworded(lessons: Iterable[Lesson], target: Target, ranked: Iterable[Lesson]) -> list[Lesson]:
    """Return the lessons that a person made binding, and that only the lack of a sentence bars."""
    admitted = {lesson.id for lesson in ranked if lesson.binding_decision}
    decided = [lesson for lesson in lessons if lesson.binding_decision]
    barred = (one for one in decided if one.id not in admitted and target.keeps(one))
    return list(filter(decided_at, barred))


def select(
    ranked: Sequence[Lesson],
    budget: int,
    own: Prose,
    judgements: Judgements,
    judge: Callable[[Sequence[Lesson]], None],
) -> Selection:
    """Fill the budget with rules that the page does not say. `judge` may add to the judgements."""
    selection = Selection(no_room=list(ranked))

    def unsaid(lessons: Iterable[Lesson]) -> Iterable[Lesson]:
        for lesson in lessons:
            judged = next(filter(own.has, judgements.passages(lesson)), "")
            if passage := own.repeat_of(lesson.rule) or judged:
                selection.said.append((lesson, passage))
            else:
                yield lesson

    while selection.no_room and (room := budget - len(selection.chosen)):
        hopeful = list(unsaid(selection.no_room[:room]))
        del selection.no_room[:room]
        judge(hopeful)
        selection.chosen += unsaid(hopeful)
    return selection
