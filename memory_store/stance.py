"""What a rule is for and what it is against, from its English. Embeddings cannot tell."""

import re
from dataclasses import dataclass
from functools import lru_cache

from memory_store.lesson import Lesson
from memory_store.query import STOP_WORDS, spaced

_AGAINST = (
    r"never|not|no|don't|dont|doesn't|mustn't|shouldn't|cannot|can't|avoid|without|instead of"
    r"|rather than|stop|forbid|ban|disable|disallow|omit|skip|exclude"
)
_REASON = r"because|since|as|so|otherwise|which|or else|unless"
_CONDITION = r"when|whenever|if|while|where"
_TOKEN = re.compile(
    rf"\b(?:(?P<against>{_AGAINST})|(?P<aside>{_REASON}|{_CONDITION})|(?P<turn>but|instead))\b"
    r"|(?P<end>[;:.!?](?:\s|$)|\s[-\u2013\u2014]\s)|(?P<comma>,\s)|(?P<word>[^\W_]+|[=!]==?|&&|\|\|)"
)
_FILLER = STOP_WORDS | {"always", "must", "please", "prefer", "make", "sure", "every", "ever"}
_ANTONYMS = [
    pair.split("/")
    for pair in [
        "before/after",
        "first/last",
        "above/below",
        "inside/outside",
        "on/off",
        "true/false",
        "sync/async\n",
        "",
        "",
        "",
        "upper/lower",
        "uppercase/lowercase",
        "absolute/relative",
        "tab/space",
        "single/double",
        "add/remove",
        "min/max\n",
        "",
        "",
        "",
        "increase/decrease",
        "keep/delete",
        "public/private",
        "ascending/descending",
        "lf/crlf",
    ]
    if "/" in pair
]


@dataclass(frozen=True)
class Stance:
    wants: frozenset[str]
    rejects: frozenset[str]
    words: frozenset[str]  # all of them, with those of its reasons and conditions


@lru_cache(maxsize=512)
def stance(rule: str) -> Stance:
    sides: dict[str, set[str]] = {"wants": set(), "rejects": set(), "aside": set()}
    side = "wants"
    for token in _TOKEN.finditer(spaced(rule.lower().replace("\u2019", "'"))):
        kind = token.lastgroup
        if kind == "word":
            if token[0] not in _FILLER:
                sides[side].add(stem(token[0]))
        elif kind == "against":
            side = {"wants": "rejects", "rejects": "rejects"}.get(side, side)
        else:
            side = "aside" if kind == "aside" else "wants"
    wants, rejects = sides["wants"], sides["rejects"]
    return Stance(
        frozenset(wants - rejects),
        frozenset(rejects - wants),
        frozenset(wants | rejects | sides["aside"]),
    )


def stem(word: str) -> str:
    return re.sub(r"(?<=\w\w\w)(?:ing|ed|es|e|(?<!s)s|ly)$", "", word)


def crossed(one: str, other: str) -> frozenset[str]:
    """The words that one rule wants and the other rejects."""
    a, b = stance(one), stance(other)
    return a.wants & b.rejects | a.rejects & b.wants


def overlap(one: str, other: str) -> float:
    """The share of the shorter rule's words that the other has too."""
    a, b = stance(one).words, stance(other).words
    return len(a & b) / max(1, min(len(a), len(b)))


def opposed(one: Lesson, other: Lesson) -> bool:
    return bool(crossed(one.rule, other.rule)) and overlap(one.rule, other.rule) >= 0.6
