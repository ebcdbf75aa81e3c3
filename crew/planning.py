"""The pm-agent: keeps the few lessons that apply, and writes the plan."""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel, Field

from crew.brief import MAX_LESSONS, clip, stated
from crew.events import Event, Planned, Recalled
from crew.navigate import listing
from crew.replies import Fields
from crew.run import Run
from memory_store import Hit
from memory_store.failure import error_lines

MAX_STEPS = 8


class Plan(Fields):
    steps: list[str] = Field([], json_schema_extra={"maxItems": MAX_STEPS})


class _Choice(BaseModel):
    lessons: list[int] = Field([], json_schema_extra={"maxItems": MAX_LESSONS})


class PlanWithLessons(Plan, _Choice):
    pass


def plan(run: Run, candidates: Sequence[Hit] = (), advice: str = "") -> Iterator[Event]:
    brief = run.brief
    offered = [f"{n}. {clip(stated(hit.lesson), 400)}" for n, hit in enumerate(candidates, 1)]
    values = {
        "files": listing(run.workspace.files(), limit=run.roles.room("plan") // 400),
        "errors": "\n".join(error_lines(brief.log, 3)) if brief.log else "",
        "advice": advice,
        "lessons": "\n".join(offered),
        "task": brief.task,
    }
    shape = PlanWithLessons if candidates else Plan
    answer = run.roles.fields("plan", shape, values, max_tokens=300)
    if isinstance(answer, PlanWithLessons):
        kept = [hit for n, hit in enumerate(candidates, 1) if n in answer.lessons]
    else:
        kept = [hit for hit in candidates if hit.confident]
    if not advice and run.options.memory:
        brief.give(hit.lesson for hit in kept)
        yield Recalled("task", [lesson.summary() for lesson in brief.lessons])
    brief.plan = [clip(step, 400) for step in answer.steps[:MAX_STEPS]] if answer else []
    yield Planned(brief.plan)
