"""What code can tell of a model's rule without reading it: that there is none, or no sentence."""

import re

from memory_store.lesson import Lesson
from memory_store.notation.code_spans import code_spans, without_code
from memory_store.recall.query import spaced

NONE = ("none", "null", "n/a")  # every prompt asks for the first where there is no rule
FEWEST_WORDS = 3


def says_none(rule: str) -> bool:
    """Whether the answer is empty or "none", perhaps with its reason: "None. It was a slip." """
    first_clause = re.split(r"[.,:;!]| [-\u2013\u2014(]", rule, maxsplit=1)[0]
    return not any(map(str.isalnum, rule)) or first_clause.strip(" \"'*(").lower() in NONE


def is_a_sentence(rule: str) -> bool:
    """Whether it has a few words. A small model often answers with a bare line of code."""
    is_bare_code = rule[:1].islower() and not rule.endswith((".", "!"))
    words = re.findall(r"(?<![\w.])[^\W\d_]+(?![\w(])", spaced(without_code(rule)))
    return not is_bare_code and len(words) + len(code_spans(rule)[:1]) >= FEWEST_WORDS


def retired_note(lesson: Lesson) -> str:
    """Return what to say when a run or an agent arrives at this retired lesson's rule."""
    return f"This rule was retired as [{lesson.id}], so it is not stored again: {lesson.rule}"
