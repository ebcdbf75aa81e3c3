"""`reflexion approve`: a person vouches for a lesson, or accepts a proposal."""

from argparse import ArgumentParser, Namespace

from memory_store.storage.store import Store
from reflexion.output import emit, note


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="as `reflexion list` or `inbox` shows it")
    parser.add_argument("--graduate", action="store_true", help="also make it a binding rule")
    parser.add_argument("--rule", metavar="TEXT", help="accept a proposal in these words")
    parser.add_argument(
        "--personal", action="store_true", help="accept a proposal for all your projects"
    )


def main(args: Namespace) -> int:
    from reflexion import decisions, proposals

    store = Store(args.project)
    if args.rule is not None or args.personal or proposals.names_proposal(store, args.id):
        decision = proposals.accept(
            store, args.id, args.rule, graduate=args.graduate, personal=args.personal, progress=note
        )
    else:
        decision = decisions.approve(store, args.id, args.graduate)
    emit(args, decision.document, decision.text)
    return 0
