"""The pm-agent: keeps the few lessons that apply, and writes the plan."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from pydantic import Field

from crew.brief import MAX_LESSONS, clip, stated
from crew.events import Event, Planned, Recalled
from crew.navigate import listing, named_in
from crew.replies import Fields
from crew.run import Run
from memory_store import Hit
from memory_store.failure import error_lines

MAX_STEPS = 8


class Plan(Fields):
    steps: list[str] = Field([], json_schema_extra={"maxItems": MAX_STEPS})


class Choice(Fields):
    lessons: list[int] = Field([], json_schema_extra={"maxItems": MAX_LESSONS})


class PlanWithLessons(Plan, Choice):
    pass


def plan(run: Run, candidates: Sequence[Hit] = (), advice: str = "") -> Iterator[Event]:
    brief, roles = run.brief, run.roles
    files = run.workspace.files()
    # A small model's plan is only a worse copy of the task, and it rarely says "no lesson".
    small = roles.is_small("plan")
    if small:
        folders = {PurePosixPath(name).parent for name in named_in(brief.task, files)}
        candidates = [hit for hit in candidates if hit.confident or _learned_in(hit, folders)]
    offered = [f"{n}. {clip(stated(hit.lesson), 400)}" for n, hit in enumerate(candidates, 1)]
    values = {
        "files": "" if small else listing(files),
        "errors": "\n".join(error_lines(brief.log, 3)) if brief.log and not small else "",
        "advice": advice,
        "lessons": "\n".join(offered),
        "task": brief.task,
        "wants_steps": not small,
    }
    shape: type[Fields] = Choice if small else PlanWithLessons if candidates else Plan
    answer = roles.fields("plan", shape, values) if candidates or not small else None
    if isinstance(answer, Choice):
        kept = [hit for n, hit in enumerate(candidates, 1) if n in answer.lessons]
    else:
        kept = [hit for hit in candidates if hit.confident]
    if not advice and run.options.memory:
        brief.give([hit.lesson for hit in kept], run.project)
        yield Recalled("task", [lesson.summary() for lesson in brief.lessons])
    if isinstance(answer, Plan):
        brief.plan = [clip(step, 400) for step in answer.steps[:MAX_STEPS]]
        yield Planned(brief.plan)


def _learned_in(hit: Hit, folders: set[PurePosixPath]) -> bool:
    return not hit.missing and any(PurePosixPath(p).parent in folders for p in hit.lesson.paths)
