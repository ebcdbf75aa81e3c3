"""A person's rejection as a halt: the lesson is a guess, and their reason stays with the run."""

from pathlib import Path

from crew.events import Reflected
from crew.learning.persons_words import IN_OWN_WORDS, has_a_copy, without_copies
from crew.learning.proving import CONTEXT_FILES
from crew.learning.rule_checks import says_none
from crew.models.prompt_text import clip, diff_for_prompt
from crew.models.replies import Fields, sentence
from crew.models.roles import Roles
from crew.upkeep.past_runs import PastRun, past_runs
from memory_store import Lesson, Memory
from memory_store.errors import ReflexionError
from memory_store.guards.diffs import added_lines
from memory_store.notation.code_spans import code_list

MAX_REASON_CHARS = 2_000
MAX_EVIDENCE_CHARS = 200
MAX_DIFF_CHARS = 12_000
TASK_SHARE = 4  # of the prompt
DIFF_SHARE = 3
HALT = "A person rejected the work."


class Rejection(Fields):
    evidence: str = sentence("", MAX_EVIDENCE_CHARS)  # only to fix the model's attention
    trace: str = sentence("")
    heuristic: str = sentence("")


def run_to_reject(project: Path) -> PastRun:
    """Return the latest run whose code is in the tree, or else the latest that finished."""
    finished = [run for run in past_runs(project) if run.status]
    if not finished:
        raise ReflexionError(
            "There is no finished run to reject. "
            "`reflexion remember` writes down a rule of your own."
        )
    # It stops at an undone run, or rejecting twice would reach for the run before that one.
    kept = next((run for run in finished if run.standing or run.undone), None)
    return kept if kept and kept.standing else finished[0]


def reflect_on(run: PastRun, reason: str, roles: Roles, memory: Memory) -> Lesson | None:
    """Mark the run as rejected, and store the lesson in the reason, if it holds one."""
    run.mark_rejected(reason)
    max_chars = roles.max_chars("reflect_on_rejection")
    values = {
        "task": clip(run.task, max_chars // TASK_SHARE),
        "diff": diff_for_prompt(run.diff, min(max_chars // DIFF_SHARE, MAX_DIFF_CHARS))
        or "(nothing)",
        "reason": reason,
    }
    their_words = [reason, run.task]

    def objection(answer: Rejection) -> str:
        return IN_OWN_WORDS if has_a_copy(answer.heuristic, their_words) else ""

    answer = roles.fields("reflect_on_rejection", Rejection, values, objection=objection)
    if not answer or says_none(answer.heuristic):
        return None
    changed = list(dict.fromkeys(line.path for line in added_lines(run.diff)))
    code = [name for name in changed if not name.endswith(".md")] or changed
    lesson = memory.remember(
        answer.heuristic,
        context=code_list(code[:CONTEXT_FILES]),
        kind="anti-pattern",
        origin="guess",
        run=run.id,
        fields={"halt": HALT, "trace": without_copies(answer.trace, their_words)},
    )
    roles.emit(
        Reflected(lesson.id, HALT, " ".join(reason.split()), answer.trace, answer.heuristic, False)
    )
    return lesson
