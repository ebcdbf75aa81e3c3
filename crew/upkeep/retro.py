"""The retro: groups the reflections since the last one, and proposes at most three changes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from crew.learning.rule_checks import says_none
from crew.models.prompt_text import bullets, clip
from crew.models.replies import Fields
from crew.models.roles import Roles
from crew.upkeep import recurrence
from memory_store import Lesson, Memory
from memory_store.errors import ReflexionError
from memory_store.files import read_text, write_atomic
from memory_store.lesson import MISSES_ALLOWED
from memory_store.logs.failure import same_failure
from memory_store.notation.code_spans import code_list
from memory_store.project import inside, local_dir
from memory_store.recall.ranking import missing_paths
from memory_store.root import MEMORY_DIR

MAX_PROPOSALS = 3
NEWEST_REFLECTIONS = 200
MIN_RUNS_FOR_LESSON = 2
MIN_USES_TO_GRADUATE = 3  # times met, plus runs helped
MAX_CONTEXT_PATHS = 5
MAX_WHY_CHARS = 200
DEAD_ENDS_SHOWN = 10
MAX_FIELD_CHARS = 200
TASK = "retro"

_STATE_FILE = f"{MEMORY_DIR}/.local/retro.json"


class Proposal(BaseModel):
    action: Literal["lesson", "graduate", "cut"]
    rule: str
    why: str
    lessons: list[str]  # the reflections behind a new lesson, or the one lesson concerned
    applied: str = ""  # the id of the lesson that it wrote or changed


class Retro(BaseModel):
    """What the last retro saw and proposed."""

    reviewed: set[str] = set()
    proposals: list[Proposal] = []


class Causes(Fields):
    groups: list[recurrence.Group]


def load(project: Path) -> Retro:
    path = inside(project, _STATE_FILE)
    try:
        return Retro.model_validate_json(read_text(path) or "{}")
    except ValidationError:
        raise ReflexionError(
            f"{path} cannot be read. Delete it, and run the retro again."
        ) from None


def save(project: Path, retro: Retro) -> None:
    local_dir(project)  # creates the folder
    write_atomic(inside(project, _STATE_FILE), retro.model_dump_json())


def review(retro: Retro, memory: Memory, roles: Roles) -> list[list[Lesson]]:
    """Bring `retro` up to date, and return the groups that hold a new reflection.

    What does not fit within the limits stays unreviewed, and comes up in the next retro.
    """
    lessons = memory.lessons()
    groups = grouped(_newest_reflections(lessons))
    new_groups = [group for group in groups if not _marks(group) <= retro.reviewed]
    proposals = _propose_lessons(retro, groups, lessons, roles)
    for mark, proposal in _cuts_and_graduations(lessons, memory.project):
        if mark not in retro.reviewed and len(proposals) < MAX_PROPOSALS:
            retro.reviewed.add(mark)
            proposals.append(proposal)
    still_open = [proposal for proposal in retro.proposals if not proposal.applied]
    retro.proposals = proposals or still_open
    return new_groups


def _newest_reflections(lessons: Sequence[Lesson]) -> list[Lesson]:
    reflections = [
        lesson
        for lesson in lessons
        if lesson.kind == "anti-pattern" and lesson.status == "unproven"
    ]
    reflections.sort(key=lambda reflection: reflection.last_met)
    return reflections[-NEWEST_REFLECTIONS:]


def grouped(reflections: Sequence[Lesson]) -> list[list[Lesson]]:
    """Group the reflections that met the same failure."""
    groups: list[list[Lesson]] = []
    for reflection in reflections:
        for group in groups:
            if any(_same_cause(reflection, member) for member in group):
                group.append(reflection)
                break
        else:
            groups.append([reflection])
    return groups


def _same_cause(one: Lesson, other: Lesson) -> bool:
    return same_failure(one.failure.splitlines(), other.failure.splitlines(), related_work=True)


def _mark(lesson: Lesson) -> str:
    """Return the lesson's entry in `Retro.reviewed`, which changes when it is met again."""
    # A time would not do, because events are stored in whole minutes.
    return f"{lesson.id} {lesson.recurrence}"


def _marks(group: Sequence[Lesson]) -> set[str]:
    return {_mark(reflection) for reflection in group}


def _run_count(group: Sequence[Lesson]) -> int:
    """Return the number of runs in which the group's failures were seen."""
    events = [event for reflection in group for event in reflection.events]
    return len({event.run or event.note for event in events if event.name == "seen"})


def _propose_lessons(
    retro: Retro, groups: list[list[Lesson]], lessons: Sequence[Lesson], roles: Roles
) -> list[Proposal]:
    """Propose a lesson for each cause that recurs, and mark the reflections as reviewed."""
    trusted = [lesson for lesson in lessons if lesson.trusted]
    unanswered = [group for group in groups if not any(_answers(one, group) for one in trusted)]
    reflections = [reflection for group in unanswered for reflection in group]
    new = _marks([one for one in reflections if not one.dead_end]) - retro.reviewed
    found: list[tuple[str, list[Lesson]]] = []
    if new and _run_count(reflections) >= MIN_RUNS_FOR_LESSON:
        found = [one for one in _causes(reflections, roles) if _marks(one[1]) & new]
    found.sort(key=lambda one: -_run_count(one[1]))
    waiting = {mark for _, group in found[MAX_PROPOSALS:] for mark in _marks(group)}
    retro.reviewed |= {mark for group in groups for mark in _marks(group)} - waiting
    return [_lesson_for(rule, group) for rule, group in found[:MAX_PROPOSALS]]


def _answers(lesson: Lesson, group: Sequence[Lesson]) -> bool:
    return any(member.id in lesson.fixes or _same_cause(lesson, member) for member in group)


def _causes(reflections: Sequence[Lesson], roles: Roles) -> Iterator[tuple[str, list[Lesson]]]:
    """Yield the rule for each cause that a capable model finds in several runs."""
    if roles.profile(TASK).is_small:
        return
    refuted = [clip(one.rule, MAX_FIELD_CHARS) for one in reflections if one.dead_end]
    dead_ends = bullets(refuted[-DEAD_ENDS_SHOWN:])
    unrefuted = [reflection for reflection in reflections if not reflection.dead_end]
    for part in recurrence.parts(unrefuted, _describe, roles, TASK):
        messages = list(map(_describe, part))
        values = {"reflections": recurrence.numbered(messages), "dead_ends": dead_ends}
        for found in recurrence.ask(roles, TASK, Causes, **values).groups:
            group = [part[at] for at in sorted(found.checked_quotes(messages))]
            if _run_count(group) >= MIN_RUNS_FOR_LESSON and not says_none(found.rule):
                yield found.rule, group


def _describe(reflection: Lesson) -> str:
    texts = (reflection.failure, reflection.fields.get("trace", ""), reflection.rule)
    failure, cause, advice = (" ".join(text.split())[:MAX_FIELD_CHARS] for text in texts)
    return f"Failure: {failure} Cause: {cause} Advice: {advice}"


def _lesson_for(rule: str, group: Sequence[Lesson]) -> Proposal:
    failure = clip(group[-1].failure or group[-1].title, MAX_WHY_CHARS)
    why = f"Met in {_run_count(group)} runs: {failure}"
    return Proposal(action="lesson", rule=rule, why=why, lessons=[one.id for one in group])


def _cuts_and_graduations(
    lessons: Sequence[Lesson], project: Path
) -> Iterator[tuple[str, Proposal]]:
    """Yield each proposal with a mark that changes when the evidence for it does."""
    trusted = [lesson for lesson in lessons if lesson.trusted]
    for lesson in sorted(trusted, key=lambda lesson: abs(lesson.weight), reverse=True):
        if why := _why_cut(lesson, project):
            proposal = Proposal(action="cut", rule=lesson.rule, why=why, lessons=[lesson.id])
        elif why := _why_graduate(lesson):
            proposal = Proposal(action="graduate", rule=lesson.rule, why=why, lessons=[lesson.id])
        else:
            continue
        outcomes = f"{lesson.count('helped')} {lesson.count('missed')}"
        yield f"{proposal.action} {_mark(lesson)} {outcomes}", proposal


def _why_cut(lesson: Lesson, project: Path) -> str:
    """Return the reason to retire the lesson, or "" if there is none."""
    if lesson.keeps_missing:
        return f"The mistake came back in each of the last {MISSES_ALLOWED} runs that had it."
    gone = missing_paths(project, lesson)
    if gone and len(gone) == len(lesson.paths):
        return f"Every file that it cites is gone: {', '.join(gone)}"
    return ""


def _why_graduate(lesson: Lesson) -> str:
    """Return the reason to make the lesson binding, or "" if there is none."""
    if lesson.status != "proven" or lesson.count("missed") or lesson.binding_decision:
        return ""
    helped = lesson.count("helped")
    if lesson.recurrence + helped < MIN_USES_TO_GRADUATE:
        return ""
    return f"Times met: {lesson.recurrence}. Runs helped: {helped}. It never missed."


def apply(proposal: Proposal, memory: Memory) -> Lesson:
    """Carry out a proposal that a person accepted, and return the lesson concerned."""
    if proposal.action == "lesson":
        lesson = _write_lesson(proposal, memory)
    else:
        lesson = _change_status(proposal, memory)
    proposal.applied = lesson.id
    return lesson


def _write_lesson(proposal: Proposal, memory: Memory) -> Lesson:
    group = [lesson for lesson in memory.store.lessons() if lesson.id in proposal.lessons]
    paths = list(dict.fromkeys(path for reflection in group for path in reflection.paths))
    return memory.remember(
        proposal.rule,
        context=code_list(paths[:MAX_CONTEXT_PATHS]),
        failure=group[-1].failure if group else "",
        fields={"fixes": " ".join(f"[{reflection.id}]" for reflection in group)},
    )


def _change_status(proposal: Proposal, memory: Memory) -> Lesson:
    lesson = memory.store.get(proposal.lessons[0])
    if lesson.rule != proposal.rule or not lesson.trusted:
        raise ReflexionError(f"[{lesson.id}] has changed since the retro, so it is left alone.")
    if proposal.action == "cut":
        return memory.store.record(lesson.id, "retired", note="in a retro")
    return memory.store.record(lesson.id, "graduated", note="in a retro")
