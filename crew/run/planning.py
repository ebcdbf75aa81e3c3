"""The pm-agent: keeps the few lessons that apply, sizes the task up, and writes the plan."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import get_args

from pydantic import Field, create_model
from pydantic.json_schema import SkipJsonSchema

from crew.events import Event, Planned, Recalled
from crew.execution.brief import MAX_LESSONS
from crew.gate.readings import MAX_RULES_CHARS
from crew.learning.house_rules import is_worded_in, phrases_of
from crew.models.prompt_text import clip, first_few, rule_line, stated, with_precedence
from crew.models.replies import Fields
from crew.run.overview import layout, outline
from crew.run.state import Relation, Run
from crew.workspace.navigate import named_in
from crew.workspace.reach import reached
from memory_store import Hit, Lesson
from memory_store.logs.failure import error_lines
from memory_store.recall import scope

MAX_STANDING_RULES = 5
MAX_STANDING_CHARS = 700  # for all of them together
MAX_STEPS = 8
MAX_STEP_CHARS = 600
MAX_LESSON_CHARS = 500
RANKED_RULES = 200
NUMBER_CHARS = 6  # before and after a rule in a numbered list
OVERVIEW_SHARE = 4  # the layout, the outline and the rules each take at most this share


class Plan(Fields):
    steps: list[str] = Field(default=[], json_schema_extra={"maxItems": MAX_STEPS})
    kind: str = Field(default="", json_schema_extra={"enum": ["change", "question"]})
    failures: str = Field(default="unclear", json_schema_extra={"enum": [*get_args(Relation)]})


class _Choice(Fields):
    lessons: list[int] = Field([], json_schema_extra={"maxItems": MAX_LESSONS})


class PlanWithLessons(Plan, _Choice):
    pass


def plan(run: Run, candidates: Sequence[Hit] = (), advice: str = "") -> Iterator[Event]:
    """Choose the lessons and plan. With `advice`, from a reflection, only plan again."""
    brief = run.brief
    _give_instructions(run, brief.task)
    # A run that is merely resumed has its plan.
    resumed = run.earlier and not run.earlier.message and not advice
    asks = not run.roles.profile("plan").is_small and not resumed
    others = _other_rules(run, candidates) if asks and not advice else []
    answer = _ask(run, candidates, others, advice) if asks else None
    if not advice and run.options.memory:
        brief.give(_kept(run, candidates, others, answer), run.project)
        brief.standing = [*run.assignment.lessons, *_standing_rules(run.memory.personal_lessons())]
        yield Recalled("task", [lesson.summary() for lesson in brief.all_lessons])
    if not (advice or resumed):
        _size_up(run, answer or Plan())
    if answer:
        brief.plan = [clip(step, MAX_STEP_CHARS) for step in answer.steps[:MAX_STEPS]]
        _give_instructions(run, "\n".join(brief.plan))
    if answer or resumed:
        yield Planned(brief.plan, run.relation, brief.only_a_question)


def _give_instructions(run: Run, text: str) -> None:
    """Add the project's instructions for the root, and for the files that `text` names."""
    named = named_in(text, run.workspace.files())
    run.brief.instructions += run.instructions.newly_in_scope([run.check.folder, *named])


def _other_rules(run: Run, candidates: Sequence[Hit]) -> list[Lesson]:
    """Return the rules in scope that search did not find, as far as they fit the prompt."""
    if not run.options.memory:
        return []
    found = {hit.lesson.id for hit in candidates}
    lessons = [*run.memory.in_use(), *run.memory.personal_lessons()]
    rules = [one for one in scope.in_project(lessons, run.workspace.files()) if one.id not in found]
    max_chars = min(MAX_RULES_CHARS, run.roles.max_chars("plan") // OVERVIEW_SHARE)
    if sum(map(_size, rules)) <= max_chars:
        return rules
    files = named_in(run.brief.task, run.workspace.files())
    hits = run.memory.recall(run.brief.task, RANKED_RULES, files=files, far=True, team=False)
    likeliest = scope.found_first(rules, [hit.lesson.id for hit in hits])
    return scope.within(likeliest, max_chars, _size)


def _size(rule: Lesson) -> int:
    return len(rule_line(rule)) + NUMBER_CHARS


def _ask(run: Run, candidates: Sequence[Hit], others: Sequence[Lesson], advice: str) -> Plan | None:
    brief = run.brief
    lessons = [*(hit.lesson for hit in candidates), *others]
    offered = [clip(stated(hit.lesson), MAX_LESSON_CHARS) for hit in candidates]
    offered += map(rule_line, others)
    numbered = "\n".join(f"{number}. {text}" for number, text in enumerate(offered, 1))
    errors = "\n".join(error_lines(brief.log)) if brief.log else ""
    max_chars = run.roles.max_chars("plan") // OVERVIEW_SHARE
    values = {
        "instructions": brief.instructions,
        "files": layout(run.workspace.files(), max_chars),
        "outline": outline(run.workspace, brief.task, errors, max_chars),
        "errors": errors,
        "known": first_few(brief.known),
        "earlier": brief.earlier,
        "advice": advice,
        "lessons": with_precedence(numbered, lessons),
        "task": brief.task,
    }
    schema = PlanWithLessons if lessons else Plan
    return run.roles.fields("plan", schema if errors else _without_failures(schema), values)


@cache
def _without_failures(schema: type[Plan]) -> type[Plan]:
    """Return the schema for a check that passes, which leaves no failures to ask about."""
    return create_model(schema.__name__, __base__=schema, failures=(SkipJsonSchema[str], "unclear"))


def _size_up(run: Run, answer: Plan) -> None:
    """Note whether the task is only a question, and whether it is to mend the known failures."""
    request = run.earlier.message if run.earlier else run.brief.task
    if answer.kind:
        run.brief.only_a_question = answer.kind == "question"
    else:
        run.brief.only_a_question = request.rstrip().endswith(("?", "\uff1f"))
    if answer.failures in get_args(Relation) and answer.failures != "unclear":
        run.relation = "to fix" if answer.failures == "to fix" else "unrelated"
    if run.relation == "unrelated" and run.brief.known:
        run.brief.log = "\n".join(error_lines(run.brief.log))  # their tracebacks would distract


def _kept(
    run: Run, candidates: Sequence[Hit], others: Sequence[Lesson], answer: Plan | None
) -> list[Lesson]:
    if isinstance(answer, PlanWithLessons):
        offered = [*(hit.lesson for hit in candidates), *others]
        return [lesson for number, lesson in enumerate(offered, 1) if number in answer.lessons]
    named = named_in(run.brief.task, run.workspace.files())
    sure = [hit.lesson for hit in candidates if hit.confident]
    return [one for one in _enforced(run, named) + sure if _may_hold(one, named)]


def _may_hold(lesson: Lesson, named: Sequence[str]) -> bool:
    return not (named and lesson.globs) or scope.in_scope([lesson], named) == [lesson]


def _enforced(run: Run, named: Sequence[str]) -> list[Lesson]:
    """Return the lessons whose error the check can raise on these files, in its very words."""
    with_errors = [one for one in run.memory.lessons() if one.trusted and one.failure]
    if not with_errors:
        return []
    known = phrases_of(reached(run.workspace, run.check.command, named).values())
    return scope.strongest_first(
        one for one in with_errors if is_worded_in(one.failure.splitlines(), known)
    )


def _standing_rules(personal: Sequence[Lesson]) -> list[Lesson]:
    """Return as many as fit of the personal lessons that name no error and no file.

    Those with no context at all come first. Otherwise the order is kept.
    """
    general = [lesson for lesson in personal if not (lesson.failure or lesson.paths)]
    chosen: list[Lesson] = []
    chars_left = MAX_STANDING_CHARS
    for lesson in sorted(general, key=lambda lesson: bool(lesson.context)):
        size = len(stated(lesson))
        if size <= chars_left and len(chosen) < MAX_STANDING_RULES:
            chosen.append(lesson)
            chars_left -= size
    return chosen
