"""What a hook may show unasked. The service works it out, so that the hook need import nothing.

Each request has "op": "unasked", and one of:
    "recent": N                  ->  {"lessons": […]}, last met first
    "prompt": text               ->  {"lessons": […]}, the confident ones, and the redacted "prompt"
    "output": log, "command": …  ->  such lessons, and the redacted "errors", "log" and "command"
    "lines": [[path, n, text]]   ->  {"findings": […]}, where guards fire
"""

from collections.abc import Callable, Sequence
from heapq import nlargest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memory_store.lesson import Lesson, recallable
from memory_store.redact import redact

if TYPE_CHECKING:
    from memory_store.recall.ranking import Hit

Message = dict[str, Any]
Recall = Callable[[str, int], list["Hit"]]

CANDIDATES = 6  # twice what is shown, since a conversation may have had some already
LOG_CHARS = 8_000


def answer(request: Message, lessons: Sequence[Lesson], recall: Recall) -> Message:
    if "recent" in request:
        return {"lessons": [lesson.summary() for lesson in most_recent(lessons, request["recent"])]}
    if "lines" in request:
        return {"findings": _findings(request["lines"], lessons)}
    if "output" in request:
        return _answer_to_output(request, lessons, recall)
    prompt = request["prompt"]
    return {"lessons": _confident(prompt, lessons, recall), "prompt": redact(prompt)}


def most_recent(lessons: Sequence[Lesson], limit: int) -> list[Lesson]:
    """Return the recallable lessons that were met last. In a tie, the later in its file wins."""
    return nlargest(limit, reversed(recallable(lessons)), key=lambda lesson: lesson.last_met)


def _findings(lines: list[list[Any]], lessons: Sequence[Lesson]) -> list[Message]:
    if not any("guard" in lesson.fields for lesson in lessons):
        return []  # without the cost of importing RE2
    from memory_store.guards.checking import check
    from memory_store.guards.diffs import Line

    findings = check(lessons, [Line(*line) for line in lines], report=lambda _: None)
    return [finding._asdict() for finding in findings]


def _answer_to_output(request: Message, lessons: Sequence[Lesson], recall: Recall) -> Message:
    from memory_store.logs.failure import error_lines, excerpt

    log = redact(excerpt(request["output"], LOG_CHARS))
    return {
        "errors": error_lines(log),
        "log": log,
        "command": redact(request["command"]),
        "lessons": _confident(log, lessons, recall),
    }


def _confident(text: str, lessons: Sequence[Lesson], recall: Recall) -> list[Message]:
    if not lessons or not text.strip():
        return []
    return [hit.lesson.summary() for hit in recall(text, CANDIDATES) if hit.confident]


def answer_by_keywords(project: str, request: Message) -> Message:
    """Answer from the files alone, for when the service is not up."""
    from memory_store.storage.store import Store

    lessons = Store(Path(project)).lessons()

    def recall(text: str, k: int) -> list["Hit"]:
        from memory_store.recall.keywords import recall_by_keywords

        return recall_by_keywords(lessons, text, k, project=Path(project))

    return answer(request, lessons, recall)
