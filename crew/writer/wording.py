"""A lesson as a line of the docs: its rule and a short reason, by a model or as it stands."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from crew.models.replies import Fields, sentence
from crew.writer.soundness import SENTENCE_ENDS, is_negated, is_short_reason, why_unsound
from memory_store.lesson import Lesson, code_spans
from memory_store.logs.error_line import message

if TYPE_CHECKING:
    from crew.models.roles import Roles

MAX_PROMPTED_ERROR_CHARS = 300
LEAST_SHARE_OF_WORDS = 0.5  # of the lesson's words, that a rewording must keep
LEAST_SHARE_OF_NEWS = 0.4  # of a reason's words, that the rule must lack

_CATEGORY = re.compile(r"^(logic|syntax|hallucination): ")
_DOTTED_OR_SNAKE_NAME = re.compile(r"\w+[._]\w[\w.]*\w")
_PLAIN_CLAUSE = re.compile(r"(?:[^\W\d_]|[ ,.'-])+")
# "Dates need a time zone" and "a price must be whole", but not "add must return the sum".
_REQUIREMENT = re.compile(r"(?:[A-Z][a-z]+|an?|the|each|every|all) (?:.* )?(?:must|needs?)\b")
# A diagnosis that tells what one piece of work did says nothing to a later reader.
_STORY = re.compile(r"(?i)(?:i|we|my|it|the (?:agent|function|code|change|edit|attempt))\b")
_LOWER_CASE_WORD = re.compile(r"[^\W\d_]+[ ,']")
# How earlier versions gave an error as the reason.
_ERROR_AS_REASON = re.compile(r' Otherwise(?:: `+ ?(.+?) ?`+| a test fails with "(.+)")\.$')
_WORD = re.compile(r"\w{3,}")


class Wording(Fields):
    rule: str = sentence()
    reason: str = sentence("")


def as_it_stands(lesson: Lesson) -> str:
    """Return the lesson's own rule, with a short reason if it has one."""
    return _joined(lesson.rule, _own_reason(lesson))


def worded_by(roles: "Roles") -> Callable[[Lesson], str]:
    """Return a function that has the writer word a lesson, and keeps only what is faithful."""

    def word(lesson: Lesson) -> str:
        cause = _trace(lesson) or _error(lesson)[:MAX_PROMPTED_ERROR_CHARS]
        answer = roles.fields("word_rule", Wording, {"rule": lesson.rule, "reason": cause})
        if not answer or not _is_faithful(answer.rule, lesson.rule):
            return as_it_stands(lesson)
        offered = answer.reason if _explains(answer.reason, answer.rule) else ""
        if not roles.profile("word_rule").is_small:
            return _joined(answer.rule, offered or _own_reason(lesson))
        # A small model makes causes up, so what the build said comes first.
        return _joined(answer.rule, _own_reason(lesson) or offered)

    return word


def without_error(wording: str, lesson: Lesson) -> str:
    """Return an older entry's wording without the lesson's own error at its end."""
    found = _ERROR_AS_REASON.search(wording)
    if not found:
        return wording
    quoted = (found[1] or found[2]).rstrip(".…")
    return wording[: found.start()] if quoted in " ".join(lesson.failure.split()) else wording


def names_in(rule: str) -> list[str]:
    """Return the code that a rule names, with or without backticks."""
    return code_spans(rule) + _DOTTED_OR_SNAKE_NAME.findall(rule)


def _is_faithful(wording: str, rule: str) -> bool:
    """Whether the wording is sound, and keeps the rule's names, negation and most of its words."""
    if why_unsound(wording) or is_negated(wording) != is_negated(rule):
        return False
    if not all(name in wording for name in names_in(rule)):
        return False
    shared = _words(wording) & _words(rule)
    return len(shared) >= LEAST_SHARE_OF_WORDS * len(_words(rule))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def _trace(lesson: Lesson) -> str:
    return _CATEGORY.sub("", lesson.fields.get("trace", ""))


def _error(lesson: Lesson) -> str:
    first_line, _, _ = lesson.failure.partition("\n")
    return message(first_line)


def _own_reason(lesson: Lesson) -> str:
    """Return the lesson's Trace, else a requirement that its error spells out in words, or ""."""
    trace = _trace(lesson)
    if _explains(trace, lesson.rule) and not _STORY.match(trace):
        return trace
    for clause in _error(lesson).split(": "):
        is_requirement = _PLAIN_CLAUSE.fullmatch(clause) and _REQUIREMENT.match(clause)
        if is_requirement and _explains(clause, lesson.rule):
            return clause
    return ""


def _explains(reason: str, rule: str) -> bool:
    """Whether the reason is short and plain, and does more than say the rule again."""
    words = _words(reason)
    is_news = len(words - _words(rule)) >= LEAST_SHARE_OF_NEWS * len(words)
    return is_news and is_short_reason(reason)


def _joined(rule: str, reason: str) -> str:
    reason = reason.strip()
    if not reason:
        return _with_full_stop(rule.strip())
    if _LOWER_CASE_WORD.match(reason):  # a name such as os.path keeps its spelling
        reason = reason[0].upper() + reason[1:]
    return f"{_with_full_stop(rule.strip())} {_with_full_stop(reason)}"


def _with_full_stop(text: str) -> str:
    return text if text.endswith(SENTENCE_ENDS) else f"{text}."
