"""`reflexion inbox`: list the proposals, or at a terminal go through them."""

import sys
from argparse import ArgumentParser, Namespace

from memory_store.storage.store import Store
from reflexion.cli.output import emit

EMPTY = (
    "No proposals are waiting. They come from `reflexion learn`, and from the rules and wrong "
    "commands that agents meet here."
)
HOW_TO_SETTLE = "Accept one with `reflexion approve ID`, or decline it with `reflexion retire ID`."


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--list", action="store_true", help="ask nothing, even at a terminal")


def main(args: Namespace) -> int:
    from crew.upkeep import proposals
    from reflexion.cli import inbox_dialogue

    store = Store(args.project)
    waiting = proposals.waiting(store)
    if waiting and _is_at_terminal() and not (args.json or args.list):
        inbox_dialogue.go_through(store, waiting)
        return 0
    paragraphs = [inbox_dialogue.described(proposal) for proposal in waiting]
    paragraphs.append(HOW_TO_SETTLE if waiting else EMPTY)
    emit(args, [proposal.summary() for proposal in waiting], "\n\n".join(paragraphs))
    return 0


def _is_at_terminal() -> bool:
    """Whether a person types and also sees the output. In `inbox | less` the keys are not ours."""
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))
