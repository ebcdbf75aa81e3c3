"""`reflexion continue`: take up the last run."""

from argparse import ArgumentParser, Namespace
from functools import partial

from reflexion.cli.inputs import read_argument
from reflexion.cli.running import choices, follow, report, run_options


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "message",
        metavar="MESSAGE",
        nargs="?",
        default="",
        help="your answer to its decision, or what else to do; - reads standard input",
    )
    run_options(parser)


def main(args: Namespace) -> int:
    from crew.runner import continue_run

    start = partial(continue_run, args.project, read_argument(args.message), **choices(args))
    return report(args, follow(start, yes=args.yes))
