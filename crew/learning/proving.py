"""From a failed build to a passing one: what the fix was, and the lesson that it proves."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from crew.learning.episodes import Build, closed_by, proof_start
from crew.learning.guards import tried_guard
from crew.learning.proof_diff import shareable_diff
from crew.workspace.judges import changed_judges, is_runner_file, is_test, mentions
from crew.workspace.secret_files import holds_only_credentials
from crew.workspace.snapshots import Workspace
from memory_store.guards.diffs import Line, read_diff
from memory_store.lesson import Lesson
from memory_store.logs.failure import same_failure
from memory_store.memory import Judge, Memory
from memory_store.notation.code_spans import code_list
from memory_store.redact import redact_for_sharing
from memory_store.storage import proofs, worktrees

CONTEXT_FILES = 5
CONTEXT_COMMAND_CHARS = 200
MAX_TITLE_CHARS = 120
TESTS_CHANGED = "The tests changed between the red build and the green one, so nothing is proven."
FLAKY = "The build turned green with no relevant change. It is flaky, and proves nothing."
NOT_THE_AGENTS = (
    "The fix may lie in changes that were not this agent's alone, so nothing is proven."
)

_PROSE = re.compile(r"\.(md|rst|log)$|(^|/)(readme|notes?|changelog|todo)(\.txt)?$", re.IGNORECASE)
# Not a shebang, an attribute, a preprocessor line or a directive to a tool.
_COMMENT = re.compile(r"\s*(#(?![!\[a-z]| (type:|noqa))|//(?! ?(@ts-|eslint)|go:))")


@dataclass(frozen=True)
class Fix:
    """The change that turned a failed build into a passing one."""

    red: Build
    files: list[str]
    diff: str
    objection: str  # why it proves nothing, or ""
    green: Build | None = None
    shareable: str = ""  # the diff as its proof holds it


@dataclass(frozen=True)
class Worded:
    """A lesson in a model's words. `forbid` is the pattern that it proposes for a guard."""

    rule: str
    title: str = ""
    forbid: str = ""


def find_fix(
    workspace: Workspace,
    builds: Sequence[Build],
    green: Build,
    own: Collection[str],
    *,
    without_agent: str,
    subject: str = "",
) -> Fix:
    """Return what closed the failures before `green`, as far as it lies in the agent's `own` files.

    Those are the files that nobody else has changed. The snapshot `without_agent` has what other
    people wrote in them before. The `subject` of a task may be in its fix, even if it is a test.
    """
    red = proof_start(closed_by(builds, green))
    changed = workspace.changed(red.tree, green.tree)
    listed = set(workspace.files())  # a snapshot still follows a file that has become ignored
    shown = [one for one in changed if one in listed or not (workspace.project / one).exists()]
    files = [name for name in shown if name in own and _is_source(name)]
    others = [name for name in changed if name not in files and _may_concern(name, red)]
    diff = workspace.diff(red.tree, green.tree, files)
    objection = ""
    may_judge = {*files, *others} - {subject}
    if changed_judges(workspace, red.tree, green.tree, red.command, only=may_judge):
        objection = TESTS_CHANGED
    elif any(_is_named(name, red) for name in others):
        objection = NOT_THE_AGENTS
    elif not _could_matter(diff, red):
        could_be_theirs = _could_matter(workspace.diff(red.tree, green.tree, others), red)
        objection = NOT_THE_AGENTS if could_be_theirs else FLAKY
    shareable = "" if objection else shareable_diff(workspace, red, green, files, without_agent)
    return Fix(red, files, diff, objection, green, shareable)


def _is_source(name: str) -> bool:
    return not (name.startswith(".opencode/") or holds_only_credentials(name))


def _may_concern(name: str, red: Build) -> bool:
    """Whether a change to the file may have turned the build. One to some other test has not."""
    return is_runner_file(name) or not is_test(name) or _is_named(name, red)


def _is_named(name: str, red: Build) -> bool:
    """Whether the failure names the file, or its module."""
    text = f"{red.command}\n{red.log}"
    module = PurePosixPath(name).with_suffix("").name
    return mentions(text, name) or (is_test(name) and module in text)


def _could_matter(diff: str, red: Build) -> bool:
    """Whether the diff changes more than comments, blank lines and prose that no build reads."""

    def code(lines: Iterable[Line]) -> list[str]:
        return [x.text.rstrip() for x in lines if x.text.strip() and not _COMMENT.match(x.text)]

    for change in read_diff(diff):
        if _PROSE.search(change.path) and change.path not in f"{red.log} {red.command}":
            continue
        empty_file = change.created and not change.added
        if change.binary or change.mode_changed or empty_file:
            return True
        if code(change.removed) != code(change.added):
            return True
    return False


def context_of(files: Sequence[str], command: str) -> str:
    """Return a lesson's Context field: the first files, and the command."""
    one_line = " ".join(redact_for_sharing(command).split())
    return code_list([*files[:CONTEXT_FILES], one_line[:CONTEXT_COMMAND_CHARS]])


def prove(
    memory: Memory,
    workspace: Workspace,
    fix: Fix,
    worded: Worded,
    *,
    run: str,
    halt: str,
    answers: Collection[str],
    confirmed: bool = False,
    judge: Judge | None = None,
) -> Lesson:
    """Store the lesson of a fix, with its proof and, if one holds up, a guard.

    `answers` holds the ids of the reflections that were written on the way. A rule that was retired
    stores nothing, and the retired lesson is returned. Unless it is `confirmed`, a new lesson keeps
    out of the docs.
    """
    red = fix.red
    guesses = [x.id for x in memory.lessons() if x.id in answers and x.kind == "anti-pattern"]
    lesson = memory.remember(
        worded.rule,
        title=redact_for_sharing(worded.title)[:MAX_TITLE_CHARS],
        context=context_of(fix.files, red.command),
        failure="\n".join(red.errors),
        origin="confirmed build" if confirmed else "build",
        run=run,
        fields={"halt": halt, "fixes": " ".join(f"[{id}]" for id in guesses)},
        judge=judge,
    )
    if lesson.status == "retired":
        return lesson
    # A lesson keeps the proof that matches its Evidence.
    if lesson.count("proved") == 1 or same_failure(lesson.failure, red.errors):
        proof = proofs.Proof(
            red.errors, fix.shareable, tests_intact=True, run=run, check=red.command
        )
        proofs.save(memory.project, lesson.id, proof)
    if "guard" not in lesson.fields:
        guard = tried_guard(workspace, fix.diff, worded.forbid, worded.rule, *red.errors)
        if guard and redact_for_sharing(guard.text) == guard.text:
            lesson = memory.store.update(lesson.id, fields={"guard": guard.text})
    worktrees.share(memory.store)
    return lesson
