"""`reflexion list`: the lessons, one a line."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import get_args

from memory_store.errors import ReflexionError
from memory_store.lesson import LOCAL, PERSONAL, STATUS_WORDS, Kind, Lesson, Status
from memory_store.root import has_lesson_files, personal_root
from memory_store.storage.in_use import InUse
from memory_store.storage.personal import personal_store, unreadable
from memory_store.storage.store import Store
from reflexion.cli.output import emit, note


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--status",
        action="append",
        type=str.lower,
        choices=[*get_args(Status), *STATUS_WORDS.values()],
        metavar="STATUS",
        help="unproven, unconfirmed, trusted, binding or retired; may be repeated",
    )
    parser.add_argument("--kind", type=str.lower, choices=get_args(Kind), help="only this kind")
    parser.add_argument(
        "--personal", action="store_true", help="your personal lessons, and not the project's"
    )


def main(args: Namespace) -> int:
    lessons = _personal() if args.personal else _of_the_project(args.project)
    chosen = lessons
    if args.status:
        chosen = [one for one in chosen if {one.status, one.status_word} & set(args.status)]
    if args.kind:
        chosen = [lesson for lesson in chosen if lesson.kind == args.kind]
    if not lessons and args.personal:
        note("No personal lessons yet. `reflexion remember --personal` adds one.")
    elif not lessons:
        note("No lessons yet. `reflexion run`, `remember` and `import` add them.")
    elif not chosen:
        note(f"None of the {len(lessons)} lessons matches.")
    emit(args, [lesson.summary() for lesson in chosen], "\n".join(map(_row, chosen)))
    if not args.personal and has_lesson_files(personal_root()):
        note("`reflexion list --personal` shows your personal lessons.")
    return 0


def _of_the_project(project: Path) -> list[Lesson]:
    on_file = Store(project).lessons()
    return on_file + [lesson for lesson in InUse(project).follow(on_file) if lesson.origin]


def _personal() -> list[Lesson]:
    try:
        return [replace(lesson, origin=PERSONAL) for lesson in personal_store().lessons()]
    except ReflexionError as error:
        raise ReflexionError(unreadable(error)) from None


def _row(lesson: Lesson) -> str:
    place = "(local) " if lesson.origin == LOCAL else ""
    return f"{lesson.id}  {lesson.status_word:11} {lesson.recurrence:>3}x  {place}{lesson.rule}"
