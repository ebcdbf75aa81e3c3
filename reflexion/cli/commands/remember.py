"""`reflexion remember`: a person writes down a lesson."""

from argparse import ArgumentParser, Namespace

from memory_store.errors import ReflexionError
from memory_store.lesson import PERSONAL, Lesson
from memory_store.storage.personal import store_holding
from memory_store.storage.store import Store
from reflexion.cli.commands.recall import recalled
from reflexion.cli.inputs import read_argument
from reflexion.cli.output import emit, note

NEAREST = 3
MIN_NEAR_SCORE = 0.25
COMPARE = "If it repeats or replaces one of these, say it again with --same-as ID or --replaces ID:"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rule", help="what to do next time; - reads standard input")
    parser.add_argument("--title", default="", help="a short name (default: the rule's start)")
    parser.add_argument("--context", default="", help="where it applies: words, files or globs")
    parser.add_argument(
        "--failure", default="", help="the error, or a whole log; - reads standard input"
    )
    parser.add_argument("--costly", action="store_true", help="make it a binding rule at once")
    relation = parser.add_mutually_exclusive_group()
    relation.add_argument("--same-as", metavar="ID", help="it repeats this lesson in other words")
    relation.add_argument(
        "--replaces", "--supersedes", metavar="ID", help="it amends or replaces this lesson"
    )
    relation.add_argument("--contradicts", metavar="ID", help="keep both, and mark the conflict")
    parser.add_argument(
        "--personal",
        action="store_true",
        help="keep it for all your projects, outside any repository and unshared",
    )


def main(args: Namespace) -> int:
    from memory_store.memory import Memory, Relation, personal_memory

    if args.rule == args.failure == "-":
        raise ReflexionError("Standard input can hold the rule or the failure, not both.")
    rule = read_argument(args.rule)
    failure = read_argument(args.failure)
    memory = personal_memory(note) if args.personal else Memory(args.project, progress=note)
    with memory:
        ids = (args.same_as, args.replaces, args.contradicts)
        relation = Relation(*(None if id is None else _named(id, args, memory.store) for id in ids))
        lesson = memory.remember(
            rule, args.title, args.context, failure, costly=args.costly, relation=relation
        )
    merged = lesson.recurrence > 1
    nearest = [] if merged or any(relation) else _nearest(args, lesson, memory.lessons())
    if merged:
        headline = (
            f"Already known as [{lesson.id}], now met {lesson.recurrence} times: {lesson.rule}"
        )
    else:
        headline = f"Remembered [{lesson.id}] {lesson.title}"
    lines = [headline]
    if args.personal:
        lines.append("It is personal: it applies in all your projects, and is not shared.")
    if old := relation.replaces:
        lines.append(f"Retired [{old.id}] {old.title}")
    if nearest:
        lines += [COMPARE, *(f"  [{one['id']}] {one['rule']}" for one in nearest)]
    docs = _outlook(memory.store, lesson) if args.costly and not args.personal else []
    lines += docs
    document = {
        "id": lesson.id,
        "recurrence": lesson.recurrence,
        "merged": merged,
        "status": lesson.status,
        "conflicts": sorted(lesson.conflicts),
        "nearest": nearest,
        "docs": docs,
    }
    if args.personal:
        document["origin"] = PERSONAL
    emit(args, document, "\n".join(lines))
    return 0


def _nearest(args: Namespace, new: Lesson, on_file: list[Lesson]) -> list[dict[str, str]]:
    """Return the lessons of its store that are closest in meaning, for the person to compare."""
    others = {lesson.id for lesson in on_file if lesson.trusted} - {new.id}
    hits = recalled(args.project, text=new.rule, k=2 * NEAREST) if others else []
    near = [hit for hit in hits if hit["id"] in others and hit["score"] >= MIN_NEAR_SCORE]
    return [{"id": hit["id"], "rule": hit["rule"]} for hit in near[:NEAREST]]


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


def _named(id: str, args: Namespace, store: Store) -> Lesson:
    """Return the other lesson. Its history names the new one, so both must be in one store."""
    if lesson := store.find(id):
        return lesson
    if args.personal and Store(args.project).find(id):
        raise ReflexionError(
            "A personal lesson cannot be tied to one of the project's. "
            "Leave out --personal, or use `reflexion retire`."
        )
    if not args.personal and store_holding(store, id) is not store:
        raise ReflexionError("That lesson is personal. Add --personal, or use `reflexion retire`.")
    return store.get(id)
