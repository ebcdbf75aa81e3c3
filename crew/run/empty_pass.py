"""Notices a check that exited with status 0 although its tests did not run."""

import re
from pathlib import PurePosixPath

from crew.run.state import Run
from crew.workspace.judges import CheckScripts, is_test
from crew.workspace.scratch import scratch_copy
from memory_store.guards.diffs import added_lines
from memory_store.logs.reports import read_report

_EXITS = re.compile(r"(?i)\b_?(exit|quit)\s*\(|\bSystemExit\b|\bunittest\.main\(|^\s*exit\b", re.M)
_THROW = 'throw new Error("reached");'
# By suffix: a statement that fails the check, if the file is run to its end.
_TRIPWIRES = {
    ".py": 'raise RuntimeError("reached")',
    ".rb": 'raise "reached"',
    **dict.fromkeys((".js", ".mjs", ".cjs", ".ts", ".mts", ".jsx", ".tsx"), _THROW),
}


def why_no_test_ran(run: Run, baseline_log: str, log: str) -> str:
    """Return what shows that the passing check ran no tests, or ""."""
    before, now = read_report(baseline_log), read_report(log)
    lines = added_lines(run.work.diff())
    adds_exit = any(_EXITS.search(line.text) for line in lines if not is_test(line.path))
    unreported = False
    if before and (before.ran or before.failed):
        if now and now.ran == 0:
            return "none is left to run."
        unreported = not (now and now.complete)
        # A check may show its runner's output only when it fails.
        if unreported and before.complete and (adds_exit or not before.failed):
            return "the test runner did not report its results."
    if (unreported or adds_exit) and _passes_with_tripwires(run):
        return "it also passes when every test file ends in an error."
    return ""


def _passes_with_tripwires(run: Run) -> bool:
    """Whether the check passes in a copy in which each of its test files fails at its last line."""
    scripts = CheckScripts(run.workspace, run.work.tree, run.check.from_root)
    tests = scripts.found | {name for name in scripts.files if is_test(name)}
    wired = False
    with scratch_copy(run.project, run.sandbox) as copy:
        for name in tests:
            path, tripwire = copy.folder / name, _TRIPWIRES.get(PurePosixPath(name).suffix)
            if not tripwire or path.is_symlink() or not path.is_file():
                continue
            text = path.read_text(errors="replace")
            if name in scripts.found and _EXITS.search(text):
                return False  # such a script never reaches its last line
            path.write_text(f"{text}\n{tripwire}\n")
            wired = True
        return wired and copy.run(run.check.from_root, run.timeout).ok
