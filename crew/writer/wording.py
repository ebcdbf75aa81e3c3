"""A lesson as a line of the docs, where no model words it. Pure."""

from collections.abc import Sequence

from memory_store.lesson import Lesson
from memory_store.notation.code_spans import code_list

MAX_REASON_CHARS = 160
SENTENCE_ENDS = (".", "!", "?", "。")
_STAND_IN = "Write code like "
_DIAGNOSES = ("logic: ", "syntax: ", "hallucination: ")  # how a model's Trace opens


def as_it_stands(lesson: Lesson) -> str:
    """Return the lesson's own rule, with its Trace if that is short and a person wrote it."""
    trace = lesson.fields.get("trace", "")
    is_a_models = trace.startswith(_DIAGNOSES) or lesson.count("guessed")
    return joined(lesson.rule, "" if is_a_models else trace)


def joined(rule: str, reason: str) -> str:
    parts = [rule, reason] if 0 < len(reason) <= MAX_REASON_CHARS else [rule]
    return " ".join(part if part.endswith(SENTENCE_ENDS) else f"{part}." for part in parts)


def stand_in(right: Sequence[str], wrong: Sequence[str]) -> str:
    """Return a rule made of a fix's own lines. Agents can use it, and the docs never get it."""
    return f"{_STAND_IN}{code_list(right)}, not {code_list(wrong)}."


def is_stand_in(rule: str) -> bool:
    return rule.startswith(_STAND_IN)
