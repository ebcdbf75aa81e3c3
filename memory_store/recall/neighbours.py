"""The few lessons that a model is asked to compare a new rule with."""

from collections.abc import Callable, Iterable
from heapq import nlargest

from memory_store.lesson import Lesson
from memory_store.logs import error_line, failure

Cosine = Callable[[str, str], float]

WORTH_JUDGING = 0.3  # two lessons that are less alike are never the same, unless their errors are
MAX_COMPARED = 3


def worth_judging(new: Lesson, near: Iterable[Lesson], cosine: Cosine) -> list[Lesson]:
    def likeness(old: Lesson) -> float:
        with_titles = cosine(f"{new.title}. {new.rule}", f"{old.title}. {old.rule}")
        return max(cosine(new.rule, old.rule), with_titles)

    worth = [old for old in near if likeness(old) >= WORTH_JUDGING or _same_error(new, old)]
    return nlargest(MAX_COMPARED, worth, key=likeness)


def _same_error(new: Lesson, old: Lesson) -> bool:
    """Whether the first error lines have one shape, which says more than `assert 1 == 2` does."""
    ours = failure.error_lines(new.failure)
    theirs = failure.error_lines(old.failure)
    if not ours or not theirs or error_line.is_bare(ours[0]):
        return False
    return error_line.shape(ours[0]) == error_line.shape(theirs[0])
