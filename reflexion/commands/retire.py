"""`reflexion retire`: take a lesson out of recall and the docs. It stays on file."""

from argparse import ArgumentParser, Namespace

from memory_store.errors import ReflexionError
from memory_store.store import Store
from reflexion.output import emit


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="as `reflexion list` shows it")
    parser.add_argument("--by", metavar="ID", help="the lesson that supersedes it")
    parser.add_argument("--reason", default="", help="a note for the lesson's history")


def main(args: Namespace) -> int:
    from crew.writer import refresh_docs

    store = Store(args.project)
    lesson, notes = store.get(args.id), [args.reason] if args.reason else []
    if args.by is not None:
        newer = store.get(args.by)
        if newer.id == lesson.id or newer.status == "retired":
            raise ReflexionError(f"--by must name another lesson that is not retired: {newer.id}")
        notes.insert(0, f"superseded by {newer.id}")
    said = f"[{lesson.id}] is already retired."
    if lesson.status != "retired" or notes:
        lesson = store.record(lesson.id, "retired", note=": ".join(notes))
        said = f"Retired [{lesson.id}] {lesson.title}\nTo undo: reflexion approve {lesson.id}"
    docs = refresh_docs(store)
    emit(args, {**lesson.summary(), "docs": docs}, "\n".join([said, *docs]))
    return 0
