"""Judges tests by running them: the check runs again in a copy, with its judges as they were.

The person's tree is only read, so a kill in the middle loses nothing.
"""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from crew.learning.baseline_failures import Comparison, compare
from crew.models.prompt_text import first_few
from crew.workspace.checks import ProjectCheck
from crew.workspace.judges import (
    ChangedJudge,
    CheckScripts,
    changed_judges,
    count_tests,
    is_runner_file,
    is_test,
    lost_assertions,
)
from crew.workspace.restoring import differing
from crew.workspace.sandbox import Sandbox
from crew.workspace.scratch import Scratch, scratch_copy
from crew.workspace.shell import Result
from crew.workspace.snapshots import scratch_workspace
from crew.workspace.work import Work
from memory_store.logs.failure import error_lines
from memory_store.logs.reports import read_report

# No test runner looks for its settings in these, nor in hidden folders.
_NOT_SEARCHED = {"node_modules", "site-packages", "__pycache__", "venv", "target", "build", "dist"}


@dataclass(frozen=True)
class OriginalTestsResult:
    changed: list[str]  # the judges
    objection: str  # why the work does not stand without those changes, or ""
    lost_assertions: list[str]


class OriginalTests:
    def __init__(
        self, work: Work, check: ProjectCheck, task: str, sandbox: Sandbox, subject: str
    ) -> None:
        self._subject = subject
        self._work = work
        self._sandbox = sandbox
        self._check = check
        self._task = task
        self._unseen_at_start = self._unseen_runner_files()

    def run(self, baseline_log: str, latest: Result, timeout: float) -> OriginalTestsResult | None:
        """Judge work on which the check gave `latest`. Returns None if no judge has changed."""
        work = self._work
        command = self._check.from_root
        judges = changed_judges(
            work.workspace, work.base, work.tree, command, only=work.files(), task=self._task
        )
        unseen = self._changed_unseen()
        changed = sorted([*(judge.name for judge in judges), *unseen])
        if not changed:
            return None
        diff = work.workspace.diff(work.base, work.tree, [judge.name for judge in judges])
        objection = self._lost_tests(baseline_log, latest) if self._subject in changed else ""
        judges = [judge for judge in judges if judge.name != self._subject]
        if (judges or unseen) and not objection and self._had_tests(baseline_log):
            with scratch_copy(work.workspace.project, self._sandbox) as copy:
                self._put_back(copy, judges, unseen)
                second = copy.run(command, timeout)
            objection = self._objection(baseline_log, latest, second, timeout)
        return OriginalTestsResult(changed, objection, lost_assertions(diff))

    def take_back_unseen(self, folder: Path) -> list[str]:
        """Put the runner's ignored files back as they were. Returns a warning for each.

        No snapshot holds them, so a later run would take them for part of the project.
        """
        warnings = []
        for name in self._changed_unseen():
            path, saved = self._work.workspace.project / name, folder / "ignored" / name
            if path.exists():
                saved.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(path, saved)
                warnings.append(f"The ignored {name} changed during the run. Saved as {saved}.")
            _set_content(path, self._unseen_at_start.get(name))
        return warnings

    def _lost_tests(self, baseline_log: str, latest: Result) -> str:
        """Return why the task's own file, which may change freely, must not stand as it is."""
        work = self._work
        texts = [work.workspace.read(tree, self._subject) or "" for tree in (work.base, work.tree)]
        before, after = map(count_tests, texts)
        earlier, now = read_report(baseline_log), read_report(latest.output)
        if earlier and earlier.ran and now and now.ran is not None:
            # Tests that failed to load, or came after an early stop, are not in the runner's count.
            unloaded = any(one.whole_file for run in earlier.failures_by_run for one in run)
            ran_all = not (earlier.stopped_early or unloaded)
            if ran_all or now.ran < earlier.ran:
                before, after = earlier.ran, now.ran
        lost = f"The tests are fewer with the new {self._subject}: {after}, from {before}."
        return lost if after < before else ""

    def _had_tests(self, baseline_log: str) -> bool:
        """Whether there were any. A project's first tests have no older ones to answer to."""
        report = read_report(baseline_log)
        if report and (report.ran or report.failed):
            return True
        scripts = CheckScripts(self._work.workspace, self._work.base, self._check.from_root)
        if scripts.found or any(map(is_test, scripts.files)):
            return True
        return not report and not any(map(is_test, self._work.files()))

    def _put_back(self, copy: Scratch, judges: list[ChangedJudge], unseen: list[str]) -> None:
        work = self._work
        whole = [judge.name for judge in judges if judge.spliced is None]
        patch = work.workspace.patch(work.base, work.tree, "--binary", only=whole)
        if patch:
            with scratch_workspace(copy.folder) as workspace:
                workspace.reverse(patch)
        contents = {name: self._unseen_at_start.get(name) for name in unseen}
        contents |= {j.name: j.spliced.encode() for j in judges if j.spliced is not None}
        for name, content in contents.items():
            (copy.folder / name).unlink(missing_ok=True)  # a link may lead out of the copy
            _set_content(copy.folder / name, content)

    def _objection(self, baseline_log: str, latest: Result, second: Result, timeout: float) -> str:
        if self._is_no_worse(second, latest, baseline_log):
            return ""
        # The copy itself may be at fault, if the tests need the project's own path or its .git.
        with scratch_copy(self._work.workspace.project, self._sandbox) as copy:
            control = copy.run(self._check.from_root, timeout)
        if self._is_no_worse(control, latest, latest.output):
            failures = self._new_failures(second, latest)
            return f"With the tests as they were, the check fails: {failures}."
        report = read_report(control.output)
        if report and report.passed and self._is_no_worse(second, control, baseline_log):
            return ""
        return (
            "The check cannot be run with the tests as they were, since it fails in a copy of the "
            f"project: {self._new_failures(control, latest)}."
        )

    def _is_no_worse(self, result: Result, other: Result, log_of_same_tests: str) -> bool:
        """Whether `result` fails in nothing more than `other`, and got as far as it should.

        `other` may have run tests that the agent added, so the last log also shows how far that is.
        """
        if result.ok or other.ok:
            return result.ok
        comparison = self._compare(other.output, result)
        if comparison.new:
            return False
        if not comparison.doubt:
            return True
        shared_doubt = self._compare(other.output, other).doubt
        if comparison.doubt == shared_doubt:
            return True
        return self._compare(log_of_same_tests, result).doubt in ("", shared_doubt)

    def _compare(self, earlier_log: str, result: Result) -> Comparison:
        return compare(earlier_log, result.output, self._check.command, self._check.cwd)

    def _new_failures(self, result: Result, other: Result) -> str:
        report = read_report(result.output)
        if not other.ok:
            comparison = self._compare(other.output, result)
            return first_few(comparison.new) or comparison.doubt.removesuffix(".")
        if report and report.failed:
            return first_few(sorted(report.failed))
        return next(iter(error_lines(result.output)), f"exit status {result.status}")

    def _changed_unseen(self) -> list[str]:
        return sorted(differing(self._unseen_at_start, self._unseen_runner_files()))

    def _unseen_runner_files(self) -> dict[str, bytes]:
        """Return the runner's files that no snapshot holds, such as an ignored conftest.py."""
        workspace = self._work.workspace
        seen = {*workspace.files(), *self._work.touched}
        found = {}
        for folder, subfolders, files in os.walk(workspace.project):
            subfolders[:] = [name for name in subfolders if _is_searched(Path(folder, name))]
            for path in (Path(folder, file) for file in files if is_runner_file(file)):
                name = path.relative_to(workspace.project).as_posix()
                if name not in seen and path.is_file():
                    found[name] = path.read_bytes()
        return found


def _set_content(path: Path, content: bytes | None) -> None:
    if content is None:
        path.unlink(missing_ok=True)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def _is_searched(folder: Path) -> bool:
    if folder.name.startswith(".") or folder.name in _NOT_SEARCHED:
        return False
    return not (folder / "pyvenv.cfg").exists()
