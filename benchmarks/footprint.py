"""Measures the memory that many checkouts hold, and the cost of a first failed build.

    python benchmarks/footprint.py [--checkouts N] [--lessons N] [--files N] [--bytes N]

Linux only. Each checkout has other lessons, so that they share no vector.
"""

import argparse
import ctypes
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from command_speed import ERROR, EVENTS, build
from recall_speed import serve

from memory_store.service import client

REFLEXION = str(Path(sys.executable).with_name("reflexion"))
ADOPT_ORPHANS = 36  # prctl's PR_SET_CHILD_SUBREAPER, so that background work is counted


def service_megabytes(folder: Path, checkouts: int, lessons: int) -> float:
    projects = [folder / f"checkout{n}" for n in range(checkouts)]
    for project in projects:
        build(project, lessons)
        file = project / ".opencode/memory/patterns.md"
        file.write_text(file.read_text().replace("Heuristic:** ", f"Heuristic:** {project.name} "))
    for project in projects * 2:
        serve(project)
        subprocess.run([REFLEXION, "recall", ERROR], cwd=project, check=True, capture_output=True)
    status = client.ask(str(projects[0]), {"op": "status"}, 10)
    assert status
    held = re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{status['pid']}/status").read_text())
    client.stop()
    assert held
    return int(held[1]) * 1024 / 1e6


def first_failure(project: Path, files: int, size: int) -> tuple[float, float]:
    """Return the CPU seconds of the hook with all that it starts, and the megabytes stored."""
    for n in range(files):
        path = project / f"src/part{n // 50}/module{n}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text((f"# {path.name}\n" * size)[:size])
    time.sleep(1)  # or git must read every file again, to be sure of it
    commit = "git init && git add . && git -c gc.auto=0 -c user.name=a -c user.email=a@b.c commit"
    packed = f"{commit} -qm a && git gc"  # as in a clone
    subprocess.run(packed, shell=True, cwd=project, check=True, capture_output=True)
    event, fields, _ = EVENTS["failed build"]
    payload = json.dumps({"hook_event_name": event, "session_id": "one", **fields})
    ctypes.CDLL(None).prctl(ADOPT_ORPHANS, 1)
    seconds, stored = _used_seconds(), _size(Path.home())
    subprocess.run([REFLEXION, "hook", "claude"], cwd=project, input=payload.encode(), check=True)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return _used_seconds() - seconds, (_size(Path.home()) - stored) / 1e6


def _used_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _size(folder: Path) -> int:
    return sum(path.lstat().st_blocks * 512 for path in folder.rglob("*"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkouts", type=int, default=10)
    parser.add_argument("--lessons", type=int, default=1_000)
    parser.add_argument("--files", type=int, default=90_000)
    parser.add_argument("--bytes", type=int, default=4_000, help="of each file")
    args = parser.parse_args()
    os.environ.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        os.environ["HOME"] = str(folder / "home")
        if args.checkouts:
            held = service_megabytes(folder, args.checkouts, args.lessons)
            print(f"{args.checkouts} checkouts: {held:.0f} MB")
        if args.files:
            seconds, stored = first_failure(folder / "large", args.files, args.bytes)
            print(f"{args.files} files: {seconds:.1f} CPU seconds, {stored:.1f} MB")


if __name__ == "__main__":
    main()
