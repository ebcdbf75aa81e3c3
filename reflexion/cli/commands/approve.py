"""`reflexion approve`: a person vouches for a lesson, or accepts a proposal."""

from argparse import ArgumentParser, Namespace

from memory_store.errors import ReflexionError
from memory_store.storage.store import Store
from reflexion.cli.output import emit, note


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="as `reflexion list` or `inbox` shows it")
    parser.add_argument("--graduate", action="store_true", help="also make it a binding rule")
    parser.add_argument("--rule", metavar="TEXT", help="accept a proposal in these words")
    parser.add_argument(
        "--personal", action="store_true", help="accept a proposal for all your projects"
    )
    parser.add_argument("--beside", metavar="ID", help="say that this lesson is no conflict for it")
    parser.add_argument(
        "--undo", action="store_true", help="take back an approval, --graduate or --beside"
    )


def main(args: Namespace) -> int:
    from crew.upkeep import proposals, verdicts

    store = Store(args.project)
    for_proposal = args.rule is not None or args.personal
    if (for_proposal and (args.undo or args.beside)) or (args.beside and args.graduate):
        raise ReflexionError("These options do not go together. Give one verdict at a time.")
    if args.beside:
        decision = verdicts.set_compatible(store, args.id, args.beside, not args.undo)
    elif args.undo:
        reverse = verdicts.demote if args.graduate else verdicts.unapprove
        decision = reverse(store, args.id)
    elif for_proposal or proposals.names_proposal(store, args.id):
        decision = proposals.accept(
            store, args.id, args.rule, graduate=args.graduate, personal=args.personal, progress=note
        )
    else:
        decision = verdicts.approve(store, args.id, args.graduate)
    emit(args, decision.document, decision.text)
    return 0
