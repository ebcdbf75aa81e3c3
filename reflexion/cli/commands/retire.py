"""`reflexion retire`: take a lesson out of use, or decline a proposal. Both stay on file."""

from argparse import ArgumentParser, Namespace

from memory_store.errors import ReflexionError
from memory_store.storage.store import Store
from reflexion.cli.output import emit, note


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "ids", nargs="+", metavar="ID", help="as `reflexion list` or `inbox` shows it"
    )
    parser.add_argument("--by", metavar="ID", help="the lesson that supersedes it")
    parser.add_argument("--reason", default="", help="a note for the lesson's history")
    parser.add_argument("--undo", action="store_true", help="bring a lesson back as it was")


def main(args: Namespace) -> int:
    from crew.upkeep import proposals, verdicts

    store = Store(args.project)
    if args.undo and (args.by or args.reason):
        raise ReflexionError("--undo takes no --by and no --reason. Leave them out.")

    def settle(id: str) -> verdicts.Decision:
        if args.undo:
            return verdicts.restore(store, id)
        if not proposals.names_proposal(store, id):
            return verdicts.retire(store, id, args.by, args.reason)
        if args.by or args.reason:
            note("A proposal has no history, so --by and --reason are not kept.")
        return proposals.decline(store, id)

    emit(args, *proposals.settle_each(store, args.ids, settle))
    return 0
