"""`reflexion run`: have the crew do a task."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from reflexion.cli.inputs import read_argument, read_file
from reflexion.cli.running import choices, follow, report, run_options


def arguments(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "task", metavar="TASK", nargs="?", help="what to do, in words; - reads standard input"
    )
    source.add_argument("--file", "-f", type=Path, metavar="FILE", help="read the task from a file")
    run_options(parser)


def main(args: Namespace) -> int:
    from crew.runner import run_task

    task = read_file(args.file) if args.file else read_argument(args.task)
    start = partial(run_task, args.project, task.removesuffix("\n"), **choices(args))
    return report(args, follow(start, yes=args.yes))
