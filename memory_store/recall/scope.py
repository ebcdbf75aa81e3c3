"""Which rules are in scope: those active, and not ruled out by the files' language or by globs.

A rule that is wrongly left out is never checked, so in doubt it stays in. Pure.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache

from memory_store.lesson import Lesson
from memory_store.notation import globs
from memory_store.recall.languages import file_language, languages_of

PROSE_ENDINGS = (".md", ".mdx", ".markdown", ".rst")
# A script runs the tools of any language, and any language starts a shell.
_GLUE = "shell"


def in_scope(lessons: Iterable[Lesson], files: Collection[str]) -> list[Lesson]:
    """Return the active lessons that hold for at least one of the files, in their order."""
    return list(_holding(lessons, files))


def has_a_rule(lessons: Iterable[Lesson], file: str) -> bool:
    return any(_holding(lessons, [file]))


def _holding(lessons: Iterable[Lesson], files: Collection[str]) -> Iterator[Lesson]:
    spoken = _languages_in(files)

    @cache
    def is_touched(glob: str) -> bool:
        return any(globs.matches(glob, file) for file in files)

    def holds(lesson: Lesson) -> bool:
        if lesson.globs:
            return any(map(is_touched, lesson.scope))
        return _speaks(lesson, spoken)

    return (lesson for lesson in lessons if files and lesson.active and holds(lesson))


def in_project(lessons: Iterable[Lesson], files: Collection[str]) -> list[Lesson]:
    """Return the active lessons that may hold for work on a project, before its files are known.

    Globs rule nothing out, since the work may create a file that matches.
    """
    source = [file for file in files if file_language(file) not in ("", _GLUE)]
    spoken = _languages_in(source) or None
    return [one for one in lessons if one.active and (one.globs or _speaks(one, spoken))]


def everywhere(lessons: Iterable[Lesson]) -> list[Lesson]:
    """Return the active lessons that no glob limits."""
    return [lesson for lesson in lessons if lesson.active and not lesson.globs]


def about_code(lessons: Iterable[Lesson]) -> list[Lesson]:
    """Return the lessons that a diff can break: all but those about a wrong command."""
    return [lesson for lesson in lessons if "fails" not in lesson.fields]


def strongest_first(lessons: Iterable[Lesson]) -> list[Lesson]:
    """Return the lessons by their claim to a place. In a tie, the later in its file wins."""
    in_order = sorted(lessons, key=lambda one: (one.weight, one.last_met))
    return in_order[::-1]


def found_first(lessons: Iterable[Lesson], found: Iterable[str]) -> list[Lesson]:
    """Return the lessons with the `found` ids in that order, and then the rest, strongest first."""
    places = {id: place for place, id in enumerate(dict.fromkeys(found))}
    return sorted(strongest_first(lessons), key=lambda one: places.get(one.id, len(places)))


def within(lessons: Iterable[Lesson], budget: int, size: Callable[[Lesson], int]) -> list[Lesson]:
    """Return the lessons that fit the budget, in their order. A long one shuts out no other."""
    kept = []
    for lesson in lessons:
        needed = size(lesson)
        if needed <= budget:
            kept.append(lesson)
            budget -= needed
    return kept


def _languages_in(files: Iterable[str]) -> frozenset[str] | None:
    """Return the files' languages, or None if one of them may serve any, as a Makefile does."""
    found = {file_language(file) for file in files if not file.lower().endswith(PROSE_ENDINGS)}
    return None if found & {"", _GLUE} else frozenset(found)


def _speaks(lesson: Lesson, spoken: frozenset[str] | None) -> bool:
    if spoken is None:
        return True
    own = languages_of(lesson) - {_GLUE}
    return not own or bool(own & spoken)
