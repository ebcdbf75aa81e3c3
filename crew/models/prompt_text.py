"""Lists, long texts and logs, in the shape and size that a prompt can take."""

import re
from collections.abc import Iterable, Sequence

from memory_store.guards.diffs import without_headers
from memory_store.lesson import OWN_LESSONS_WIN, PERSONAL, Lesson
from memory_store.logs.failure import error_lines, excerpt, looks_like_log
from memory_store.notation.code_spans import code_list

MAX_LOG_CHARS = 6_000
MAX_DIFF_CHARS = 12_000
MAX_EVIDENCE_CHARS = 200  # of a lesson's example, and of its error
NAMES_SHOWN = 10
MAX_NAME_CHARS = 300
LOG_SHARE = 10  # a log takes at most a tenth of a prompt

# Timings and addresses differ between equal builds, and would only defeat a prompt cache.
_VOLATILE = re.compile(
    r"(?m) in \d+\.\d+s\b|^.*\bduration_ms\b.*\n| at 0x[0-9a-f]{6,}|^[-=]{20,}\n|^ +[~^]+\n"
)


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def clip(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}\n[{len(text) - limit} more characters]"


def both_ends(text: str, limit: int) -> str:
    """Return the text, or its start and its end with the decisive lines that lie between."""
    if len(text) <= limit:
        return text
    start = text[: limit // 3]
    end = text[-(limit // 2) :]
    middle = text[len(start) : -len(end)]
    errors = error_lines(middle) if looks_like_log(middle) else []
    gap = f"[{len(middle):,} characters left out{', with these errors:' if errors else ''}]"
    return "\n".join([start, gap, *errors, *(["[...]"] if errors else []), end])


def first_few(names: Sequence[str]) -> str:
    """Return the names as one line, with a count of those that are left out."""
    shown = ", ".join(clip(name, MAX_NAME_CHARS) for name in names[:NAMES_SHOWN])
    more = len(names) - NAMES_SHOWN
    return f"{shown} and {more} more" if more > 0 else shown


def diff_for_prompt(diff: str, max_chars: int) -> str:
    return clip(without_headers(diff), min(max_chars, MAX_DIFF_CHARS))


def log_for_prompt(log: str, max_prompt_chars: int) -> str:
    if not log:
        return ""
    return _VOLATILE.sub("", excerpt(log, min(max_prompt_chars // LOG_SHARE, MAX_LOG_CHARS)))


def with_precedence(listed: str, lessons: Iterable[Lesson]) -> str:
    """Return a list of lessons, closed by a line on which win if any comes from outside."""
    if any(lesson.is_from_elsewhere for lesson in lessons):
        return f"{listed}\n{OWN_LESSONS_WIN}"
    return listed


def rule_line(lesson: Lesson) -> str:
    """Return a lesson for a long list: its rule on one line, and the files it is limited to."""
    text = " ".join(_with_origin(lesson).split())
    if lesson.globs:
        text += f" Only in: {code_list(lesson.scope)}"
    return text


def stated(lesson: Lesson) -> str:
    """Return a lesson as agents get it, with the start of its example and of its error."""
    text = _with_origin(lesson)
    if not lesson.active:
        text += " (unproven)"
    if lesson.origin == PERSONAL and lesson.context:  # it may be given where no search found it
        text += f" It applies to: {lesson.context[:MAX_EVIDENCE_CHARS]}"
    elif lesson.globs:
        text += f" It applies to: {code_list(lesson.scope)}"
    if example := lesson.fields.get("example"):
        text += f" For example: {example[:MAX_EVIDENCE_CHARS]}"
    error, _, _ = lesson.failure.partition("\n")
    if error:
        text += f" It prevents: {error[:MAX_EVIDENCE_CHARS]}"
    return text


def _with_origin(lesson: Lesson) -> str:
    if lesson.said:
        return f'({lesson.origin}, unconfirmed) {lesson.rule} The user said: "{lesson.said}"'
    return f"({lesson.origin}) {lesson.rule}" if lesson.origin else lesson.rule
