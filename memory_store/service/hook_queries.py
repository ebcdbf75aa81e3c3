"""What a hook may show unasked. The service works it out, so that the hook need import nothing.

Each request has "op": "hook_query", and one of:
    "start": instruction file    ->  {"lessons": […], "left_out": N}, the rules that it lacks
    "touched": […], "known": ids ->  the same, of the other rules whose globs match those files
    "prompt": text               ->  {"lessons": […]}, confident and active; the redacted "prompt"
    "output": log, "command": …  ->  confident lessons; the redacted "errors", "log" and "command"
    "lines": [[path, n, text]]   ->  {"findings": […]}, where the project's own guards fire
A local, personal or team lesson has an "origin". A hook with no lessons to look up imports this
module just to redact, so it loads the rest late.
"""

from __future__ import annotations

from memory_store.redact import redact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from memory_store.lesson import Lesson
    from memory_store.memory import Memory
    from memory_store.recall.ranking import Hit
    from memory_store.service.keyword_memory import KeywordMemory

    Message = dict[str, Any]
    Recall = Callable[[str, int], list[Hit]]

CANDIDATES = 6  # twice what is shown, since a conversation may have had some already
LOG_CHARS = 8_000
COMMAND_CHARS = 1_000
_RULE_REQUESTS = {"start", "touched"}


def answer(request: Message, memory: Memory, *, wait: bool = False) -> Message:
    """Answer from the index. With `wait`, the team's server is given a moment."""
    return _answer(request, memory, lambda text, k: memory.recall(text, k, far=True, wait=wait))


def answer_by_keywords(project: str, request: Message) -> Message:
    """Answer from the files alone, for when the service is not up."""
    from pathlib import Path

    from memory_store.service.keyword_memory import KeywordMemory

    memory = KeywordMemory(Path(project))
    return _answer(request, memory, memory.recall)


def answer_without_lessons(request: Message) -> Message:
    """Return the reply in which nothing is found. It still holds the redacted texts."""
    if "lines" in request:
        return {"findings": []}
    if "prompt" in request:
        return {"lessons": [], "prompt": redact(request["prompt"])}
    if "output" in request:
        from memory_store.logs.excerpts import error_lines
        from memory_store.logs.shorten import redacted_excerpt

        log = redacted_excerpt(request["output"], LOG_CHARS)
        command = redact(request["command"])[:COMMAND_CHARS]
        return {"errors": error_lines(log), "log": log, "command": command, "lessons": []}
    return {"lessons": [], "left_out": 0}


def _answer(request: Message, memory: Memory | KeywordMemory, recall: Recall) -> Message:
    if request.keys() & _RULE_REQUESTS:
        return _rules(request, memory)
    if "lines" in request:
        return {"findings": _findings(request["lines"], memory.in_use())}
    reply = answer_without_lessons(request)
    text = reply["log"] if "output" in request else request["prompt"]
    if text.strip():
        found = [hit.lesson for hit in recall(text, CANDIDATES) if hit.confident]
        if "prompt" in request:  # a guess comes back only for its own failure
            found = [lesson for lesson in found if lesson.active]
        elif found:
            found = _for_output(found, reply)
        reply["lessons"] = [lesson.summary() for lesson in found]
    return reply


def _for_output(found: list[Lesson], reply: Message) -> list[Lesson]:
    """If the log names no cause, require the same failure."""
    from memory_store.logs.failure import same_failure, states_a_cause

    if states_a_cause(reply["log"]):
        return found
    return [lesson for lesson in found if same_failure(lesson.failure, reply["errors"])]


def _rules(request: Message, memory: Memory | KeywordMemory) -> Message:
    from memory_store.service.rulebook import rulebook_of

    book = rulebook_of(memory)
    if "start" in request:
        chosen = book.at_start(request["start"])
    else:
        chosen = book.for_files(request["touched"], set(request["known"]))
    return {"lessons": [one.summary() for one in chosen.lessons], "left_out": chosen.left_out}


def _findings(lines: list[list[Any]], lessons: Sequence[Lesson]) -> list[Message]:
    if not any("guard" in lesson.fields for lesson in lessons):
        return []  # without the cost of importing RE2
    from memory_store.guards.checking import check
    from memory_store.guards.diffs import Line

    findings = check(lessons, [Line(*line) for line in lines], report=lambda _: None)
    return [finding._asdict() for finding in findings]
