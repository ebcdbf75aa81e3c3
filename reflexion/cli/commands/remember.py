"""`reflexion remember`: a person writes down a lesson."""

from argparse import ArgumentParser, Namespace

from memory_store.errors import ReflexionError
from memory_store.lesson import PERSONAL, Lesson
from memory_store.storage.personal import store_holding
from memory_store.storage.store import Store
from reflexion.cli.inputs import read_argument
from reflexion.cli.output import emit, note


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rule", help="what to do next time; - reads standard input")
    parser.add_argument("--title", default="", help="a short name (default: the rule's start)")
    parser.add_argument("--context", default="", help="where it applies: words, files or globs")
    parser.add_argument(
        "--failure", default="", help="the error, or a whole log; - reads standard input"
    )
    parser.add_argument("--costly", action="store_true", help="make it a binding rule at once")
    parser.add_argument("--supersedes", metavar="ID", help="retire this lesson in its favour")
    parser.add_argument(
        "--personal",
        action="store_true",
        help="keep it for all your projects, outside any repository and unshared",
    )


def main(args: Namespace) -> int:
    from memory_store.memory import Memory, personal_memory

    if args.rule == args.failure == "-":
        raise ReflexionError("Standard input can hold the rule or the failure, not both.")
    rule = read_argument(args.rule)
    failure = read_argument(args.failure)
    memory = personal_memory(note) if args.personal else Memory(args.project, progress=note)
    with memory:
        old = None if args.supersedes is None else _superseded(args, memory.store)
        lesson = memory.remember(
            rule, args.title, args.context, failure, costly=args.costly, supersedes=old
        )
        conflicts = memory.conflicts(lesson)
    merged = lesson.recurrence > 1
    if merged:
        headline = (
            f"Already known as [{lesson.id}], now met {lesson.recurrence} times: {lesson.rule}"
        )
    else:
        headline = f"Remembered [{lesson.id}] {lesson.title}"
    lines = [headline]
    if args.personal:
        lines.append("It is personal: it applies in all your projects, and is not shared.")
    if old:
        lines.append(f"Retired [{old.id}] {old.title}")
    for other in conflicts:
        lines.append(f"It conflicts with [{other.id}]: {other.rule}")
        lines.append(f"  If that no longer holds: reflexion retire {other.id}")
    docs = _outlook(memory.store, lesson) if args.costly and not args.personal else []
    lines += docs
    document = {
        "id": lesson.id,
        "recurrence": lesson.recurrence,
        "merged": merged,
        "status": lesson.status,
        "conflicts": [other.id for other in conflicts],
        "docs": docs,
    }
    if args.personal:
        document["origin"] = PERSONAL
    emit(args, document, "\n".join(lines))
    return 0


def _outlook(store: Store, lesson: Lesson) -> list[str]:
    """Return what `promote` will do about a binding rule. It is left to word and write it."""
    from crew.writer.promote import promote

    try:
        result = promote(store, dry_run=True)
    except ReflexionError as error:
        return [f"The docs cannot take it yet: {error}"]
    lines = []
    if lesson.id in result.added:
        lines = ["Run `reflexion promote` to write it into the docs. That will change:"]
        lines += [f"  {message}" for message in result.messages]
    return lines + result.notes_on([lesson.id])


def _superseded(args: Namespace, store: Store) -> Lesson:
    """Return the lesson to retire. Its history names the new one, so both must be in one store."""
    id = args.supersedes
    if lesson := store.find(id):
        return lesson
    if args.personal and Store(args.project).find(id):
        raise ReflexionError(
            "A personal lesson cannot supersede one of the project's. "
            "Leave out --personal, or use `reflexion retire`."
        )
    if not args.personal and store_holding(store, id) is not store:
        raise ReflexionError("That lesson is personal. Add --personal, or use `reflexion retire`.")
    return store.get(id)
