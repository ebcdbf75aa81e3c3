"""Takes each proven fix back out in a scratch copy, and sees whether the build still fails."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from crew.upkeep.reverting import FixedFiles, fix_taken_out, restored_afterwards
from crew.workspace.checks import require_started
from crew.workspace.sandbox import Sandbox, require_enough
from crew.workspace.scratch import Scratch, scratch_copy
from crew.workspace.shell import Result
from memory_store.errors import ReflexionError
from memory_store.guards.diffs import read_diff
from memory_store.lesson import Lesson
from memory_store.logs.error_line import message
from memory_store.logs.failure import error_lines, fingerprint, same_failure
from memory_store.redact import redact
from memory_store.storage import proofs

Outcome = Literal["still holds", "no longer reproduces", "cannot tell"]

MAX_COMMAND_CHARS = 200
_PROSE_SUFFIXES = (".md", ".rst")

# A canary replaces a file, and prints the mark if the check runs it. It holds the mark in two
# halves, so that a linter which only quotes the line does not print it.
_CANARY_MARK = "reflexion-canary"
_CANARIES = {
    (".py",): 'raise RuntimeError("-".join(["reflexion", "canary"]))\n',
    (".js", ".cjs", ".mjs", ".jsx", ".ts", ".tsx"): 'throw new Error("reflexion-" + "canary");\n',
}
_SYNTAX_ERROR = "}{ ) \"' (\n"  # for the languages that have no canary


@dataclass(frozen=True)
class Verdict:
    id: str
    title: str
    outcome: Outcome
    reason: str


@dataclass(frozen=True)
class ChosenCheck:
    command: str
    timeout: float
    given: bool  # on the command line, so the person vouches that it covers the lessons


def verify(
    project: Path, lessons: Sequence[Lesson], check: ChosenCheck, sandbox: Sandbox
) -> Iterator[Verdict]:
    """Yield a verdict for each lesson. The project is copied once, for the first usable proof."""
    with ExitStack() as stack:
        trial: _Trial | None = None
        for lesson in lessons:
            try:
                proof = _usable_proof(project, lesson)
            except ReflexionError as error:
                yield _verdict(lesson, "cannot tell", str(error))
                continue
            if trial is None:
                scratch = stack.enter_context(scratch_copy(project, sandbox))
                trial = _Trial(scratch, check)
            try:
                outcome, reason = trial.judge(proof)
            except (ReflexionError, OSError) as error:
                yield _verdict(lesson, "cannot tell", str(error))
            else:
                yield _verdict(lesson, outcome, reason)


def _verdict(lesson: Lesson, outcome: Outcome, reason: str) -> Verdict:
    return Verdict(lesson.id, lesson.title, outcome, redact(reason))


def _usable_proof(project: Path, lesson: Lesson) -> proofs.Proof:
    """Return the lesson's proof, or raise an error that says why it cannot be tried."""
    proof = proofs.load(project, lesson.id)
    if not proof:
        raise ReflexionError("It has no proof on file.")
    if not proof.complete or len(proof.diff) > proofs.MAX_DIFF_CHARS:
        raise ReflexionError("Its diff was cut short or redacted, so it cannot be taken out.")
    if any(change.link for change in read_diff(proof.diff)):
        raise ReflexionError("Its diff changes a link, which is never applied.")
    return proof


class _Trial:
    """Compares builds without a fix to the baseline, which has every fix in."""

    def __init__(self, scratch: Scratch, check: ChosenCheck) -> None:
        self._scratch = scratch
        self._check = check
        self._baseline = self._build()
        require_enough(scratch.sandbox, self._baseline)
        require_started(check.command, self._baseline)

    def judge(self, proof: proofs.Proof) -> tuple[Outcome, str]:
        """Return the outcome for one proof, and the reason for it."""
        if not self._baseline.ok and _fails_as_recorded(proof, self._baseline):
            error = _first_error(self._baseline)
            return "cannot tell", f"The check fails so even with the fix in: {error}"
        with fix_taken_out(self._scratch, proof.diff, self._check.command) as files:
            result = self._build()
            if self._reproduces(proof, result):
                error = _recorded_error(proof, result) or _first_error(result)
                return "still holds", f"Without the fix: {error}"
            if not self._baseline.ok:
                error = _first_error(self._baseline)
                return "cannot tell", f"The check fails even with the fix in: {error}"
            if not result.ok:
                error = _first_error(result)
                return "cannot tell", f"Without the fix it fails in another way: {error}"
            if doubt := self._doubt(proof, files):
                return "cannot tell", f"The check passes without the fix, but {doubt}"
        return "no longer reproduces", "The check passes without the fix."

    def _reproduces(self, proof: proofs.Proof, result: Result) -> bool:
        if result.ok:
            return False
        # A like fingerprint is enough only when taking the fix out is what broke the build.
        if self._baseline.ok and fingerprint(proof.errors) == fingerprint(result.output):
            return True
        return _fails_as_recorded(proof, result)

    def _doubt(self, proof: proofs.Proof, files: FixedFiles) -> str:
        """Return why a pass without the fix may say nothing about the lesson, or ""."""
        if files.tests:
            return f"part of the fix is in {files.tests[0]}, and tests are left as they are."
        if not self._check.given and proof.check.split() != self._check.command.split():
            return (
                f"another check proved the lesson: `{proof.check[:MAX_COMMAND_CHARS]}`. "
                "Name the one to trust with --check."
            )
        code = [name for name in files.sources if not name.endswith(_PROSE_SUFFIXES)]
        should_run = code or files.sources
        present = [name for name in should_run if (self._scratch.folder / name).exists()]
        for name in present or should_run:
            if not self._check_runs(name):
                return f"it does not run the copy's {name}. It may load an installed version."
        return ""

    def _check_runs(self, name: str) -> bool:
        """Whether breaking the copy's file breaks the check."""
        for suffixes, canary in _CANARIES.items():
            if name.endswith(suffixes):
                result = self._build_with(name, canary)
                return not result.ok and _CANARY_MARK in result.output
        return not self._build_with(name, _SYNTAX_ERROR).ok

    def _build_with(self, name: str, content: str) -> Result:
        """Build with one file's content replaced."""
        path = self._scratch.folder / name
        with restored_afterwards([path]):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content, encoding="utf-8")
            return self._build()

    def _build(self) -> Result:
        return self._scratch.run(self._check.command, self._check.timeout)


def _fails_as_recorded(proof: proofs.Proof, result: Result) -> bool:
    return bool(_recorded_error(proof, result)) or same_failure(proof.errors, result.output)


def _recorded_error(proof: proofs.Proof, result: Result) -> str:
    """Return the proof's most decisive line if the build printed it again, else ""."""
    if not proof.errors:
        return ""
    error = message(proof.errors[0])
    return error if error in result.output else ""


def _first_error(result: Result) -> str:
    errors = error_lines(result.output)
    return errors[0] if errors else f"exit status {result.status}"
