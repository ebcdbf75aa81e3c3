"""`reflexion approve`: a person vouches for a lesson."""

from argparse import ArgumentParser, Namespace

from memory_store.lesson import EventName
from memory_store.store import Store
from reflexion.output import emit


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="as `reflexion list` shows it")
    parser.add_argument("--graduate", action="store_true", help="also make it a binding rule")


def main(args: Namespace) -> int:
    from crew.writer import refresh_docs

    store = Store(args.project)
    lesson = store.get(args.id)
    wanted: dict[EventName, bool] = {
        "approved": not lesson.trusted or lesson.keeps_missing,
        "graduated": args.graduate and not lesson.count("graduated"),
    }
    events = [name for name, due in wanted.items() if due]
    lesson = store.record(lesson.id, *events)
    said = f"[{lesson.id}] is {'now' if events else 'already'} {lesson.status}: {lesson.rule}"
    docs = refresh_docs(store)
    emit(args, {**lesson.summary(), "docs": docs}, "\n".join([said, *docs]))
    return 0
