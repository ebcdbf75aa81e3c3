"""`reflexion recall`: asks the resident service, or does the work itself where there is none."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from memory_store import STATUS_WORDS
from memory_store.errors import ReflexionError, Unavailable
from memory_store.service import client
from reflexion.cli.inputs import read_argument
from reflexion.cli.output import emit, note
from reflexion.hosts.hooks.wording import is_from_elsewhere

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SILENT_SECONDS = 30  # a service that is at work gives signs of life


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", help="a question, a task or a log; - reads standard input")
    parser.add_argument("-k", type=int, default=3, metavar="N", help="how many (default: 3)")
    parser.add_argument(
        "--file",
        action="append",
        default=[],
        metavar="PATH",
        help="a file you are working on; lessons that cite it rank higher (repeatable)",
    )
    parser.add_argument(
        "--everywhere",
        action="store_true",
        help="search the proven lessons of every project on the team's Chroma server",
    )


def main(args: Namespace) -> int:
    text = read_argument(args.text)
    if not text.strip():
        raise ReflexionError("There is nothing to search for. Give a question, a task or a log.")
    files = [os.path.realpath(os.path.join(args.folder, file)) for file in args.file]
    hits = recalled(args.project, text=text, k=args.k, files=files, everywhere=args.everywhere)
    emit(args, hits, _text(hits))
    return 0


def recalled(project: Path, **query: object) -> list[dict[str, Any]]:
    """Return the hits, from the service if it is up. If not, it is started for the next call."""
    request = {"op": "recall", "wait": True, **query}
    reply = client.ask(str(project), request, SILENT_SECONDS, note)
    if not reply:
        reply = _answer_here(project, request)
        client.start(str(project))
    if "error" in reply:
        is_unavailable = reply["exit_status"] == Unavailable.exit_status
        raise (Unavailable if is_unavailable else ReflexionError)(reply["error"])
    return list(reply["hits"])


def _answer_here(project: Path, request: dict[str, Any]) -> dict[str, Any]:
    from memory_store.memory import Memory
    from memory_store.service.requests import answer

    with Memory(project, progress=note) as memory:
        return answer(memory, request)


def _text(hits: list[dict[str, Any]]) -> str:
    if not hits:
        return "No lesson matches. `reflexion list` shows them; `reflexion remember` adds one."
    own = [hit for hit in hits if not is_from_elsewhere(hit)]
    far = [hit for hit in hits if is_from_elsewhere(hit)]
    if not far:
        return _by_confidence(own, "No lesson clearly applies.")
    from memory_store.lesson import OWN_LESSONS_WIN

    beyond = _by_confidence(far, "No personal lesson clearly applies.")
    if not own:
        return beyond
    here = _by_confidence(own, "No lesson of this project clearly applies.")
    return "\n\n".join([here, f"From beyond this project. {OWN_LESSONS_WIN}", beyond])


def _by_confidence(hits: list[dict[str, Any]], none_is_sure: str) -> str:
    sure = [_entry(hit) for hit in hits if hit["confident"]]
    unsure = [_entry(hit) for hit in hits if not hit["confident"]]
    heading = "Less certain:" if sure else f"{none_is_sure} The nearest:"
    if not unsure:
        return "\n\n".join(sure)
    return "\n\n".join([*sure, heading, *unsure])


def _entry(hit: dict[str, Any]) -> str:
    source = hit.get("origin") or hit.get("project")
    status = STATUS_WORDS.get(hit["status"], hit["status"])
    facts = filter(None, [source, status, f"score {hit['score']:.2f}"])
    notes = {
        "the user said": hit.get("said", ""),
        "why": "; ".join(hit["why"]),
        "conflicts with": ", ".join(f"[{id}]" for id in hit["conflicts"]),
        "cites files that are gone": ", ".join(hit["missing"]),
    }
    lines = [hit["rule"], *(f"{label}: {text}" for label, text in notes.items() if text)]
    return "\n  ".join([f"[{hit['id']}] {hit['title']} ({', '.join(facts)})", *lines])
