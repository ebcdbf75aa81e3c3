"""Says in the docs which files a rule is limited to. Pure."""

import re

from memory_store.lesson import Lesson
from memory_store.notation.code_spans import code_list

MAX_HEADING_CHARS = 36

_CODE_LIST = r"`[^`]+`(?:, `[^`]+`)*"
_NOTE = re.compile(rf" Applies to {_CODE_LIST}\.$")
_HEADING = re.compile(rf"In {_CODE_LIST}")


def limits_of(lesson: Lesson) -> list[str]:
    """Return the folders, globs and files that the rule is limited to. Most rules have none."""
    return list(dict.fromkeys(re.sub(r"/\*\*(?:/\*)?$", "/", one) for one in lesson.scope))


def heading_for(lesson: Lesson) -> str:
    """Return a subheading that states the rule's limits, or "" if it has none or many."""
    limits = limits_of(lesson)
    heading = f"In {code_list(limits)}"
    return heading if limits and len(heading) <= MAX_HEADING_CHARS else ""


def may_stand_under(heading: str, lesson: Lesson) -> bool:
    """Whether the subheading claims no limits but the rule's own."""
    return heading == heading_for(lesson) or not _HEADING.fullmatch(heading)


def with_limits(wording: str, lesson: Lesson, heading: str) -> str:
    """Return the wording with a note on its limits, unless it or its subheading states them."""
    limits = limits_of(lesson)
    note = f"Applies to {code_list(limits)}."
    is_stated = wording.startswith(f"In {code_list(limits)}") or note in wording
    if not limits or is_stated or (heading and heading == heading_for(lesson)):
        return wording
    return f"{wording} {note}"


def without_limits(wording: str, lesson: Lesson) -> str:
    """Return the wording without that note, which follows the lesson and not the page."""
    return wording if _NOTE.search(lesson.rule) else _NOTE.sub("", wording)
