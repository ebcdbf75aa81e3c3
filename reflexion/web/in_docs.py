"""Which of the project's docs hold a lesson, and why the others that it is due in do not."""

from crew.settings import load_settings
from crew.writer.promote import promote
from crew.writer.report import Promotion
from crew.writer.targets import Target, rules_of, targets
from crew.writer.wording import is_stand_in
from memory_store.lesson import ALREADY_IN, Lesson
from memory_store.redact import redact
from memory_store.root import is_private
from memory_store.storage.store import Store


def in_docs(store: Store, lesson: Lesson) -> list[dict[str, object]]:
    """Return each file with the lesson's `wording` there, or with `why_not`."""
    project = store.project
    found: list[dict[str, object]] = []
    lacking = []
    for target in targets(project, load_settings(project)):
        if entry := rules_of(project, target).get(lesson.id):
            wording = redact(entry.wording)
            found.append({"file": target.name, "binding": target.binding, "wording": wording})
        elif lesson.status == "graduated" or target.keeps(lesson):
            lacking.append(target)
    plan = promote(store, dry_run=True) if lacking else Promotion()
    for target in lacking:
        why_not = "this clone was set up with `--private`" if is_private(str(project)) else ""
        found.append({"file": target.name, "why_not": why_not or _why_not(lesson, target, plan)})
    return found


def _why_not(lesson: Lesson, target: Target, plan: Promotion) -> str:
    for one in plan.left_out:
        if one.lesson.id == lesson.id and one.target == target:
            return redact("; ".join(filter(None, [one.why, one.remedy])))
    if target.binding and ALREADY_IN in lesson.fields:
        return f"{lesson.fields[ALREADY_IN]} says it in other words"
    if not target.keeps(lesson):
        return "the mistake keeps coming back; reword it, or approve it again"
    if is_stand_in(lesson.rule):
        return "it is only a fix's lines; put its Heuristic into words"
    return "`reflexion promote` has yet to run"
