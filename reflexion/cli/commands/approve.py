"""`reflexion approve`: a person vouches for a lesson, or accepts a proposal."""

from argparse import ArgumentParser, Namespace

from memory_store.errors import ReflexionError
from memory_store.storage.store import Store
from reflexion.cli.output import emit, note


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "ids", nargs="+", metavar="ID", help="as `reflexion list` or `inbox` shows it"
    )
    parser.add_argument(
        "--binding",
        "--graduate",
        dest="graduate",
        action="store_true",
        help="also make it a binding rule",
    )
    parser.add_argument("--rule", metavar="TEXT", help="accept a proposal in these words")
    parser.add_argument(
        "--personal", action="store_true", help="accept a proposal for all your projects"
    )
    parser.add_argument("--beside", metavar="ID", help="say that this lesson is no conflict for it")
    parser.add_argument(
        "--undo", action="store_true", help="take back an approval, --binding or --beside"
    )


def main(args: Namespace) -> int:
    from crew.upkeep import proposals, verdicts

    store = Store(args.project)
    for_proposal = args.rule is not None or args.personal
    if (for_proposal and (args.undo or args.beside)) or (args.beside and args.graduate):
        raise ReflexionError("These options do not go together. Give one verdict at a time.")
    if len(args.ids) > 1 and (args.rule is not None or args.beside):
        raise ReflexionError("--rule and --beside take one id.")

    def settle(id: str) -> verdicts.Decision:
        if args.beside:
            return verdicts.set_compatible(store, id, args.beside, not args.undo)
        if args.undo:
            return (verdicts.demote if args.graduate else verdicts.unapprove)(store, id)
        if for_proposal or proposals.names_proposal(store, id):
            return proposals.accept(
                store, id, args.rule, graduate=args.graduate, personal=args.personal, progress=note
            )
        return verdicts.approve(store, id, args.graduate)

    emit(args, *proposals.settle_each(store, args.ids, settle))
    return 0
