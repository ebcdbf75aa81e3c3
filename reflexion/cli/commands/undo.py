"""`reflexion undo`: reverse the last finished run."""

from argparse import ArgumentParser, Namespace

from reflexion.cli.output import emit


def arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Your own later edits and the run's lessons stay. Repeat it to go further back."


def main(args: Namespace) -> int:
    from crew.upkeep.undo import undo

    message = undo(args.project)
    emit(args, {"undone": True, "message": message}, message)
    return 0
