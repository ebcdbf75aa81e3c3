"""Runs the project's checks in the sandbox, and tells which failures are the work's own."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from crew.workspace.listing import NEVER_SOURCE, is_within
from crew.workspace.sandbox import Sandbox, require_enough
from crew.workspace.shell import Result
from crew.workspace.snapshots import Workspace
from memory_store.errors import ReflexionError
from memory_store.git import git_text

MAX_PLACES = 3
MAX_LINES = 12
MAX_LINE_CHARS = 400
Earlier = Callable[[], Mapping[str, bytes | None]]


@dataclass(frozen=True)
class CheckRun:
    command: str
    outcome: Literal["passed", "failed", "changed files", "failed before", "was stopped"]
    result: Result
    lines: Sequence[str] = ()  # the decisive ones, or the names of the changed files

    @property
    def is_the_works_fault(self) -> bool:
        return self.outcome in ("failed", "changed files")

    @property
    def headline(self) -> str:
        endings = {
            "changed files": "changed these files, which is kept. See that they are right",
            "failed before": "fails without these changes too, so it says nothing about them",
        }
        return f"The check `{self.command}` {endings.get(self.outcome, self.outcome)}"

    @property
    def text(self) -> str:
        return "\n".join([f"{self.headline}:", *self.lines])


@dataclass(frozen=True)
class Bench:
    """Where checks run. Nothing is opened until one is due."""

    workspace: Callable[[], Workspace]
    sandbox: Callable[[], Sandbox]
    timeout: float
    # A run notes what each command writes, and so has one at a time.
    around: Callable[[], AbstractContextManager[object]] | None = None

    def run(self, commands: Sequence[str], earlier: Earlier) -> list[CheckRun]:
        sandbox = self.sandbox()
        if self.around or not sandbox.name or len(commands) == 1:
            runs = [self._run(command, sandbox) for command in commands]
        else:
            twins = [sandbox.twin(self.workspace()) for _ in commands]
            with ThreadPoolExecutor(os.cpu_count()) as threads:
                runs = list(threads.map(self._run, commands, twins))
        if any(one.outcome == "changed files" for one in runs):  # a formatter may have mended it
            runs = [self._run(x.command, sandbox) if x.outcome == "failed" else x for x in runs]
        if not any(one.outcome == "failed" for one in runs):
            return runs
        return self._compared(runs, earlier(), sandbox)

    def _run(self, command: str, sandbox: Sandbox) -> CheckRun:
        workspace = self.workspace()
        with (self.around or nullcontext)():
            before = "" if sandbox.name else workspace.snapshot()
            result = sandbox.run(workspace, command, workspace.project, self.timeout)
            written = (
                workspace.changed(before, workspace.snapshot()) if before else sandbox.altered()
            )
        if result.status is None:
            return CheckRun(command, "was stopped", result, result.output.splitlines()[-1:])
        if changed := _sources_among(workspace.project, written):
            return CheckRun(command, "changed files", result, changed[:MAX_LINES])
        return CheckRun(command, "passed" if result.ok else "failed", result)

    def _compared(
        self, runs: list[CheckRun], earlier: Mapping[str, bytes | None], sandbox: Sandbox
    ) -> list[CheckRun]:
        """Run each red check on the tree from before the work as well."""
        from crew.workspace.scratch import scratch_copy

        with scratch_copy(self.workspace().project, sandbox) as scratch:
            scratch.put_back(earlier)
            return [
                _beside(one, scratch.run(one.command, self.timeout), sandbox)
                if one.outcome == "failed"
                else one
                for one in runs
            ]


def _beside(red: CheckRun, before: Result, sandbox: Sandbox) -> CheckRun:
    from crew.learning.baseline_failures import compare
    from memory_store.logs.failure import error_lines

    log = red.result.output
    lines = error_lines(log, MAX_LINES) or [f"It exited with status {red.result.status}."]
    if not before.ok:
        comparison = compare(before.output, log, red.command)
        if not comparison.new and (comparison.known or before.output == log):
            return replace(red, outcome="failed before", lines=_why(lines, sandbox, red.result))
        if comparison.known:
            lines = comparison.new
    return replace(red, lines=[_placed(line, log)[:MAX_LINE_CHARS] for line in lines[:MAX_LINES]])


def _placed(line: str, log: str) -> str:
    """Return the error with its places, which ruff and rustc print on the next line."""
    places = re.findall(rf"{re.escape(line)}\n *--> (.+)", log)
    return f"{', '.join(places[:MAX_PLACES])}: {line}" if places else line


def _why(lines: list[str], sandbox: Sandbox, result: Result) -> list[str]:
    try:
        require_enough(sandbox, result)
    except ReflexionError as needs:
        return [*str(needs).splitlines()[1:-1], "Your own settings can grant that."]
    return [lines[0][:MAX_LINE_CHARS]]


def _sources_among(project: Path, written: Sequence[str]) -> list[str]:
    """Leave out what git ignores, such as a report on coverage."""
    names = [name for name in written if set(NEVER_SOURCE).isdisjoint(name.split("/"))]
    if not names:
        return []
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    ignored = set(git_text(project, *listing).split("\0"))
    return [name for name in names if not is_within(name, ignored)]
