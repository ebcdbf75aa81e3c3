"""Decides, with no chat model, whether two lessons say the same thing. In doubt they do not."""

from collections.abc import Callable, Iterable, Sequence

from memory_store.lesson import Lesson
from memory_store.stance import crossed, opposed, overlap

Cosine = Callable[[str, str], float]
SAME = 0.8


def repeats(one: Lesson, other: Lesson) -> bool:
    """The same rule, but for case, spacing and the final stop."""
    return _plain(one.rule) == _plain(other.rule)


def restates(new: Lesson, old: Lesson, cosine: Cosine, *, use_evidence: bool) -> bool:
    return (
        not crossed(new.rule, old.rule)
        and overlap(new.rule, old.rule) < 0.6
        and cosine(new.rule, old.rule) > SAME
    )


def _plain(rule: str) -> str:
    return " ".join(rule.casefold().replace("`", "").split()).rstrip(".。")


def twin(new: Lesson, near: Sequence[Lesson], cosine: Cosine, *, guessed: bool) -> Lesson | None:
    same = [old for old in near if repeats(new, old)]
    return next(
        iter(same or [o for o in near if restates(new, o, cosine, use_evidence=True)]), None
    )


def plausible(new: Lesson, near: Iterable[Lesson], cosine: Cosine) -> list[Lesson]:
    scored = [(cosine(new.rule, old.rule), old) for old in near if not opposed(new, old)]
    return [old for score, old in sorted(scored, key=lambda p: -p[0]) if score > 0.45][:3]
