"""`reflexion inbox`: list the proposals, or at a terminal go through them."""

import os
import sys
from argparse import ArgumentParser, Namespace

from memory_store.errors import ReflexionError
from memory_store.storage.inbox import Proposal
from memory_store.storage.store import Store
from reflexion.cli.output import emit, is_attended

EMPTY = (
    "No proposals are waiting. They come from `reflexion learn`, and from the rules and wrong "
    "commands that agents meet here."
)
HOW_TO_SETTLE = "Accept with `reflexion approve ID ...`, or decline with `reflexion retire ID ...`."


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--list", action="store_true", help="ask nothing, even at a terminal")
    in_bulk = parser.add_mutually_exclusive_group()
    in_bulk.add_argument("--accept", metavar="FILE", help="accept all that came from this import")
    in_bulk.add_argument("--decline", metavar="FILE", help="decline all that came from this import")


def main(args: Namespace) -> int:
    from crew.upkeep import proposals
    from reflexion.cli import inbox_dialogue

    store = Store(args.project)
    waiting = proposals.waiting(store)
    if file := args.accept or args.decline:
        settle = proposals.accept if args.accept else proposals.decline
        decisions = [settle(store, id) for id in _imported_from(file, waiting)]
        emit(args, [one.document for one in decisions], "\n".join(one.text for one in decisions))
        return 0
    if waiting and is_attended(sys.stdout) and not (args.json or args.list):
        inbox_dialogue.go_through(store, waiting)
        return 0
    paragraphs = [inbox_dialogue.described(proposal) for proposal in waiting]
    paragraphs.append(HOW_TO_SETTLE if waiting else EMPTY)
    emit(args, [proposal.summary() for proposal in waiting], "\n\n".join(paragraphs))
    return 0


def _imported_from(file: str, waiting: list[Proposal]) -> list[str]:
    sources = {one.id: one.fields.get("source", "") for one in waiting if one.source == "import"}
    ids = [id for id, source in sources.items() if source == os.path.normpath(file)]
    if not ids:
        known = ", ".join(sorted(set(sources.values()))) or "none"
        raise ReflexionError(f"No proposal from {file} is waiting. Files that have some: {known}.")
    return ids
