"""Shows a person what a project's files ask for, and asks whether they agree."""

import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from crew.consent import Request, left_out_note, visible
from crew.settings import PROMPT_FILES, prompts_request, settings_request
from memory_store.errors import ReflexionError
from reflexion.cli.output import is_attended, note

QUESTION = "Use these settings?"
_PADDING = re.compile(" {20,}")  # enough of it would push what stands before off the screen


def requests_at(project: Path, folder: str | Path) -> list[Request]:
    """Return what the project asks for, and each package on the way down to `folder`."""
    requests = [read() for read in _readers(project, folder)]
    return [request for request in requests if request.values]


def shown(requests: Iterable[Request]) -> str:
    lines = []
    for request in requests:
        lines.append(f"{visible(str(request.path))} sets:")
        for name, value in request.values.items():
            line = _PADDING.sub(lambda run: f"<{len(run[0])} spaces>", f"{name}: {value!r}")
            lines.append(f"  {visible(line)}")
    return "\n".join(lines)


def person_agrees() -> bool:
    """Ask at the terminal. With nobody there to read the question it is no, without waiting."""
    if not is_attended(sys.stderr):
        return False
    print(f"{QUESTION} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def seek_consent(args: Namespace, uses: str) -> None:
    """Before a command: ask about the settings that it `uses`, or else say what is left out."""
    waiting = []
    for read in _readers(args.project, args.folder):
        with suppress(ReflexionError, OSError):  # the command names the fault, if it needs the file
            request = read()
            if not request.is_agreed():
                request.mark_mentioned()
                waiting.append(request)
    needed = [request for request in waiting if _used_part(request, args, uses).values]
    if not needed:
        return
    if is_attended(sys.stderr):
        note(shown(needed))
    if person_agrees():
        for request in needed:
            request.agree()
    else:
        note(left_out_note([_used_part(request, args, uses) for request in needed]))


def _readers(project: Path, folder: str | Path) -> list[Callable[[], Request]]:
    """The prompts come first: they are long, and the check must stay on the screen."""
    here = Path(folder).resolve()
    places = [place for place in (*reversed(here.parents), here) if place.is_relative_to(project)]
    return [
        *(partial(prompts_request, project, file) for file in PROMPT_FILES),
        *(partial(settings_request, place) for place in places),
    ]


def _used_part(request: Request, args: Namespace, uses: str) -> Request:
    """Return the request without what the command does not read, or has a flag's word for."""

    def is_used(name: str) -> bool:
        if uses == "roles":
            return request.file in PROMPT_FILES
        return getattr(args, name, None) is None

    values = {name: value for name, value in request.values.items() if is_used(name)}
    return replace(request, values=values)
