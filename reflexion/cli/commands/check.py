"""`reflexion check -- CMD`: runs a build as it is, and follows a failure with its lessons."""

import os
import sys
from argparse import REMAINDER, ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from memory_store.errors import ReflexionError
from reflexion.cli.output import emit_json, note

MAX_LESSONS = 3
SERVICE_SECONDS = 10
STOPPED = (130, 141, 143)  # by Ctrl-C, a closed pipe or `kill`, which is no failure of the build


def arguments(parser: ArgumentParser) -> None:
    parser.usage = "reflexion check [-h] [-C DIR] [--json] -- CMD..."
    parser.add_argument(
        "build", nargs=REMAINDER, metavar="CMD", help="the build; one quoted word goes to the shell"
    )
    parser.epilog = "It exits as the command does. Lessons go to standard error."


def main(args: Namespace) -> int:
    import shlex

    from reflexion.cli.passthrough import run_through

    build = args.build[1:] if args.build[:1] == ["--"] else args.build
    if not any(build):
        raise ReflexionError("Name the build to run, as in: reflexion check -- make test")
    in_shell = len(build) == 1 and not os.path.isfile(os.path.join(args.folder, build[0]))
    command = ["sh", "-c", *build] if in_shell else build
    # Under --json, standard output holds nothing but the document.
    out = sys.stderr if args.json else sys.stdout
    status, output = run_through(command, args.folder, out)
    failed = status != 0 and status not in STOPPED
    lessons = []
    if failed and not os.environ.get("REFLEXION_IN_RUN"):
        try:
            lessons = _lessons(args.project, shlex.join(build), output)
        except (ReflexionError, OSError) as error:  # the build's status stands all the same
            note(f"reflexion: no lessons were recalled. {error}")
    if args.json:
        errors = _errors(args.project, output) if failed else []
        emit_json({"status": status, "errors": errors, "lessons": lessons})
    elif lessons:
        note(_text(lessons))
    return status


def _errors(project: Path, output: str) -> list[str]:
    """Return the decisive lines of a failed build's output, without secrets."""
    from memory_store.logs.failure import error_lines
    from memory_store.logs.shorten import shortened

    return error_lines(shortened(output.replace(f"{project}/", "").encode()))


def _text(lessons: list[dict[str, Any]]) -> str:
    from memory_store.lesson import OWN_LESSONS_WIN
    from reflexion.hosts.hooks.wording import is_from_elsewhere, labelled

    lines = ["\nreflexion: lessons that match this failure"]
    lines += [f"  {labelled(lesson)}" for lesson in lessons]
    if any(map(is_from_elsewhere, lessons)):
        lines.append(f"  {OWN_LESSONS_WIN}")
    return "\n".join(lines)


def _lessons(project: Path, command: str, output: str) -> list[dict[str, Any]]:
    """Return the lessons that match a failed build's output, and log the failure."""
    from memory_store.logs.digest import digest
    from memory_store.service import client, hook_queries
    from reflexion.hosts.hooks.conversation import Conversation
    from reflexion.hosts.hooks.sources import has_lessons

    if not (output.strip() and has_lessons(str(project))):
        return []
    request = {"op": "hook_query", "output": output.replace(f"{project}/", ""), "command": command}
    reply = client.ask(str(project), request, SERVICE_SECONDS)
    if not reply or "error" in reply:  # no service is started: in CI it would outlive the job
        from memory_store.memory import Memory

        with Memory(project, progress=note) as memory:
            reply = hook_queries.answer(request, memory, wait=True)
    lessons: list[dict[str, Any]] = reply.pop("lessons")[:MAX_LESSONS]
    # An agent without hooks can now quote this failure in a reflection.
    if os.access(project, os.W_OK):
        Conversation(str(project), f"check-{digest(reply['log'])}").add("failure", **reply)
    return lessons
