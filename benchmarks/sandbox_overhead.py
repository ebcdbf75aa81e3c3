"""What each sandbox adds to a command, as the difference from running it unconfined.

    python benchmarks/sandbox_overhead.py [SOURCE_FILES] [ROUNDS]

The project is made up: source files, and 30,000 ignored files each in node_modules and .venv.
Each round changes one source file, and runs a command that changes another.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from crew.workspace.sandbox import Grants, NoSandbox, open_sandbox
from crew.workspace.snapshots import scratch_workspace

INSTALLED_FILES = 30_000
FILES_PER_FOLDER = 30


def lay_out(project: Path, source_files: int) -> None:
    counts = {"src": source_files, "node_modules": INSTALLED_FILES, ".venv/lib": INSTALLED_FILES}
    for top, count in counts.items():
        for number in range(count):
            folder = project / top / str(number // FILES_PER_FOLDER)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{number}.txt").write_text(f"{number}\n", encoding="utf-8")
    (project / ".gitignore").write_text("node_modules\n.venv\n", encoding="utf-8")
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)


def measure(project: Path, rounds: int) -> dict[str | None, list[float]]:
    """Return each sandbox's times. The first includes the probe and the set-up of a run."""
    with ExitStack() as stack:
        workspace = stack.enter_context(scratch_workspace(project))
        sandboxes, times, opening = [], {}, {}
        for kinds in [(), ("bubblewrap",), ("sandlock",), ("sandbox-exec",)]:
            started = time.perf_counter()
            try:
                sandbox = stack.enter_context(open_sandbox(project, Grants(kinds)))
            except NoSandbox:
                continue
            sandboxes.append(sandbox)
            times[sandbox.name], opening[sandbox.name] = [], time.perf_counter() - started
        for number in range(1 + rounds):
            for sandbox in sandboxes:
                (project / "src/0/0.txt").write_text(f"{number}\n", encoding="utf-8")
                workspace.snapshot()
                started = time.perf_counter()
                result = sandbox.run(workspace, "date >> src/0/1.txt", project, 60)
                seconds = time.perf_counter() - started
                assert result.ok and not result.dropped, result
                times[sandbox.name].append(seconds + opening.pop(sandbox.name, 0))
    return times


def main(source_files: int = 1_000, rounds: int = 21) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
        project = Path(scratch, "project").resolve()
        lay_out(project, source_files)
        times = measure(project, rounds)
    first_plain, *plain = times.pop(None)
    for name, (first, *later) in times.items():
        added = median(ours - theirs for ours, theirs in zip(later, plain, strict=True))
        print(f"{name}: adds {added:.3f} s (target: 0.2), and {first - first_plain:.2f} s at first")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
