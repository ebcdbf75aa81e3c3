"""The personal rules that hold for any task, such as "keep answers short". No search finds them."""

from collections.abc import Iterable

from crew.models.prompt_text import stated
from memory_store import Lesson

MAX_RULES = 5
MAX_CHARS = 700  # for all of them together


def standing_rules(personal: Iterable[Lesson]) -> list[Lesson]:
    """Return as many as fit of the lessons that are tied to no error and to no file.

    Those with no context at all come first. Otherwise the order is kept.
    """
    general = [lesson for lesson in personal if not (lesson.failure or lesson.paths)]
    chosen: list[Lesson] = []
    chars_left = MAX_CHARS
    for lesson in sorted(general, key=lambda lesson: bool(lesson.context)):
        size = len(stated(lesson))
        if size <= chars_left and len(chosen) < MAX_RULES:
            chosen.append(lesson)
            chars_left -= size
    return chosen
