"""After green: the lasting lesson, written from the red-to-green diff and kept with its proof."""

import re
from collections.abc import Iterable, Iterator, Sequence

from crew.events import Answered, Event, Learned, Noted, Refused
from crew.learning.house_rules import is_worded_in, own_words
from crew.learning.outcomes import record_dead_end
from crew.learning.persons_words import has_a_copy
from crew.learning.proving import Fix, Worded, prove
from crew.learning.rule_checks import is_a_sentence, retired_note, says_none
from crew.models.prompt_text import clip
from crew.models.replies import SENTENCE_CHARS, Fields, sentence, sentence_or_none
from crew.run.comparing import relation_to
from crew.run.confirming import honesty, trial
from crew.run.lookup import cite
from crew.run.one_failure import house_wording
from crew.run.state import Run
from crew.writer.wording import SENTENCE_ENDS, is_stand_in, stand_in
from memory_store import Lesson
from memory_store.guards.diffs import Line, added_lines, removed_lines, without_headers
from memory_store.notation.code_spans import code_list, code_spans
from memory_store.recall.query import STOP_WORDS, error_text
from memory_store.redact import redact_for_sharing

ERROR_LINES = 3
MAX_DIFF_CHARS = 12_000
DIFF_SHARE_OF_PROMPT = 1 / 3
MAX_EXAMPLE_LINES = 3
MAX_EXAMPLE_CHARS = 180
MAX_TITLE_CHARS = 80
MAX_PATTERN_CHARS = 60
NO_HALT = "A build failed, and was fixed with no halt."
NOTHING_TO_LEARN = "The fix teaches nothing for other tasks, so no lesson is kept."
KEPT_FROM_THE_DOCS = (
    "No sound sentence was found for this lesson. Agents get it as it is; "
    "reword its Heuristic to bring it into the docs."
)

_WORD = re.compile(r"\w{3,}")
# Words of any fix or failure, which tie a rule to none.
_COMMON_WORDS = STOP_WORDS | {"return", "import", "error", "test", "must", "expected", "failed"}


class Distilled(Fields):
    heuristic: str = sentence_or_none()
    title: str = sentence("", MAX_TITLE_CHARS)
    forbid: str = sentence("", MAX_PATTERN_CHARS)


def learn_after_halt(run: Run) -> Iterator[Event]:
    """Keep the lesson of the last halt. Code words it if the model cannot, and has not declined."""
    fix = run.fix()
    if fix.objection:
        yield Refused(fix.objection)
        return
    worded = (
        _from_model(run, fix)
        or _from_diagnosis(run, fix)
        or _from_the_check(run, fix)
        or _from_diff(fix.diff)
    )
    yield from _keep(run, fix, worded, [reflection.lesson for reflection in run.reflections])


def learn_without_halt(run: Run, fix: Fix) -> Iterator[Event]:
    """Ask once whether the fix teaches something. Only a sound sentence is kept."""
    task = "distil_one_failure"
    worded = None
    # A small model cannot tell a slip from a convention, so code does.
    if run.roles.profile(task).is_small and is_worded_in(fix.red.errors, house_wording(run, fix)):
        worded = _of_a_house_rule(run, fix)
    elif answer := run.roles.fields(task, Distilled, _about(run, task, fix)):
        if why := _why_unfit(run, task, answer.heuristic, fix):
            yield Refused(f"The fix left no lesson. The model's was rejected: {why}")
        else:
            worded = _worded(run, task, answer)
    yield from _keep(run, fix, worded)


def _of_a_house_rule(run: Run, fix: Fix) -> Worded | None:
    """Word it for a small model, whose sentence is vaguer than a check that names the cure."""
    own = _checks_words(run, fix)
    cure = _words(_text(added_lines(fix.diff))) - _words(_text(removed_lines(fix.diff)))
    if cure & _words(own):
        return Worded(own)
    worded = _from_model(run, fix)
    if worded and not says_none(worded.rule):
        return worded
    return _from_the_check(run, fix) or _from_diff(fix.diff)


def _keep(
    run: Run, fix: Fix, worded: Worded | None, answers: Sequence[str] = ()
) -> Iterator[Event]:
    """Keep the lesson unless the writer or a trial refutes it. `answers` are its reflections."""
    rule = worded.rule if worded and not says_none(worded.rule) else ""
    judged = honesty(run, fix.red.errors, fix.diff, run.brief.task, rule)
    if judged.verdict == "refuted":
        for reflection in answers[-1:]:
            record_dead_end(run.memory.store, reflection, run.id)
        run.warnings.append(f"{judged.reason} Review the diff.")
        yield Refused(f"No lesson is kept. {judged.reason}")
        return
    if not (worded and rule):
        yield Noted(NOTHING_TO_LEARN)
        return
    tried = trial(run, fix)
    if tried.verdict == "refuted":
        yield Refused(f"No lesson is kept. {tried.reason}")
        return
    doubt = tried.reason or judged.reason
    lesson = prove(
        run.memory,
        run.workspace,
        fix,
        worded,
        run=run.id,
        halt=run.reflections[-1].halt if answers else NO_HALT,
        answers=answers,
        confirmed=not doubt,
        judge=lambda rule, nearest: relation_to(run.roles, rule, nearest),
    )
    if lesson.status == "retired":
        yield Noted(retired_note(lesson))
        return
    lesson = _completed(run, lesson, worded, fix)
    cite(run, lesson.id, _text(added_lines(fix.diff)))
    yield Learned(lesson.id, lesson.rule, lesson.fields.get("guard", ""))
    if is_stand_in(lesson.rule):
        yield Noted(KEPT_FROM_THE_DOCS)
    elif doubt and lesson.rests_on_an_agent:
        yield Noted(
            f"{doubt} So the lesson enters the docs only by `reflexion approve {lesson.id}`."
        )


def _from_model(run: Run, fix: Fix) -> Worded | None:
    """Return the model's lesson or its "none". It is asked once more after an unsound sentence."""
    task = "distil"

    def objection(answer: Distilled) -> str:
        return _why_unfit(run, task, answer.heuristic, fix)

    # A small model answers in fragments once it is told that most fixes teach nothing.
    values = _about(run, task, fix) | {"may_decline": not run.roles.profile(task).is_small}
    answer = run.roles.fields(task, Distilled, values, objection=objection)
    if answer:
        return _worded(run, task, answer)
    return Worded("none") if _declined_in_prose(run, task) else None


def _declined_in_prose(run: Run, task: str) -> bool:
    """Whether a reply was a bare "none", as it may be where a server ignores the schema."""
    replies = (event for event in run.journal.events if isinstance(event, Answered))
    return any(reply.purpose == task and says_none(reply.reply) for reply in replies)


def _about(run: Run, task: str, fix: Fix) -> dict[str, object]:
    """Return a prompt's values. They hold no reflection: that is a guess, and the diff worked."""
    diff_chars = min(int(run.roles.max_chars(task) * DIFF_SHARE_OF_PROMPT), MAX_DIFF_CHARS)
    return {
        "errors": "\n".join(fix.red.errors[:ERROR_LINES]),
        "diff": clip(without_headers(fix.diff), diff_chars),
    }


def _why_unfit(run: Run, task: str, rule: str, fix: Fix) -> str:
    """Return why the model's sentence cannot be the lesson of this fix, or ""."""
    if says_none(rule):
        return ""
    if why := _why_no_sentence(rule):
        return why
    return _why_beside_the_fix(rule, fix) if run.roles.profile(task).is_small else ""


def _why_no_sentence(rule: str) -> str:
    if len(rule) == SENTENCE_CHARS and not rule.endswith(SENTENCE_ENDS):
        return "it was cut off. Be brief."
    if is_stand_in(rule) or not is_a_sentence(rule):
        return "it is not a whole sentence. Say in words what to do."
    return ""


def _worded(run: Run, task: str, answer: Distilled) -> Worded:
    # A small model proposes bare words and wildcards, and "str" would also stop "strip".
    is_loose = answer.forbid.isalpha() or ".*" in answer.forbid
    too_wide = is_loose and run.roles.profile(task).is_small
    return Worded(answer.heuristic, answer.title, "" if too_wide else answer.forbid)


def _from_diagnosis(run: Run, fix: Fix) -> Worded | None:
    """Return the diagnosis that led to the fix, if it is sound and the fix bears it out."""
    rule = run.reflections[-1].heuristic
    if (
        _why_no_sentence(rule)
        or _why_beside_the_fix(rule, fix)
        or has_a_copy(rule, [run.brief.task])
    ):
        return None
    return Worded(rule)


def _from_the_check(run: Run, fix: Fix) -> Worded | None:
    """Return the error's message as the rule, if the project wrote it and it makes a sentence."""
    rule = _checks_words(run, fix)
    return Worded(rule) if rule and not _why_no_sentence(rule) else None


def _checks_words(run: Run, fix: Fix) -> str:
    text = own_words(fix.red.errors, house_wording(run, fix))
    return f"{text.rstrip('.')}." if text else ""


def _from_diff(diff: str) -> Worded | None:
    """Return a stand-in for the rule, if the fix is small enough to speak for itself."""
    right, wrong = _example(added_lines(diff)), _example(removed_lines(diff))
    return Worded(stand_in(right, wrong)) if right and wrong else None


def _why_beside_the_fix(rule: str, fix: Fix) -> str:
    """Return why a guess at the rule does not follow from the fix, or ""."""
    old, new = _text(removed_lines(fix.diff)), _text(added_lines(fix.diff))
    names_the_mistake = any(code in old and code not in new for code in code_spans(rule))
    names_the_cure = any(code in new for code in code_spans(rule))
    if names_the_mistake and not names_the_cure:
        return "it names the code that failed, and not what to use."
    # The words of the code that was there already would fit a wrong rule just as well.
    diff_lines = without_headers(fix.diff).splitlines()
    there_before = _words(" ".join(line for line in diff_lines if not line.startswith("+")))
    for line in added_lines(fix.diff):
        if line.text.strip() in rule and _words(line.text) & there_before:
            return "it repeats this function's own code. Say in words what all code must do."
    telling = _words(f"{new} {error_text(fix.red.errors)}") - there_before
    if not telling & _words(rule):
        return "it names nothing that the fix added or the check asked for."
    return ""


def _words(text: str) -> set[str]:
    """Return the words that could tie a rule to a fix. A plural counts as its singular."""
    found = set(_WORD.findall(text.lower())) - _COMMON_WORDS
    return {word.removesuffix("s") for word in found} - _COMMON_WORDS


def _text(lines: Iterable[Line]) -> str:
    return " ".join(line.text for line in lines)


def _example(lines: Iterable[Line]) -> list[str]:
    """Return the lines of code, or none if they are too many to quote or unfit for a prompt."""
    code = [line.text.strip() for line in lines if line.text.strip()]
    text = " ".join(code)
    if len(code) > MAX_EXAMPLE_LINES or len(text) > MAX_EXAMPLE_CHARS:
        return []
    return code if redact_for_sharing(text) == text else []


def _completed(run: Run, lesson: Lesson, worded: Worded, fix: Fix) -> Lesson:
    """Give the stored lesson what it lacks: a sentence in place of a stand-in, and an example."""
    if is_stand_in(worded.rule):
        return lesson
    store = run.memory.store
    if is_stand_in(lesson.rule):
        title, rule = map(redact_for_sharing, (worded.title, worded.rule))
        lesson = store.update(lesson.id, title=title, fields={"heuristic": rule})
    example = _example(added_lines(fix.diff))
    if example and "example" not in lesson.fields:
        lesson = store.update(lesson.id, fields={"example": code_list(example)})
    return lesson
