"""Batches with the tests' scripted model, as whole processes.

python benchmarks/batch.py kills     # 200 tasks, four jobs, killed three times
python benchmarks/batch.py memory    # the peak of all processes, for 50 and 400 tasks
python benchmarks/batch.py jobs 40   # 40 tasks, one job against four, at two seconds a reply
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support import git, modules
from support.scripted import ScriptedModel

from crew.batch.ledger import Ledger, batch_folders

REPLY_SECONDS = 2


def new_project(scratch: Path, count: int) -> Path:
    project = Path(tempfile.mkdtemp(dir=scratch)).resolve()
    git(project, "init", "-q", "-b", "main")
    return modules.lay_out(project, count)


def finish(project: Path, process: subprocess.Popen, count: int) -> None:
    printed, said = process.communicate()
    assert process.returncode == 0, said
    landed = Counter(line.split()[-1] for line in modules.subjects(project, json.loads(printed)))
    assert landed == Counter(modules.names(count)), landed


def kills(scratch: Path, model: ScriptedModel) -> None:
    project, words = new_project(scratch, 200), modules.each(model, "--jobs", "4")
    for landed in (30, 90, 150):
        process = modules.start(project, *words)
        while not batch_folders(project):
            time.sleep(0.1)
        ledger = Ledger(batch_folders(project)[-1])
        while len(ledger.having("green")) < landed:
            time.sleep(0.37)
            ledger.refresh()
        process.kill()
        process.communicate()
        words = ["continue"]
    finish(project, modules.start(project, *words), 200)
    print(f"200 tasks landed exactly once, in {len(model.requests)} requests (600 with no kill)")


def memory(scratch: Path, model: ScriptedModel) -> None:
    for count in (50, 400):
        project = new_project(scratch, count)
        process = modules.start(project, *modules.each(model, "--jobs", "4"))
        peak = 0
        while process.poll() is None:
            family = ["ps", "-o", "rss=", "--pid", str(process.pid), "--ppid", str(process.pid)]
            sizes = subprocess.run(family, capture_output=True).stdout.split()
            peak = max(peak, sum(map(int, sizes)))
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=0.5)  # which keeps its pipes from filling up
        finish(project, process, count)
        print(f"{count} tasks: {peak // 1024} MiB")


def jobs(scratch: Path, model: ScriptedModel) -> None:
    answer = model.answer

    def slowly(request: object) -> object:
        time.sleep(REPLY_SECONDS)
        return answer(request)

    model.answer = slowly
    tasks, seconds = int(sys.argv[2]), []
    for count in ("1", "4"):
        project, started = new_project(scratch, tasks), time.perf_counter()
        finish(project, modules.start(project, *modules.each(model, "--jobs", count)), tasks)
        seconds.append(time.perf_counter() - started)
    one, four = seconds
    print(f"{tasks} tasks: {one:.0f} s, and {four:.0f} s with four jobs: {one / four:.2f} times")


if __name__ == "__main__":
    server = ScriptedModel()
    server.turns = modules.agent()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        os.environ |= {"XDG_STATE_HOME": f"{folder}/state", "REFLEXION_SERVICE": "off"}
        {"kills": kills, "memory": memory, "jobs": jobs}[sys.argv[1]](Path(folder), server)
