"""Parses the command line and turns errors into messages. Only the chosen command is imported."""

import argparse
import keyword
import os
import sys
from collections.abc import Collection
from functools import partial
from importlib import import_module
from io import TextIOWrapper
from itertools import pairwise, takewhile
from types import ModuleType

from memory_store.environment import private_env
from memory_store.errors import ReflexionError
from memory_store.project import find_project
from memory_store.root import has_lesson_files
from reflexion.cli.output import discard, emit_json, note

TYPE_CHECKING = False  # importing typing would slow `recall`
if TYPE_CHECKING:
    from typing import NoReturn

BAD_USAGE = 2
INTERRUPTED = 130
HELP_WIDTH = 78  # to ask the terminal, argparse would import shutil for every command

GROUPS = {
    "start here": {
        "init": "set this project up: its check, your agents' hooks, and a look at the past",
        "run": "have the crew do a task or a list of them, and learn from failed builds",
        "status": "show what was caught, what still repeats, the cost, and any problems",
        "remember": "write down a lesson",
        "recall": "find the lessons that bear on a question, a task or a log",
        "inbox": "accept, edit or decline the proposed lessons",
        "review": "put changes to the guards, the checks and a reviewer",
        "ui": "serve a local page of lessons, runs and charts",
    },
    "after a run": {
        "continue": "take up the last run or batch: answer it, follow it up, or resume it",
        "undo": "reverse the last finished run",
        "reject": "tell the crew that the last run is not what you asked for",
    },
    "lessons": {
        "list": "list the lessons",
        "show": "show one lesson with its proof and history",
        "approve": "vouch for lessons, or accept proposals",
        "retire": "take lessons out of use, or decline proposals",
        "import": "read lessons from a Markdown file of your own",
        "learn": "find what people have had to repeat, and propose cures",
    },
    "upkeep": {
        "doctor": "compare what the files hold with what an agent would receive",
        "promote": "write proven lessons into CONTRIBUTING.md and AGENTS.md",
        "verify": "take each proven fix back out, and see whether the build still fails",
        "retro": "propose lessons and cuts from the reflections since the last retro",
        "prune": "move retired lessons to the archive file",
    },
    "tools": {
        "guard": "check changed lines against the lessons' guards",
        "check": "run a build, and show matching lessons if it fails",
        "research": "answer a question, with checked citations",
    },
    "set-up": {
        "install": "set up Claude Code, Codex or OpenCode to use this memory",
        "uninstall": "take out the hooks, the service, the caches and the local state",
        "trust": "show the project's settings that need your consent, and agree to them",
        "watch": "keep the index and the docs up to date as lessons change",
        "stop": "end the resident service",
        "completion": "print a shell completion script",
        "hook": "answer one hook call of an agent host",
        "mcp": "serve the memory over MCP on standard input and output",
    },
}
COMMANDS = {name: purpose for group in GROUPS.values() for name, purpose in group.items()}
READ_LESSONS = ("recall", "list", "show", "guard", "review", "run", "promote", "verify", "retro")
# Which of a project's settings a command uses, so that a person is asked about those first.
# A command that is missing here gets no more than was agreed to, but does not ask.
SETTINGS_USED = {
    **dict.fromkeys(("run", "continue", "reject", "verify", "review"), "all"),
    **dict.fromkeys(("research", "retro", "promote"), "all"),
    **dict.fromkeys(("learn", "import", "install"), "roles"),
}


class _UsageError(Exception):
    """The command line cannot be parsed."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> "NoReturn":
        """Report as argparse does, but raise, so that `main` can answer in JSON too."""
        self.print_usage(sys.stderr)
        note(f"{self.prog}: error: {message}")
        raise _UsageError(message)


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def add_argument(self, action: argparse.Action) -> None:
        if action.dest != "command":  # the description lists those in groups
            super().add_argument(action)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"reflexion {version('reflexion-crew')}")
        parser.exit()


def _shared_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-C",
        dest="project",
        metavar="DIR",
        default=argparse.SUPPRESS,
        help="the project (default: the one that contains the current folder)",
    )
    parser.add_argument(
        "--json", action="store_true", default=argparse.SUPPRESS, help="print one JSON document"
    )


def build_parser(
    detailed: Collection[str] = COMMANDS, named: Collection[str] = COMMANDS
) -> argparse.ArgumentParser:
    """Return a parser for the `named` commands, with the arguments of the `detailed` ones."""
    parser = _Parser(
        prog="reflexion",
        description=_overview(),
        epilog="exit status: 0 done; 1 not solved, or a lesson is broken; 2 bad usage or set-up;\n"
        "3 a model or a service is unavailable",
        formatter_class=partial(_Formatter, width=HELP_WIDTH),
        usage="reflexion [-C DIR] [--json] COMMAND ...",
    )
    _shared_options(parser)
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(dest="command", prog="reflexion", metavar="COMMAND")
    for name in named:
        purpose = COMMANDS[name]
        command = commands.add_parser(
            name,
            help=purpose,
            description=f"{purpose[0].upper()}{purpose[1:]}.",
            formatter_class=partial(argparse.HelpFormatter, width=HELP_WIDTH),
        )
        if name in detailed:
            module = _command_module(name)
            module.arguments(command)
            _shared_options(command)
            command.set_defaults(main=module.main)
    return parser


def _overview() -> str:
    lines = ["A crew of coding agents that pays for a mistake once."]
    for title, group in GROUPS.items():
        lines += ["", f"{title}:", *(f"  {name:12}{purpose}" for name, purpose in group.items())]
    return "\n".join(lines)


def _command_module(name: str) -> ModuleType:
    suffix = "_" if keyword.iskeyword(name) else ""
    return import_module(f"reflexion.cli.commands.{name}{suffix}")


def main(argv: list[str]) -> int:
    """Run one command line, and return its exit status."""
    if isinstance(sys.stdout, TextIOWrapper):  # a lesson may hold more than the locale can show
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = _parse(argv)
    except _UsageError as error:
        if "--json" in takewhile(lambda arg: arg != "--", argv):
            emit_json({"error": str(error)})
        return BAD_USAGE
    try:
        _refuse_to_vouch_inside_a_run(argv)
        return _run(args)
    except BrokenPipeError:  # piped into `head`
        discard(sys.stdout)
        return 0
    except (ReflexionError, OSError, UnicodeError) as error:
        note(f"reflexion: {error}")
        if args.json:
            emit_json({"error": str(error)})
        return error.exit_status if isinstance(error, ReflexionError) else BAD_USAGE
    except KeyboardInterrupt:
        note("reflexion: interrupted.")
        return INTERRUPTED


def _parse(argv: list[str]) -> argparse.Namespace:
    # A folder after -C may have a command's name.
    words = [arg for before, arg in pairwise(["", *argv]) if before != "-C" and arg[:1] != "-"]
    chosen = [word for word in words[:1] if word in COMMANDS]
    parser = build_parser(detailed=chosen, named=chosen or COMMANDS)
    args = parser.parse_args(argv, argparse.Namespace(project=".", json=False))
    if not args.command:
        parser.print_help(sys.stderr if args.json else sys.stdout)
        raise _UsageError("Name a command. `reflexion --help` lists them.")
    return args


def _refuse_to_vouch_inside_a_run(argv: list[str]) -> None:
    if os.environ.get("REFLEXION_IN_RUN"):
        from crew.learning.vouching import vouches

        if name := vouches(argv):
            raise ReflexionError(
                f"`reflexion {name}` is a person's to run, and not a run's agent's."
            )


def _run(args: argparse.Namespace) -> int:
    args.folder = args.project  # relative paths start here, which may be below the project
    args.project = find_project(args.folder)
    if args.command in READ_LESSONS and not has_lesson_files(str(args.project)):
        from memory_store.storage.presence import require_present

        require_present(args.project)
    with private_env():
        if args.command in SETTINGS_USED:
            from reflexion.cli.consenting import seek_consent

            seek_consent(args, SETTINGS_USED[args.command])
        status: int = args.main(args)
    sys.stdout.flush()
    return status
