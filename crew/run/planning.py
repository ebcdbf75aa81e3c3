"""The pm-agent: keeps the few lessons that apply, sizes the task up, and writes the plan."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import PurePosixPath
from typing import get_args

from pydantic import Field, create_model
from pydantic.json_schema import SkipJsonSchema

from crew.events import Event, Planned, Recalled
from crew.execution.brief import MAX_LESSONS
from crew.models.prompt_text import clip, first_few, stated, with_precedence
from crew.models.replies import Fields
from crew.run.overview import layout, outline
from crew.run.standing_rules import standing_rules
from crew.run.state import Relation, Run
from crew.workspace.navigate import named_in
from memory_store import Hit
from memory_store.logs.failure import error_lines

MAX_STEPS = 8
MAX_STEP_CHARS = 600
MAX_LESSON_CHARS = 500
OVERVIEW_SHARE = 4  # the layout and the outline each take at most a quarter of the prompt

# Only for when no model has said whether the task is a question.
_READS_AS_A_QUESTION = re.compile(
    r"(?is)\s*(explain|describe|why|what|where|how|which)\b|.*[?\uff1f]\s*$"
)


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
    asks = run.roles.profile("plan").plans and not resumed
    answer = _ask(run, candidates, advice) if asks else None
    if not advice and run.options.memory:
        brief.give([hit.lesson for hit in _kept(run, candidates, answer)], run.project)
        brief.standing = standing_rules(run.memory.personal_lessons())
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


def _ask(run: Run, candidates: Sequence[Hit], advice: str) -> Plan | None:
    brief = run.brief
    offered = (clip(stated(hit.lesson), MAX_LESSON_CHARS) for hit in candidates)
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
        "lessons": with_precedence(numbered, (hit.lesson for hit in candidates)),
        "task": brief.task,
    }
    schema = PlanWithLessons if candidates else Plan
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
        run.brief.only_a_question = bool(_READS_AS_A_QUESTION.match(request))
    if answer.failures in get_args(Relation) and answer.failures != "unclear":
        run.relation = "to fix" if answer.failures == "to fix" else "unrelated"
    if run.relation == "unrelated" and run.brief.known:
        run.brief.log = "\n".join(error_lines(run.brief.log))  # their tracebacks would distract


def _kept(run: Run, candidates: Sequence[Hit], answer: Plan | None) -> list[Hit]:
    if isinstance(answer, PlanWithLessons):
        return [hit for number, hit in enumerate(candidates, 1) if number in answer.lessons]
    return [hit for hit in candidates if hit.confident] or _nearby(run, candidates)[:1]


def _nearby(run: Run, candidates: Sequence[Hit]) -> list[Hit]:
    """Return the project's proven lessons from the folders of the files that the task names."""
    named = named_in(run.brief.task, run.workspace.files())
    folders = {PurePosixPath(name).parent for name in named}
    return [
        hit
        for hit in candidates
        if hit.lesson.trusted and not (hit.missing or hit.lesson.origin)
        if any(PurePosixPath(path).parent in folders for path in hit.lesson.paths)
    ]
