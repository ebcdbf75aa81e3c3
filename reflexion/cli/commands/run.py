"""`reflexion run`: have the crew do a task, or a list of them."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import partial
from pathlib import Path

from memory_store.errors import ReflexionError
from reflexion.cli.inputs import read_argument, read_file
from reflexion.cli.running import choices, follow, jobs_option, report, report_batch, run_options


def arguments(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "task", metavar="TASK", nargs="?", help="what to do, in words; - reads standard input"
    )
    source.add_argument("--file", "-f", type=Path, metavar="FILE", help="read the task from a file")
    source.add_argument(
        "--tasks", type=Path, metavar="FILE", help="do a list of tasks: YAML, or one a line"
    )
    parser.add_argument(
        "--each",
        action="append",
        metavar="GLOB",
        help="do the task for each committed file that matches; {} in TASK and --check is its "
        "name. Put it in quotes; can be repeated",
    )
    jobs_option(parser)
    parser.add_argument(
        "--shard", type=_shard, metavar="I/N", help="do only the I-th of N parts of the list"
    )
    run_options(parser)


def _shard(typed: str) -> tuple[int, int]:
    place, _, shards = typed.partition("/")
    if not (place.isdecimal() and shards.isdecimal() and 1 <= int(place) <= int(shards)):
        raise ArgumentTypeError("give I/N with I from 1 to N, such as 2/4")
    return int(place), int(shards)


def main(args: Namespace) -> int:
    if args.tasks or args.each:
        return _run_list(args)
    if args.jobs is not None or args.shard:
        raise ReflexionError("--jobs and --shard are for a list. Add --each or --tasks.")
    from crew.runner import run_task

    start = partial(run_task, args.project, _task(args), **choices(args))
    return report(args, follow(start, yes=args.yes))


def _task(args: Namespace) -> str:
    return (read_file(args.file) if args.file else read_argument(args.task)).removesuffix("\n")


def _run_list(args: Namespace) -> int:
    from crew.batch import tasks
    from crew.batch.manager import run_batch

    if args.tasks and args.each:
        raise ReflexionError("Give either --each or --tasks.")
    check = args.check or ""
    if args.tasks:
        text = read_argument("-") if args.tasks == Path("-") else read_file(args.tasks)
        listed = tasks.from_file(args.tasks, text)
    else:
        here, package = Path(args.folder).resolve(), choices(args)["folder"]
        listed = tasks.for_each(args.project, here, args.each, _task(args), check, package)
    listed = tasks.ready(listed, args.shard or (1, 1), check)
    jobs = 1 if args.jobs is None else args.jobs
    start = partial(run_batch, args.project, listed, jobs=jobs, sharded=bool(args.shard))
    return report_batch(args, start)
