"""Asks a model whether a new rule repeats a known lesson, or contradicts one."""

from collections.abc import Sequence

from crew.models.replies import Fields
from crew.models.roles import Roles
from memory_store.lesson import Lesson
from memory_store.memory import Relation


class Repeat(Fields):
    same_as: int = 0
    contradicts: int = 0


def relation_to(roles: Roles, rule: str, nearest: Sequence[Lesson]) -> Relation:
    if roles.profile("judge_repeat").is_small:
        return Relation()  # a false merge is worse than a duplicate
    numbered = dict(enumerate(nearest, 1))
    known = "\n".join(f"{number}. {lesson.rule}" for number, lesson in numbered.items())
    answer = roles.fields("judge_repeat", Repeat, {"lessons": known, "rule": rule}) or Repeat()
    opposite = numbered.get(answer.contradicts)
    if opposite and opposite.status != "retired":
        return Relation(contradicts=opposite)
    return Relation(same_as=None if opposite else numbered.get(answer.same_as))
