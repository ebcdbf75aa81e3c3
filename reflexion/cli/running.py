"""What `run`, `continue` and `reject --redo` share: the flags, and a run at the terminal."""

import signal
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reflexion.cli.options import model_options
from reflexion.cli.output import emit, note

if TYPE_CHECKING:
    from crew.batch.ledger import Ledger
    from crew.events import Finished
    from crew.workspace.sandbox import Sandbox

_EXIT_STATUS = {"green": 0, "interrupted": 130}
_NOT_SOLVED = 1
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_ALLOWANCES = {
    "test-changes": "accept work that passes only with the tests that it changed",
    "known-failures": "accept work after which nothing fails that did not fail before",
}
_PARTS = {
    "reflect": "only retry, with no halt",
    "memory": "recall and store nothing",
    "guards": "do not check attempts against guards",
    "promote": "leave the docs alone",
    "research": "do not look up invented APIs",
}


def run_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--check", metavar="CMD", help="the command that judges the work (default: detected)")
    model_options(parser)
    add(
        "--executor",
        metavar="CMD",
        help="a program that edits, given the brief on standard input; or opencode, claude, codex "
        "or aider",
    )
    add("--max-attempts", type=int, metavar="N", help="failed attempts allowed (default: 5)")
    add("--timeout", type=float, metavar="S", help="seconds for one build (default: 600)")
    sandbox_options(parser)
    add("--yes", "-y", action="store_true", help="without a sandbox, do not ask before commands")
    for name, effect in _ALLOWANCES.items():
        add(f"--allow-{name}", action="store_true", default=None, help=effect)
    add("--halt-after", type=int, metavar="N", help="failed builds before a halt (default: 2)")
    add(
        "--edit",
        choices=["auto", "whole"],
        default="auto",
        help="whole: ask for whole files even if the model calls tools",
    )
    for name, effect in _PARTS.items():
        add(f"--no-{name}", dest=name, action="store_false", help=effect)
    add(
        "--no-review",
        dest="review",
        action="store_false",
        default=None,
        help="do not review the diff against the rules",
    )


def jobs_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--jobs", "-j", type=int, metavar="N", help="tasks of a list at a time (default: 1)"
    )


def sandbox_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--no-sandbox",
        dest="sandbox",
        action="store_false",
        default=None,
        help="run checks and commands with all your rights",
    )
    add(
        "--allow-network",
        action="store_true",
        default=None,
        help="let checks and commands reach the network, and this machine's servers",
    )
    add(
        "--allow-write",
        action="append",
        default=[],
        metavar="PATH",
        help="let checks and commands write here, and use sockets here; can be repeated",
    )


def sandbox_for(args: Namespace, stack: ExitStack) -> "Sandbox":
    """Open the sandbox that the flags ask for. Where there is none, the person is asked."""
    from crew.workspace.sandbox import NoSandbox, grants_for, open_sandbox
    from reflexion.cli.terminal import Terminal

    try:
        return stack.enter_context(open_sandbox(args.project, grants_for(**sandbox_choices(args))))
    except NoSandbox as error:
        Terminal().agree_to_no_sandbox(error)
        return stack.enter_context(open_sandbox(args.project, grants_for(sandbox=False)))


def sandbox_choices(args: Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in ("sandbox", "allow_network", "allow_write")}


def choices(args: Namespace) -> dict[str, Any]:
    """Return the run's options apart from its task."""
    from crew.run.options import RunOptions

    names = {field.name for field in fields(RunOptions)} - {"task", "folder"}
    return {name: getattr(args, name) for name in names} | {"folder": _package(args)}


def _package(args: Namespace) -> str:
    """Return the folder that -C names, or else the package in which the person stands."""
    from crew.workspace.checks import is_package

    here = Path(args.folder).resolve()
    if args.folder == ".":
        here = next(filter(is_package, [here, *here.parents]), args.project)
    if args.project not in here.parents:
        return ""
    return here.relative_to(args.project).as_posix()


def follow(start: Callable[..., "Finished"], *, yes: bool) -> "Finished":
    """Call `start`, showing its events and putting its questions to the person."""
    from crew.workspace.sandbox import NoSandbox
    from reflexion.cli.terminal import Terminal

    _stop_on_signals()
    with closing(Terminal()) as terminal:

        def allow(command: str) -> bool:
            agreed = terminal.confined or yes or terminal.confirm(f"Let the agent run {command!r}?")
            if not agreed:
                note("The agent's command was not run. --yes allows its commands.")
            return agreed

        start = partial(start, listener=terminal, allow=allow, decide=terminal.decide)
        try:
            return start()
        except NoSandbox as error:
            terminal.agree_to_no_sandbox(error)
        return start(sandbox=False)


def report(args: Namespace, finished: "Finished", document: object = None) -> int:
    """Print the run's summary, and return the exit status."""
    from reflexion.cli.closing import closing_summary

    _print_result(args, document or asdict(finished), closing_summary(finished))
    return _EXIT_STATUS.get(finished.status, _NOT_SOLVED)


def report_batch(args: Namespace, start: Callable[..., "Ledger"]) -> int:
    """Show the batch that `start` runs, print its summary, and return the exit status."""
    from crew.batch.account import account
    from crew.run.options import RunOptions
    from reflexion.cli.batch_view import batch_summary, follow_batch

    _stop_on_signals()
    ledger = follow_batch(partial(start, yes=args.yes), RunOptions("", **choices(args)))
    document = account(ledger)
    _print_result(args, document, batch_summary(document))
    if ledger.stop:
        return ledger.stop.exit_status
    return 0 if ledger.having("green") == ledger.tasks else _NOT_SOLVED


def _print_result(args: Namespace, document: object, summary: str) -> None:
    emit(args, document, summary)
    if args.json:
        note(summary)


def _stop_on_signals() -> None:
    for stop in _STOP_SIGNALS:
        signal.signal(stop, _interrupt_once)


def _interrupt_once(*_: object) -> None:
    # A second Ctrl-C must not break off the restore.
    for stop in _STOP_SIGNALS:
        signal.signal(stop, signal.SIG_IGN)
    raise KeyboardInterrupt
