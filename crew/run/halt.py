"""Halt, Trace, Heuristic: the reflection that a second failed build in a row forces."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field, create_model

from crew.events import Event, Noted, Reflected, Refuted
from crew.execution.brief import MAX_REFLECTIONS
from crew.learning import episodes
from crew.learning.episodes import Build
from crew.learning.outcomes import record_dead_end
from crew.learning.persons_words import without_copies
from crew.learning.proving import context_of
from crew.learning.rule_checks import says_none
from crew.models.prompt_text import bullets, clip, diff_for_prompt, first_few, log_for_prompt
from crew.models.replies import Fields, sentence, sentence_or_none
from crew.quotes import stands_in
from crew.run.lookup import look_up
from crew.run.planning import plan
from crew.run.state import Run

MISTAKES = ["logic", "syntax", "hallucination"]
NOT_MY_MISTAKE = ["test-first", "known failure", "environment", "outdated test", "not my mistake"]
DIAGNOSIS_CHARS = 600
WORDS_CHARS = 1_000
DIFF_SHARE = 4
LINES_FOR_A_WEAK_MODEL = 2


class Reflection(Fields):
    evidence: str
    trace: str = sentence()
    category: str = Field("logic", json_schema_extra={"enum": [*MISTAKES]})
    heuristic: str = sentence_or_none()
    replan: bool = False

    @property
    def is_my_mistake(self) -> bool:
        return not says_none(self.heuristic) and self.category.lower() not in NOT_MY_MISTAKE


def halt_is_due(run: Run) -> bool:
    since_excused = run.builds[run.excused :]
    if not (run.options.reflect and episodes.must_halt(since_excused, run.settings.halt_after)):
        return False
    return all(red.tree != run.builds[-1].tree for red, _ in run.diagnoses)


def halt(run: Run) -> Iterator[Event]:
    build = run.builds[-1]
    run.halted.append(build)
    yield from _drop_dead_end(run)
    run.brief.halts += 1
    if not (run.attempts_left or run.options.memory):
        return  # nobody would ever read it
    answer = _diagnose(run, build)
    if not answer:
        return
    if not answer.is_my_mistake:
        yield _excuse(run, answer)
        return
    reflected = _keep(run, build, answer)
    yield reflected
    if answer.category.lower() == "hallucination" and run.options.research and run.attempts_left:
        yield from look_up(run, reflected)
    if answer.replan and run.attempts_left:
        yield from plan(run, advice=f"{answer.trace} {answer.heuristic}")


def _diagnose(run: Run, build: Build) -> Reflection | None:
    def objection(answer: Reflection) -> str:
        if not stands_in(answer.evidence, build.log):
            return "its evidence is not in the log. Copy one line exactly."
        return ""

    brief, max_chars = run.brief, run.roles.max_chars("reflect")
    # An enum of the real lines makes a server that honours schemas quote honestly.
    fields: dict[str, Any] = {"evidence": (str, Field(json_schema_extra={"enum": [*build.errors]}))}
    values = {
        "task": brief.task,
        "diff": diff_for_prompt(brief.diff, max_chars // DIFF_SHARE) or "(nothing)",
        "log": "\n".join(build.errors[:LINES_FOR_A_WEAK_MODEL]),
        "dead_ends": "",
        "known": first_few(brief.known),
        "words": "",
        "may_decline": False,
    }
    if not run.roles.profile("reflect").is_small:
        categories: list[Any] = [*MISTAKES, *NOT_MY_MISTAKE]
        fields |= {
            "trace": (str, sentence(length=DIAGNOSIS_CHARS)),
            "category": (str, Field("logic", json_schema_extra={"enum": categories})),
            "heuristic": (str, sentence("", DIAGNOSIS_CHARS)),
        }
        values |= {
            "log": log_for_prompt(build.log, max_chars),
            "dead_ends": bullets(brief.dead_ends[-MAX_REFLECTIONS:]),
            "words": clip(brief.last_words, WORDS_CHARS),
            "may_decline": True,
        }
    shape = create_model("Reflection", __base__=Reflection, **fields)
    return run.roles.fields("reflect", shape, values, objection=objection)


def _excuse(run: Run, answer: Reflection) -> Noted:
    """Store nothing, and start the count of failures again."""
    run.excused = len(run.builds)
    if answer.category.lower() == "known failure":
        run.relation = "unrelated"
    if answer.category.lower() not in NOT_MY_MISTAKE:
        return Noted(f"The diagnosis holds no lesson: {answer.trace}")
    return Noted(f"Not the agent's mistake ({answer.category}): {answer.trace}")


def _keep(run: Run, build: Build, answer: Reflection) -> Reflected:
    """Write the diagnosis down as a guess, and put it into the brief."""
    brief = run.brief
    category = answer.category.lower() if answer.category.lower() in MISTAKES else "logic"
    failures = len(episodes.failures_in_a_row(run.builds[run.excused :]))
    summary = f"{failures} builds failed in a row."
    trace = f"{category}: {answer.trace}"
    lesson_id = ""
    if run.options.memory:
        lesson = run.memory.remember(
            without_copies(answer.heuristic, [brief.task]),
            context=context_of(run.work.files(), build.command),
            failure=answer.evidence,
            kind="anti-pattern",
            origin="guess",
            run=run.id,
            fields={"halt": summary, "trace": without_copies(trace, [brief.task])},
        )
        if lesson.status != "retired":
            lesson_id = lesson.id
    reflected = Reflected(
        lesson_id, summary, answer.evidence, trace, answer.heuristic, answer.replan
    )
    run.diagnoses.append((build, reflected))
    if answer.heuristic not in brief.reflections + brief.dead_ends:
        brief.reflections.append(answer.heuristic)
    return reflected


def _drop_dead_end(run: Run) -> Iterator[Refuted]:
    """Take the last diagnosis out of the brief, if acting on it left the same failure."""
    if not run.diagnoses:
        return
    brief = run.brief
    red, last = run.diagnoses[-1]
    if last.heuristic in brief.reflections and episodes.is_dead_end(run.builds, red):
        brief.reflections.remove(last.heuristic)
        brief.dead_ends.append(last.heuristic)
        record_dead_end(run.memory.store, last.lesson, run.id)
        yield Refuted(last.lesson, last.heuristic)
