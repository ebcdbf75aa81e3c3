"""`reflexion continue`: take up the last run or batch."""

from argparse import ArgumentParser, Namespace
from functools import partial

from memory_store.errors import ReflexionError
from reflexion.cli.inputs import read_argument
from reflexion.cli.running import choices, follow, jobs_option, report, report_batch, run_options


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "message",
        metavar="MESSAGE",
        nargs="?",
        default="",
        help="your answer to its decision, or what else to do; - reads standard input",
    )
    parser.add_argument("--batch", metavar="ID", default="", help="an earlier batch to take up")
    parser.add_argument(
        "--task",
        type=int,
        action="append",
        default=[],
        metavar="N",
        help="the batch's parked task that is meant; can be repeated",
    )
    jobs_option(parser)
    run_options(parser)


def main(args: Namespace) -> int:
    from crew.batch.manager import batch_to_continue, continue_batch
    from crew.runner import continue_run

    message = read_argument(args.message)
    or_run = not (args.batch or args.task or args.jobs is not None)
    ledger = batch_to_continue(args.project, args.batch, or_run=or_run)
    if not ledger:
        start = partial(continue_run, args.project, message, **choices(args))
        return report(args, follow(start, yes=args.yes))
    if args.check:
        raise ReflexionError("A batch keeps its checks. For another one, start a new batch.")
    go_on = partial(continue_batch, ledger, message.strip(), numbers=args.task, jobs=args.jobs)
    return report_batch(args, go_on)
